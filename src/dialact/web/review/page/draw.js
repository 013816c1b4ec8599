// Drawing the page. Users' text enters it only as text nodes, through `make` and `fill`.

const LONG_ACT = 16;

export const byId = (id) => document.getElementById(id);
export const count = (n) => n.toLocaleString("en");
const percent = (share) => `${Math.round(100 * share)}%`;
/** A model is never certain, so its confidence is not rounded up to 100%. */
const chance = (share) => percent(Math.min(share, 0.99));
const present = (children) => children.flat().filter(Boolean);

export function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...present(children));
  return element;
}

export function fill(id, ...children) {
  byId(id).replaceChildren(...present(children));
}

export function say(text, isError = false) {
  fill("message", text);
  byId("message").classList.toggle("error", isError);
}

export const chip = (act, kind = "") => make("bdi", `chip ${kind}`, act ?? "no act");

/** The act that Enter accepts: a person's before the model's. */
export const shownAct = (line) => line.decision?.act ?? line.code ?? line.suggestion?.act;

function accuracy({ sample, has_model: hasModel }) {
  if (!hasModel) return ["No model yet", "Decide some lines, then retrain"];
  if (!sample.size) return ["No accuracy", "Too few uncoded lines for a sample"];
  if (!sample.n_checked) return ["Accuracy unknown", `Code the random sample of ${count(sample.size)}`];
  const [low, high] = sample.interval.map(percent);
  return [
    `Accuracy ${percent(sample.n_right / sample.n_checked)} (${low} to ${high})`,
    `on ${count(sample.n_checked)} of ${count(sample.size)} random lines`,
  ];
}

export function drawStatus(status) {
  const files = status.files.join(", ") + (status.n_sources > 3 ? ", …" : "");
  document.title = `${files} · dialact review`;
  fill("files", files);
  fill("progress", `${count(status.n_decided)} decided, ${count(status.n_left)} left`);
  Object.assign(byId("bar"), { max: status.n_decided + status.n_left || 1, value: status.n_decided });
  const [figure, basis] = accuracy(status);
  fill("accuracy", figure);
  fill("accuracy-basis", basis);
  fill("notices", status.notices.map((notice) => make("li", "", notice)));
  byId("retrain").disabled = status.is_training;
  byId("retrain").firstChild.textContent = status.is_training ? "Retraining…" : "Retrain";
}

function lineAct(line) {
  if (line.decision) return [chip(line.decision.act, "decided")];
  if (line.code) return [chip(line.code, "coded"), make("small", "", "file")];
  if (!line.suggestion) return line.in_sample ? [make("span", "chip blind", "sample")] : [];
  const { act, confidence } = line.suggestion;
  return [chip(act, confidence < 0.5 ? "doubtful" : ""), make("small", "", chance(confidence))];
}

function verdict(line, hasModel) {
  const { decision, code, suggestion } = line;
  const opinion = suggestion && `The model suggests ${suggestion.act} (${chance(suggestion.confidence)}).`;
  if (decision) return ["Decided", decision.act, [code && `The file has ${code}.`, opinion].filter(Boolean).join(" ")];
  if (code) return ["Coded in the file", code, opinion];
  if (suggestion) return ["Suggested", suggestion.act, `${chance(suggestion.confidence)} confident`];
  if (line.in_sample) return ["Random sample", "Choose an act", "This line measures the model, so its act is hidden."];
  return ["No suggestion", "Choose an act", !hasModel && "Suggestions start after the first retraining."];
}

export function drawView(view, line) {
  const { name, file, n_lines: nLines } = view.dialogue;
  const place = `${view.status.n_sources > 1 ? `${file}, ` : ""}line ${count(line.position + 1)} of ${count(nLines)}`;
  fill("dialogue", make("bdi", "", name), make("small", "", place));
  const items = view.lines.map((each) => {
    const item = make(
      "li",
      "",
      make("span", "position", count(each.position + 1)),
      make("bdi", "speaker", each.speaker),
      make("bdi", "text", each.text),
      make("span", "act", lineAct(each)),
    );
    item.dataset.row = each.row;
    if (each === line) item.ariaCurrent = "true";
    return item;
  });
  fill("lines", items);
  const current = items[view.lines.indexOf(line)];
  const room = Math.max(byId("lines").clientHeight - current.offsetHeight, 0);
  byId("lines").scrollTop = current.offsetTop - 0.6 * room;

  const [kind, act, remark] = verdict(line, view.status.has_model);
  fill("verdict", make("h3", "", kind), make("bdi", "big", act), make("small", "", remark));
  byId("accept").disabled = !shownAct(line);
  byId("why").classList.add("stale");
}

/** `choices` are { act, key, isNew }. `picked` is the one that Enter takes. */
export function drawActs(choices, picked, probabilities) {
  const buttons = choices.map(({ act, key, isNew }) => {
    const share = probabilities.get(act) ?? 0;
    const button = make(
      "button",
      act === picked ? "picked" : "",
      make("kbd", key ? "" : "blank", key),
      make("bdi", "", isNew ? `Add “${act}”` : act),
      make("small", "", share >= 0.05 && chance(share)),
    );
    button.dataset.act = button.title = act;
    button.style.setProperty("--chance", percent(share));
    return button;
  });
  fill("acts", buttons);
  byId("acts").classList.toggle("long", choices.some(({ act }) => act.length > LONG_ACT));
}

export function drawReasons(why) {
  for (const [row, pieces] of Object.entries(why.marked)) {
    const marked = pieces.map(([text, isMarked]) => (isMarked ? make("mark", "", text) : text));
    byId("lines").querySelector(`[data-row="${row}"] .text`)?.replaceChildren(...marked);
  }
  const items = why.reasons.map(({ effect, english, brief }) => {
    const size = effect === null ? "→" : `${effect < 0 ? "−" : "+"}${Math.abs(effect).toFixed(2)}`;
    const item = make("li", "", make("b", effect < 0 ? "against" : "for", size), make("span", "", brief));
    item.title = english;
    return item;
  });
  const isWeighed = why.runner_up && why.reasons.some((reason) => reason.effect !== null);
  const heading = ["Why ", make("bdi", "", why.act), ...(isWeighed ? [" and not ", make("bdi", "", why.runner_up)] : [])];
  const remark = why.n_more ? `${count(why.n_more)} more not shown.` : !items.length && "No rule changed the initial act.";
  fill("why", why.act && [make("h3", "", heading), make("ul", "", items), make("small", "", remark)]);
  byId("why").classList.remove("stale");
}
