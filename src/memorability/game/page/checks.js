// The sound checks. Each resolves with its answer; only the server knows which is right.

import { $ } from "./dom.js";
import { choice, say } from "./screens.js";

// Each noise of the headphone check lasts a second, and so does the pause after it.
const NOISE_EVERY_S = 2;

/** Show a screen whose `gated` control works once its sound has played to its end. */
async function afterHearing(screen, button, gated, play, { heard = false, once = false } = {}) {
  [$(gated).disabled, $(button).disabled] = [!heard, heard];
  $(button).onclick = async () => {
    $(button).disabled = once;
    const whole = await play();
    if (whole) $(gated).disabled = false;
    else $(button).disabled = false;
  };
  return choice(screen);
}

/** Play the three noises, and light up the number of the one that sounds. */
async function playNoises(play, numbers) {
  const light = (seconds) => {
    const sounding = seconds % NOISE_EVERY_S < 1 ? Math.floor(seconds / NOISE_EVERY_S) : null;
    [...numbers.children].forEach((one, index) => one.classList.toggle("sounding", index === sounding));
  };
  const whole = await play({ onTime: light });
  light(NaN);
  return whole;
}

export const CHECKS = {
  volume: (_, play) => afterHearing("volume", "play-tune", "volume-done", () => (play(), true)),

  beeps({ number, wrong }, play) {
    const total = Number($("beeps-round").dataset.total);
    $("beeps-round").textContent = say("headphones_round", { number, total });
    $("beeps-wrong").textContent = say("beeps_wrong", { tries: total - wrong });
    $("beeps-help").hidden = !wrong;
    $("no-beeps").disabled = true;
    const tried = () => (($("no-beeps").disabled = false), play());
    return afterHearing("beeps", "play-beeps", "counts", tried);
  },

  example({ attempt }, play) {
    $("second-attempt").hidden = attempt === 1;
    const lamps = $("example").querySelector(".lamps");
    return afterHearing("example", "play-example", "example-done", () => playNoises(play, lamps));
  },

  noises({ number, heard }, play, { rounds, noteHeard }) {
    $("round").textContent = say("headphones_round", { number, total: rounds });
    const playOnce = async () => (await playNoises(play, $("noise-numbers"))) && (noteHeard(), true);
    return afterHearing("noises", "play-noises", "noise-numbers", playOnce, { heard, once: true });
  },
};
