// The screens around the trials.

import { sleep } from "./api.js";
import { $, element, show } from "./dom.js";

const RETURN_AFTER_MS = 4_000;
const MINUTE_MS = 60_000;
const LEAVING = ["declined", "screened_out", "closed"];
// A reload does not help with these.
const FINAL = [...LEAVING, "bad_id", "no_id", "no_audio"];
const wording = JSON.parse($("wording").textContent);

export const say = (key, values = {}) => wording[key].replace(/\{(\w+)}/g, (_, name) => values[name]);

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

/** Show a screen, and resolve once its form is sent. */
export function submission(id) {
  show(id);
  const form = $(id).querySelector("form");
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      resolve();
    };
  });
}

export function consent(text) {
  for (const block of text.split(/\n\s*\n|^(#[^\S\n].*)$/m)) {
    if (!block?.trim()) continue;
    const words = block.replace(/^#\s/, "").trim();
    $("consent-text").append(element(/^#\s/.test(block) ? "h1" : "p", {}, words));
  }
  return choice("consent");
}

/** What is typed to go on with a game that another browser began. */
export async function resumeCode({ locked, wrong }) {
  Object.assign($("lock"), { hidden: !locked });
  $("wrong-code").hidden = !wrong;
  if (!wrong) $("typed-code").value = location.hash.slice(1, 65);
  await submission("elsewhere");
  return $("typed-code").value;
}

export function instruct({ text, slot }) {
  Object.assign($("own-instructions"), { hidden: !text, textContent: text });
  [$("to-practice").hidden, $("to-game").hidden] = [slot >= 0, slot < 0];
  return choice("instructions");
}

/** Wait by the clock of `Date.now`, which runs on while a phone sleeps. Null if the step is over. */
export async function wait({ screen, wait_s, link }, expected) {
  if (screen !== expected) return null;
  const endsAt = Date.now() + 1000 * wait_s;
  if (link) {
    const time = new Date(Math.ceil(endsAt / MINUTE_MS) * MINUTE_MS);
    $("opens-at").textContent = say("later_text", { time: inWords(time) });
    $("own-link").textContent = new URL(link, location);
  }
  for (let seconds; seconds !== 0; seconds && (await sleep(200))) {
    seconds = Math.max(0, Math.ceil((endsAt - Date.now()) / 1000));
    $("countdown").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    $(`${screen}-done`).disabled = $("open-now").hidden = seconds > 0;
    $("not-yet").hidden = seconds === 0;
    show(screen);
  }
  return choice(screen);
}

function inWords(time) {
  const style = { dateStyle: "full", timeStyle: "short" };
  try {
    return time.toLocaleString(wording.language, style);
  } catch {
    return time.toLocaleString(undefined, style); // the wording's language is no known code
  }
}

/** The code is also put in the address, so that a copy of the address is enough. */
export function showResumeCode({ resume_code: code }) {
  $("resume-code").hidden = !code;
  if (!code) return;
  $("resume-code").textContent = say("resume_code", { code });
  if (location.hash !== `#${code}`) history.replaceState(history.state, "", `#${code}`);
}

export async function finish({ code, url }, { leave }) {
  $("code").textContent = code;
  offerReturn(url);
  $("returning").hidden = !(url && leave);
  show("done");
  if (!url || !leave) return;
  await sleep(RETURN_AFTER_MS);
  location.assign(url);
}

export function stop(reason, { url, detail } = {}) {
  $("reason").textContent = say(reason);
  Object.assign($("detail"), { hidden: reason !== "failed", textContent: detail });
  Object.assign($("reload"), { hidden: FINAL.includes(reason), onclick: () => location.reload() });
  $("leave").hidden = Boolean(url) || !LEAVING.includes(reason);
  offerReturn(url);
  show("stopped");
}

function offerReturn(url) {
  if (url) Object.assign($("return"), { hidden: false, href: url });
}
