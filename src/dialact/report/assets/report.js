// Users' text enters the page only through append() and textContent, never as markup.

const packed = atob(document.getElementById("data").textContent);
const bytes = new Uint8Array(packed.length).map((_, i) => packed.charCodeAt(i));
const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
const { acts, coded, predicted, confidence, starts, rules } = data;

const MOST_ACTS = 60;
const STRETCH = 100;
const COLOURS = ["#4477aa", "#ee7733", "#228833", "#ccbb44", "#aa3377", "#66ccee", "#cc3311", "#332288", "#44aa99",
  "#ee99aa", "#885522", "#99bb55"];

const find = (selector) => document.querySelector(selector);
const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);
const count = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const nameOf = (act) => acts[act] ?? "(no act)";
const colourOf = (act) => COLOURS[act] ?? `hsl(${(act * 137.5) % 360} 35% ${act % 2 ? 72 : 52}%)`;
const isWrong = (row) => coded[row] >= 0 && coded[row] !== predicted[row];
const dialogueOf = (row) => starts.findLastIndex((start) => start <= row);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
const hint = (text) => make("span", { className: "hint" }, text);

// Fills the list in `box` a page at a time, so that no corpus is too large to open.
function paginate(box, items, render, pageSize) {
  const list = box.querySelector("ol"), more = box.querySelector(".more");
  let nShown = 0;
  more.onclick = () => {
    list.append(...items.slice(nShown, (nShown += pageSize)).map(render));
    more.hidden = nShown >= items.length;
  };
  list.replaceChildren();
  list.scrollTop = 0;
  more.onclick();
}

function press(box, button) {
  for (const other of box.querySelectorAll("[aria-pressed=true]")) other.ariaPressed = "false";
  if (button) button.ariaPressed = "true";
}

function said(row, className = "") {
  const speaker = make("span", { className: "speaker" }, data.speakers[data.speaker[row]]);
  return make("span", { className }, speaker, make("bdi", {}, data.text?.[row] ?? `utterance ${count(row + 1)}`));
}

function verdict(row) {
  const answer = predicted[row] < 0 ? nameOf(-1) : `${nameOf(predicted[row])} ${confidence[row]}%`;
  return isWrong(row) ? `${answer}, coded ${nameOf(coded[row])}` : coded[row] < 0 ? `${answer}, uncoded` : answer;
}

function example(row) {
  const dialogue = dialogueOf(row), before = row > starts[dialogue] && data.text ? [said(row - 1, "hint")] : [];
  const place = hint(`${data.dialogues[dialogue]} · ${verdict(row)}`);
  return make("button", { className: "example", onclick: () => openTranscript(row) }, ...before, said(row), place);
}

function openTranscript(chosen) {
  const box = find("#transcript"), dialogue = dialogueOf(chosen), earlier = box.querySelector(".earlier");
  const line = (row) => make("li", { ariaCurrent: row === chosen ? "true" : null }, said(row),
    make("span", { className: isWrong(row) ? "hint wrong" : "hint" }, verdict(row)));
  let first = Math.max(starts[dialogue], chosen - STRETCH);
  paginate(box, range(first, starts[dialogue + 1]), line, 2 * STRETCH);
  earlier.hidden = first === starts[dialogue];
  earlier.onclick = () => {
    const end = first;
    first = Math.max(starts[dialogue], first - STRETCH);
    box.querySelector("ol").prepend(...range(first, end).map(line));
    earlier.hidden = first === starts[dialogue];
  };
  box.querySelector("h3").textContent = data.dialogues[dialogue];
  box.querySelector(".close").onclick = () => box.close();
  box.showModal();
  box.querySelector("[aria-current]").scrollIntoView({ block: "center" });
}

function showConfusions(table) {
  const OTHER = acts.length, fold = (act) => (act < MOST_ACTS ? act : OTHER);
  const label = (act) => (act === OTHER ? "(rarer acts)" : nameOf(act));
  const cells = new Map(), totals = new Map(), used = new Set();
  coded.forEach((act, row) => {
    if (act < 0) return;
    const pair = [fold(act), fold(predicted[row])], key = pair.join();
    if (!cells.has(key)) cells.set(key, []);
    cells.get(key).push(row);
    totals.set(pair[0], (totals.get(pair[0]) ?? 0) + 1);
    used.add(pair[0]).add(pair[1]);
  });
  const columns = [...used].sort((a, b) => (a < 0) - (b < 0) || a - b), isLarge = columns.length > 20;
  const heading = (act, scope) => make("th", { scope, title: label(act) }, make("span", {}, label(act)));
  let first = { size: -Infinity };

  function cell(truth, answer) {
    const rows = cells.get(`${truth},${answer}`);
    if (!rows) return make("td", {});
    const title = `Coded ${label(truth)}, predicted ${label(answer)}: ${counted(rows.length, "utterance")}`;
    const shown = isLarge && rows.length >= 1000 ? `${Math.round(rows.length / 1000)}k` : count(rows.length);
    const button = make("button", { title, ariaLabel: title }, shown);
    const shade = 0.05 + 0.85 * Math.sqrt(rows.length / totals.get(truth));
    button.style.background = `rgb(${truth === answer ? "36 86 199" : "214 84 24"} / ${shade})`;
    if (shade > 0.65) button.style.color = "white";
    button.onclick = (event) => {
      press(table, button);
      find("#cell h3").textContent = `${title}, most confident first`;
      const sorted = rows.toSorted((a, b) => confidence[b] - confidence[a]);
      paginate(find("#cell"), sorted, (row) => make("li", {}, example(row)), 20);
      if (event) find("#cell h3").scrollIntoView({ block: "nearest" });
    };
    const size = truth === answer ? 0 : rows.length;
    if (size > first.size) first = { size, button };
    return make("td", {}, button);
  }

  const body = columns.filter((act) => totals.has(act))
    .map((truth) => make("tr", {}, heading(truth, "row"), ...columns.map((answer) => cell(truth, answer))));
  table.classList.toggle("large", isLarge);
  const head = make("tr", {}, make("th", {}), ...columns.map((act) => heading(act, "col")));
  table.append(make("thead", {}, head), make("tbody", {}, ...body));
  first.button.onclick();
}

function showRules(box) {
  const search = box.querySelector("input"), [byAct, order] = box.querySelectorAll("select");
  const all = range(0, rules.english.length);
  const texts = all.map((r) => `${rules.english[r]} ${rules.notation[r]}`.toLowerCase());
  const keys = { matches: (r) => rules.nMatches[r], errors: (r) => rules.nCoded[r] - rules.nRight[r] };
  byAct.append(...acts.map((act, i) => make("option", { value: i }, act)));

  function entry(r) {
    const claim = `${rules.isFor[r] ? "" : "not "}${nameOf(rules.act[r])}`;
    const precision = rules.nCoded[r] ? ` · ${percent(rules.nRight[r] / rules.nCoded[r])} ${claim}` : "";
    const use = hint(`${count(rules.nMatches[r])} matched${precision}`);
    const examples = rules.examples.map((rows) => rows[r]).filter((row) => row >= 0).map(example);
    return make("li", {}, make("details", {},
      make("summary", {}, hint(count(r + 1)), make("span", {}, rules.english[r]), use),
      make("div", {}, make("code", {}, rules.notation[r]), ...examples)));
  }

  box.oninput = () => {
    const terms = search.value.toLowerCase().match(/"[^"]*"|\S+/g) ?? [], key = keys[order.value];
    const found = all.filter((r) => (!byAct.value || rules.act[r] === +byAct.value) && terms.every((t) => texts[r].includes(t)));
    if (key) found.sort((a, b) => key(b) - key(a));
    box.querySelector("output").textContent = `${count(found.length)} of ${counted(all.length, "rule")}`;
    paginate(box, found, entry, 12);
  };
  box.oninput();
}

function showTimelines(box) {
  const search = box.querySelector("input"), order = box.querySelector("select"), legend = find("#legend");
  const dialogues = data.dialogues.map((name, d) => {
    const rows = range(starts[d], starts[d + 1]), nCoded = rows.filter((row) => coded[row] >= 0).length;
    return { name, first: starts[d], length: rows.length, accuracy: nCoded ? 1 - rows.filter(isWrong).length / nCoded : null };
  });
  let only = null;

  function paint(canvas) {
    const { first, length, accuracy } = canvas.dialogue, pen = canvas.getContext("2d"), step = canvas.width / length;
    const bands = accuracy === null ? [[predicted, 4, 28]] : [[coded, 0, 14], [predicted, 16, 14]];
    pen.fillStyle = "#eef0f4";
    pen.clearRect(0, 0, canvas.width, canvas.height);
    for (const [, top, height] of bands) pen.fillRect(0, top, canvas.width, height);
    for (let i = 0; i < length; i++) {
      const row = first + i, left = Math.floor(i * step), width = Math.max(Math.floor((i + 1) * step) - left, 1);
      const isShown = (column) => column[row] >= 0 && (only === null || column[row] === only);
      for (const [column, top, height] of bands.filter(([column]) => isShown(column))) {
        pen.fillStyle = colourOf(column[row]);
        pen.fillRect(left, top, width, height);
      }
      pen.fillStyle = "#1b2230";
      if (isWrong(row) && (isShown(coded) || isShown(predicted))) pen.fillRect(left, 32, width, 3);
    }
  }

  function timeline(dialogue) {
    const { name, first, length, accuracy } = dialogue;
    const canvas = make("canvas", { width: 2000, height: 36, dialogue, ariaHidden: "true" });
    const rowAt = (event) => first + Math.max(0, Math.min(Math.floor((event.offsetX / canvas.clientWidth) * length), length - 1));
    canvas.onclick = (event) => openTranscript(rowAt(event));
    canvas.onmousemove = (event) => (canvas.title = `${data.text?.[rowAt(event)] ?? ""}\n${verdict(rowAt(event))}`);
    paint(canvas);
    const size = hint(counted(length, "utterance") + (accuracy === null ? "" : ` · ${percent(accuracy)} right`));
    const label = make("button", { className: "example", onclick: () => openTranscript(first) }, make("span", {}, name), size);
    return make("li", {}, label, canvas);
  }

  for (const act of [...new Set([...coded, ...predicted])].filter((act) => act >= 0).sort((a, b) => a - b)) {
    const swatch = make("i", {}), button = make("button", { ariaPressed: "false" }, swatch, acts[act]);
    swatch.style.background = colourOf(act);
    button.onclick = () => {
      only = only === act ? null : act;
      press(legend, only === null ? null : button);
      box.querySelectorAll("canvas").forEach(paint);
    };
    legend.append(button);
  }
  box.oninput = () => {
    const found = dialogues.filter(({ name }) => name.toLowerCase().includes(search.value.toLowerCase()));
    if (order.value) found.sort((a, b) => (a.accuracy ?? 2) - (b.accuracy ?? 2));
    box.querySelector("output").textContent = `${count(found.length)} of ${counted(dialogues.length, "dialogue")}`;
    paginate(box, found, timeline, 10);
  };
  box.oninput();
}

if (find("#matrix")) showConfusions(find("#matrix"));
showRules(find("#rules"));
showTimelines(find("#timelines"));
document.body.dataset.ready = "";
