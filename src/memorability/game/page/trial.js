// The screen on which clips are heard and answered.

import { $, focus, show } from "./dom.js";
import { say } from "./screens.js";

// Long enough to reach the ear over Bluetooth, and longer than a double tap.
const AUDIBLE_AFTER_S = 0.5;
const buttons = [...$("answers").elements];

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // On a keyboard without Latin letters, the key's place stands for its letter.
  const letter = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code?.slice(3);
  buttons.find((button) => button.getAttribute("aria-keyshortcuts") === letter)?.click();
});

export function showTrial({ slot, stage }, outline) {
  const [done, total] = slot < 0 ? [outline.practice + slot, outline.practice] : [slot, outline.slots];
  $("stage").textContent =
    slot < 0 ? say("practice") : say("stage", { number: stage, total: outline.stages });
  $("position").textContent = say("position", { number: done + 1, total });
  Object.assign($("progress"), { max: total, value: done });
  for (const button of buttons) button.classList.remove("chosen");
  cue("loading");
  show("trial");
}

export function cue(key) {
  $("prompt").textContent = say(key);
}

/**
 * Play a clip. It always plays to its end, so that a quick answer does not shorten a hearing.
 * `answered` gives null if the sound is interrupted first.
 */
export function present(player, buffer) {
  cue(buffer ? "question" : "unplayable");
  const startedAt = performance.now();
  const { promise: answered, resolve } = deferred();
  let waiting = true;
  const open = () => ($("answers").disabled = !waiting);
  const close = (given) => {
    waiting = false;
    if ($("answers").contains(document.activeElement)) focus($("prompt"));
    $("answers").disabled = true;
    resolve(given);
  };
  for (const button of buttons) {
    button.disabled = !buffer && button.value !== "skipped";
    button.onclick = () => {
      button.classList.add("chosen");
      close({ answer: button.value, response_ms: Math.round(performance.now() - startedAt) });
    };
  }
  $("cue").classList.toggle("playing", Boolean(buffer));
  const onTime = (seconds) => seconds >= AUDIBLE_AFTER_S && open();
  const played = buffer ? player.play(buffer, { onTime }) : Promise.resolve(true);
  const ended = played.then((whole) => {
    $("cue").classList.remove("playing");
    if (whole) open();
    else close(null);
  });
  return { answered, ended };
}

export function feedback(answer, wasRepeat) {
  if (answer === "known" || answer === "skipped") return `${answer}_feedback`;
  const truth = wasRepeat ? "repeat" : "new";
  return `${answer === truth ? "right" : "wrong"}_${truth}`;
}

function deferred() {
  let resolve;
  return { promise: new Promise((given) => (resolve = given)), resolve };
}
