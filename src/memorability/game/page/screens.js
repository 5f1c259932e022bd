// The screens around the trials. Text from outside is only ever set as text.

import { sleep } from "./api.js";

export const $ = (id) => document.getElementById(id);

export function show(id) {
  if (!$(id).hidden) return;
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== id;
  scrollTo(0, 0);
}

/** Show a screen, and resolve with the value of the button that is pressed on it. */
export function choice(id) {
  show(id);
  return new Promise((resolve) => {
    $(id).onclick = (event) => {
      const value = event.target.closest("button")?.value;
      if (value) resolve(value);
    };
  });
}

export function stop(reason) {
  $("reason").textContent = reason;
  show("stopped");
}

export function fillIn(outline) {
  for (const span of document.querySelectorAll("[data-outline]")) {
    span.textContent = outline[span.dataset.outline];
  }
  $("with-breaks").hidden = outline.stages === 1;
  for (const block of outline.consent.split(/\n\s*\n|^(#[^\S\n].*)$/m)) {
    if (!block?.trim()) continue;
    const element = document.createElement(/^#\s/.test(block) ? "h1" : "p");
    element.textContent = block.replace(/^#\s/, "").trim();
    element.dir = "auto";
    $("consent-text").append(element);
  }
}

/** Resolves once the participant has set the volume and has counted some beeps rightly. */
export async function soundCheck(api, player) {
  const tune = await player.decode(await api.bytes("sound-check"));
  if (!tune) throw new Error("This browser cannot play the game's sound. Please try another.");
  $("volume-done").disabled = true;
  $("play-tune").onclick = () => {
    player.play(tune);
    $("volume-done").disabled = false;
  };
  await choice("volume");
  player.stop();

  for (;;) {
    const count = 2 + Math.floor(Math.random() * 4);
    $("counts").disabled = true;
    $("play-beeps").onclick = async () => {
      await player.beeps(count);
      $("counts").disabled = false;
    };
    if (Number(await choice("beeps")) === count) return;
    $("beeps-wrong").hidden = false;
  }
}

/** Count down to a time on the clock of `Date.now`, which runs on while a phone sleeps. */
export async function takeBreak(endsAt) {
  $("break-done").disabled = true;
  show("break");
  for (;;) {
    const seconds = Math.max(0, Math.ceil((endsAt - Date.now()) / 1000));
    const clock = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    $("countdown").textContent = clock;
    if (seconds === 0) break;
    await sleep(200);
  }
  $("break-done").disabled = false;
  await choice("break");
}
