// Shortcuts, and telling them from a word that is typed outside a field.

import { isComposing, say } from "./dom.js";
import { isBusy } from "./server.js";

/** Letters that come closer together than this make a word. */
const WORD_MS = 350;
const PAUSE_MS = 1000;
const MOVES = ["j", "k", "arrowdown", "arrowup"];

let last = { key: "", at: -Infinity };
let typingUntil = 0;
let waiting = null; // A command that is put off until it is clear that its letter stands alone.

function flush() {
  const { timer, action } = waiting ?? {};
  clearTimeout(timer);
  waiting = null;
  action?.();
}

function isTyping(key, now, isCommand) {
  if (now < typingUntil) return key.length === 1 || key === "enter";
  if (!/^\p{L}$/u.test(key)) return false;
  const followsLetter = now - last.at < WORD_MS && key !== last.key && !MOVES.includes(last.key);
  return !isCommand || followsLetter;
}

function nameOf(event) {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) return { z: event.shiftKey ? "redo" : "undo", y: "redo" }[key] ?? "";
  return event.altKey ? "" : key;
}

/** `commands` has a function for each key. Those in `cautious` change something, so they wait to be sure. */
export function listen(commands, cautious) {
  function onKey(event, target) {
    const isInField = target.matches("input:not([type=checkbox]), textarea, select");
    if (isInField) last = { key: "", at: -Infinity };
    if (isInField || isComposing(event) || event.defaultPrevented || document.querySelector("dialog[open]")) return;
    const [key, now] = [nameOf(event), event.timeStamp];
    if (isTyping(key, now, Object.hasOwn(commands, key))) {
      event.preventDefault();
      clearTimeout(waiting?.timer);
      [waiting, typingUntil] = [null, now + PAUSE_MS];
      return say("Letters are shortcuts here, so that word did nothing. Press / to find an act, or F to search.");
    }
    if (!Object.hasOwn(commands, key) || (key === "enter" && target.matches("button, summary"))) return;
    event.preventDefault();
    // A key held down would accept lines that nobody has read.
    if (event.repeat && (isBusy() || !MOVES.includes(key))) return;
    flush();
    last = { key, at: /^\p{L}$/u.test(key) ? now : -Infinity };
    const action = commands[key === "u" && event.shiftKey ? "redo" : key];
    if (cautious.includes(key)) waiting = { action, timer: setTimeout(flush, WORD_MS) };
    else action();
  }
  document.addEventListener("keydown", (event) => onKey(event, event.target));
  // A dialog that has just closed keeps the focus until the next frame is drawn.
  const onLateKey = (event) => {
    if (!event.target.closest("dialog:not([open])")) return;
    event.stopPropagation();
    onKey(event, document.body);
  };
  document.addEventListener("keydown", onLateKey, { capture: true });
  document.addEventListener("pointerdown", () => {
    typingUntil = 0;
    flush();
  });
}
