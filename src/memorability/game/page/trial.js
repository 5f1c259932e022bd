// The screen on which clips are heard and answered.

import { $, show } from "./screens.js";

const buttons = [...$("answers").elements];

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // On a keyboard without Latin letters, the key's place stands for its letter.
  const letter = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code.slice(3);
  buttons.find((button) => button.getAttribute("aria-keyshortcuts") === letter)?.click();
});

export function showTrial({ slot, stage }, outline) {
  const [done, total] = slot < 0 ? [outline.practice + slot, outline.practice] : [slot, outline.slots];
  $("stage").textContent = slot < 0 ? "Practice" : `Stage ${stage} of ${outline.stages}`;
  $("position").textContent = `Clip ${done + 1} of ${total}`;
  Object.assign($("progress"), { max: total, value: done });
  for (const button of buttons) button.classList.remove("chosen");
  cue("Loading\u2026");
  show("trial");
}

export function cue(text) {
  $("prompt").textContent = text;
}

/** Play a clip. It always plays to its end, so that a quick answer does not shorten a hearing. */
export function present(player, buffer) {
  cue(buffer ? "Have you heard this in the game?" : "This clip would not play.");
  const startedAt = performance.now();
  $("cue").classList.toggle("playing", Boolean(buffer));
  const ended = (buffer ? player.play(buffer) : Promise.resolve()).then(() =>
    $("cue").classList.remove("playing"),
  );
  $("answers").disabled = false;
  const answered = new Promise((resolve) => {
    for (const button of buttons) {
      button.disabled = !buffer && button.value !== "skipped";
      button.onclick = () => {
        $("answers").disabled = true;
        button.classList.add("chosen");
        resolve({ answer: button.value, response_ms: Math.round(performance.now() - startedAt) });
      };
    }
  });
  return { answered, ended };
}

export function feedback(answer, wasRepeat) {
  const right = answer === (wasRepeat ? "repeat" : "new");
  return `${right ? "Right" : "Not quite"}: that was ${wasRepeat ? "a repeat" : "new"}.`;
}
