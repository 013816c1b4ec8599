// The panel that tries a hand-written rule.

import { byId, chip, count, fill, make } from "./draw.js";
import { ask } from "./server.js";

const KINDS = { fixes: "fixes", breaks: "breaks", still_wrong: "leaves wrong", unchecked: "changes, unchecked" };
const PAUSE_MS = 150;
let timer;

function example({ row, text, before, after }) {
  const button = make("button", "example", make("bdi", "", text), make("span", "act", chip(before), "→", chip(after)));
  button.dataset.row = row;
  return button;
}

function drawEffects(found) {
  const kinds = Object.entries(KINDS).map(([kind, name]) => ({ kind, name, ...found[kind] }));
  const tiles = kinds.map(({ kind, name, n }) => make("div", n ? kind : "", `${name} `, make("b", "", count(n))));
  const lists = kinds
    .filter(({ n }) => n)
    .map(({ name, examples }) => make("section", "", make("h3", "", name), examples.map(example)));
  fill("effects", found.english.map((sentence) => make("p", "", sentence)), make("div", "tiles", tiles), lists);
}

const drawFault = (error) => fill("effects", make("p", "error", error.message));

async function tryRule() {
  const rule = byId("rule").value;
  if (!rule.trim()) return fill("effects");
  const found = await ask("POST", "trial", { rule }).catch((error) => error);
  if (rule !== byId("rule").value) return;
  if (found instanceof Error) return drawFault(found);
  drawEffects(found);
  byId("keep").disabled = false;
}

export function drawKept(rules) {
  const items = rules.map(({ number, text }) => {
    const remove = make("button", "", "Remove");
    remove.dataset.number = number;
    return make("div", "kept", make("code", "", text), remove);
  });
  fill("kept", items.length && make("h3", "", "Your rules, which run last"), items);
}

export function openTrial() {
  byId("trial").showModal();
  byId("rule").focus();
  return tryRule();
}

/** `refresh` redraws the page after the model has changed; `goTo` shows a row. */
export function setUpTrial(refresh, goTo) {
  async function keep() {
    if (byId("keep").disabled) return;
    byId("keep").disabled = true;
    await ask("POST", "rules", { rule: byId("rule").value });
    byId("rule").value = "";
    fill("effects", make("p", "", "Kept. The suggestions now follow it."));
    refresh();
  }

  byId("rule").addEventListener("input", () => {
    byId("keep").disabled = true;
    clearTimeout(timer);
    timer = setTimeout(tryRule, PAUSE_MS);
  });
  byId("trial").addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) keep().catch(drawFault);
  });
  byId("trial").addEventListener("click", (event) => {
    const button = event.target.closest("button");
    const { row, number } = button?.dataset ?? {};
    if (button === byId("keep")) keep().catch(drawFault);
    if (number) ask("DELETE", `rules/${number}`).then(refresh).then(tryRule, drawFault);
    if (row) {
      byId("trial").close();
      goTo(Number(row));
    }
  });
}
