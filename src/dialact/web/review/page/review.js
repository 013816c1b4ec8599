// The page's state, and what each key does.

import { byId, drawActs, drawReasons, drawStatus, drawView, say, shownAct } from "./draw.js";
import { ask, connect } from "./server.js";
import { drawKept, openTrial, setUpTrial } from "./trial.js";

const ORDERS = ["doubt", "transcript", "sample"];
const DIGITS = [..."1234567890"];
const POLL_MS = 1000;
const READING_MS = 600;
const MOST_UNDONE = 1000;
const finder = byId("finder");

let view; // The line in focus among its neighbours.
let status;
let tab; // This tab's order and its decisions to undo. They survive a reload.
let cursor = null; // The last line that the order gave, so that a visit to a neighbour does not lose the place.
let probabilities = new Map();
let pick = 0; // Which of the finder's matches Enter takes.
let unreadUntil = 0; // Until then, Enter was meant for the act that retraining or another tab has replaced.
let isUnreachable = false;

const line = () => view.lines.find((each) => each.row === view.row);
const remember = () => sessionStorage.setItem(tab.review, JSON.stringify(tab));

// Actions run one at a time, in the order of the keys. After a failure those still waiting are dropped, because they
// were meant for lines that never came up.
let actions = Promise.resolve();
let nFailures = 0;
let nWaiting = 0;

function run(action) {
  const nBefore = nFailures;
  nWaiting += 1;
  actions = actions.then(async () => {
    try {
      if (nFailures === nBefore) await action();
    } catch (error) {
      nFailures += 1;
      if (error.status === 409) await refresh().catch(() => {});
      say(error.message, true);
    }
    nWaiting -= 1;
  });
  return actions;
}

function choices() {
  const typed = finder.value.trim();
  const all = status.acts.map((act, i) => ({ act, key: DIGITS[i] }));
  if (!typed) return all;
  const folded = typed.toLowerCase();
  const nearness = ({ act }) => (act.toLowerCase() === folded) + act.toLowerCase().startsWith(folded);
  const found = all.filter(({ act }) => act.toLowerCase().includes(folded)).sort((a, b) => nearness(b) - nearness(a));
  return found.length && nearness(found[0]) === 2 ? found : [...found, { act: typed, isNew: true }];
}

/** A new act is never the default, so that a slip in typing adds none. */
function picked() {
  if (!finder.value.trim()) return undefined;
  const all = choices();
  return all[0].isNew ? all[pick - 1] : all[pick];
}

function showActs() {
  drawActs(choices(), finder.value.trim() ? picked()?.act : shownAct(line()), probabilities);
}

function showStatus(fresh) {
  if (status?.is_training && !fresh.is_training) say(fresh.training_message, fresh.training_message.includes("failed"));
  if (status?.n_models !== fresh.n_models) {
    drawKept(fresh.rules);
    if (tab.order === "doubt") cursor = null;
  }
  status = fresh;
  drawStatus(status);
}

function show(fresh) {
  view = fresh;
  unreadUntil = 0;
  probabilities = new Map();
  showStatus(view.status);
  if ("is_finished" in view) cursor = view.row;
  drawView(view, line());
  showActs();
  if (view.is_finished) say("No line is left in this order. O changes the order, and E exports.");
  // Reasons can take a while on a very long dialogue, so no key waits for them.
  ask("GET", `reasons/${view.row}`).then(
    (why) => {
      if (view !== fresh) return;
      probabilities = new Map(why.probabilities);
      drawReasons(why);
      showActs();
    },
    (error) => view === fresh && say(error.message, true),
  );
}

const goTo = async (row) => show(await ask("GET", `lines/${Math.min(Math.max(row, 0), status.n_lines - 1)}`));

async function refresh() {
  const before = shownAct(line());
  await goTo(view.row);
  if (shownAct(line()) !== before) unreadUntil = performance.now() + READING_MS;
}

const place = (skip) => ({ order: tab.order, start: tab.order === "transcript" ? view.row : cursor, skip });

async function setOrder(order) {
  tab.order = order;
  remember();
  for (const button of byId("orders").children) button.ariaPressed = button.dataset.order === order;
  show(await ask("POST", "next", { order }));
}

async function decide(act) {
  const { row, position, decision } = line();
  const dialogue = view.dialogue.name;
  const answer = await ask("POST", "decisions", { row, act, replaces: decision?.id, then: place(false) });
  tab.made = [...tab.made, { row, decision: answer.decision }].slice(-MOST_UNDONE);
  remember();
  say(`Saved: line ${position + 1} of ${dialogue} is ${act}.`);
  show(answer);
}

async function choose(act) {
  await decide(status.acts.includes(act) ? act : (await ask("POST", "acts", { act })).act);
}

async function undo() {
  const { row, decision } = line();
  const last = tab.made.at(-1) ?? (decision && { row, decision: decision.id });
  if (!last) return say("There is nothing to undo. Move to a decided line to undo its decision.");
  const answer = await ask("POST", "undo", last).catch((error) => error);
  // A decision that another tab has replaced can never be undone from here.
  if (!(answer instanceof Error) || answer.status === 409) tab.made.pop();
  remember();
  if (answer instanceof Error) throw answer;
  show(answer);
  cursor = tab.order === "doubt" ? null : cursor;
  say(`Undone: line ${line().position + 1} of ${view.dialogue.name}.`);
}

function accept() {
  const act = shownAct(line());
  if (!act) return say("Choose an act by its digit, or find it with /.");
  if (performance.now() < unreadUntil) throw new Error(`This line has just changed to ${act}. Press again to accept that.`);
  return decide(act);
}

const down = () => goTo(view.row + 1);
const up = () => goTo(view.row - 1);

const KEYS = {
  enter: accept,
  a: accept,
  u: undo,
  j: down,
  arrowdown: down,
  k: up,
  arrowup: up,
  s: async () => show(await ask("POST", "next", place(cursor !== null || tab.order === "transcript"))),
  o: () => setOrder(ORDERS[(ORDERS.indexOf(tab.order) + 1) % ORDERS.length]),
  async r() {
    const fresh = await ask("POST", "retrain");
    say("Retraining. You can go on meanwhile.");
    status.is_training = true;
    showStatus(fresh);
  },
  async b() {
    await ask("DELETE", "retrained");
    await refresh();
    say("Back to the starting model. Your decisions and rules stay.");
  },
  async e() {
    say("Exporting…");
    say(`Wrote ${(await ask("POST", "export")).paths.join(" and ")}`);
  },
  ...Object.fromEntries(DIGITS.map((digit, i) => [digit, () => status.acts[i] && decide(status.acts[i])])),
};
// These move the focus, which cannot wait: the next letters typed belong to the field.
const OPENERS = {
  "/": () => finder.focus(),
  c: () => finder.focus(),
  t: openTrial,
  "?": () => byId("help").showModal(),
};

function press(key) {
  if (key in OPENERS) OPENERS[key]();
  else run(KEYS[key]);
}

function leaveFinder() {
  finder.value = "";
  finder.blur();
  showActs();
}

function onFinderKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    pick = Math.min(Math.max(pick + step, 0), Math.max(choices().length - 1, 1));
    showActs();
  } else if (event.key === "Enter" && finder.value.trim()) {
    const choice = picked();
    if (!choice) return say("No act has that name. To add it, press ↓ and Enter.");
    leaveFinder();
    run(() => choose(choice.act));
  } else if (event.key === "Escape") {
    leaveFinder();
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target === finder) return onFinderKey(event);
  const key = event.key.toLowerCase();
  if (document.querySelector("dialog[open]") || (key === "enter" && event.target.matches("button"))) return;
  if (!(key in KEYS || key in OPENERS)) return;
  event.preventDefault();
  // A key held down would accept lines that nobody has read.
  if (!event.repeat || (!nWaiting && [up, down].includes(KEYS[key]))) press(key);
}

function onClick(event) {
  const target = event.target.closest("button, #lines li");
  const { key, order, act, row, close } = target?.dataset ?? {};
  // After a click with the mouse, Enter must accept, and not press the button again.
  if (event.detail && target) target.blur();
  if (key) press(key);
  if (order) run(() => setOrder(order));
  if (row && target.matches("li") && getSelection().isCollapsed) run(() => goTo(Number(row)));
  if (close !== undefined) target.closest("dialog").close();
  if (act) {
    leaveFinder();
    run(() => choose(act));
  }
}

/** Picks up other tabs' decisions and the end of retraining. */
async function poll() {
  if (!nWaiting && !document.hidden) {
    const before = status;
    const fresh = await ask("GET", "status").catch((error) => error);
    if (fresh instanceof Error) say(fresh.message, true);
    else if (isUnreachable) say("The server is back.");
    isUnreachable = fresh instanceof Error;
    const isNews = fresh.n_changes !== status.n_changes || fresh.is_training !== status.is_training;
    if (!isUnreachable && before === status && (isNews || fresh.review !== tab.review)) await run(refresh);
  }
  setTimeout(poll, POLL_MS);
}

run(async () => {
  const first = await connect();
  const order = first.has_model ? "doubt" : "transcript";
  tab = JSON.parse(sessionStorage.getItem(first.review)) ?? { review: first.review, order, made: [] };
  say("Each decision is saved as you make it.");
  await setOrder(tab.order);
  document.addEventListener("keydown", onKey);
  document.addEventListener("click", onClick);
  finder.addEventListener("input", () => {
    pick = 0;
    showActs();
  });
  setUpTrial(() => run(refresh), (row) => run(() => goTo(row)));
  setTimeout(poll, POLL_MS);
});
