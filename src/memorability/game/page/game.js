// The course of a game. The server keeps the participant's place; this page only follows it.

import { Api, Refusal } from "./api.js";
import { Player } from "./player.js";
import { $, choice, fillIn, show, soundCheck, stop, takeBreak } from "./screens.js";
import { cue, feedback, present, showTrial } from "./trial.js";

const ID_PARAMETERS = ["participant", "prolific_pid", "workerid"];
const UNKNOWN_KEY = 401;
const OUT_OF_ORDER = 409;

const participant =
  [...new URLSearchParams(location.search)]
    .find(([name, value]) => ID_PARAMETERS.includes(name.toLowerCase()) && value.trim())?.[1]
    .trim() ?? null;

// Kept for each link, so that people can share a computer: the key, an answer that the server has
// not acknowledged, and the slot that was last started.
const storeName = `memorability ${location.pathname} ${participant ?? ""}`;
const recall = () => JSON.parse(localStorage.getItem(storeName)) ?? {};
const remember = (values) =>
  localStorage.setItem(storeName, JSON.stringify({ ...recall(), ...values }));

function ownKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const fresh = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  remember({ key: recall().key ?? fresh });
  return recall().key;
}

/** What a promise gives, or undefined if the server refuses it with this status. */
const unless = (status, promise) =>
  promise.catch((error) => {
    if (error instanceof Refusal && error.status === status) return undefined;
    throw error;
  });

/** A conflict means that another tab went on; its place is then ours. */
async function send(api, answer) {
  remember({ unsent: answer });
  const state = (await unless(OUT_OF_ORDER, api.post("answer", answer))) ?? (await api.get("state"));
  remember({ unsent: null });
  return state;
}

/** The state of a participant who has joined or now does, or null for one who does not consent. */
async function enter(api, player, outline) {
  const known = await unless(UNKNOWN_KEY, api.get("state"));
  if (known) return recall().unsent ? send(api, recall().unsent) : known;
  if (outline.require_id && !participant) throw new Error("This link lacks your participant id.");
  if ((await choice("consent")) === "decline") return null;
  await soundCheck(api, player);
  remember({ unsent: null, started: null });
  return api.post("join", { key: api.key, participant, consent_digest: outline.consent_digest });
}

async function play(api, player, outline, state) {
  const noise = await player.decode(await api.bytes("noise"));
  const load = (slot) => api.bytes(`audio/${slot}`).then(player.decode);
  let next = null;
  let breakEndsAt = Date.now() + 1000 * state.break_left_s;
  let screen = state.break_left_s > 0 ? "break" : screenBefore(state.slot, outline, "resume");

  while (!state.code) {
    const { slot, stage } = state;
    if (screen) await (screen === "break" ? takeBreak(breakEndsAt) : choice(screen));
    showTrial(state, outline);
    const buffer = await unless(OUT_OF_ORDER, next?.slot === slot ? next.sound : load(slot));
    if (buffer === undefined) {
      [state, screen, next] = [await api.get("state"), "resume", null];
      continue;
    }
    if (slot + 1 < outline.slots) {
      next = { slot: slot + 1, sound: load(slot + 1) };
      next.sound.catch(() => {}); // a refusal is dealt with when its slot comes
    }
    const replayed = recall().started === slot;
    remember({ started: slot });
    const { answered, ended } = present(player, buffer);
    const given = await answered;
    // The noise starts on time, however long the server takes.
    const gap = ended.then(() => player.play(noise, outline.gap_s));
    cue("Keep listening");
    state = await send(api, { slot, replayed, ...given });
    breakEndsAt = Date.now() + 1000 * state.break_left_s;
    if ("was_repeat" in state) cue(feedback(given.answer, state.was_repeat));
    await gap;
    screen = stage > 0 && state.stage > stage ? "break" : screenBefore(state.slot, outline, null);
  }
  return state;
}

function screenBefore(slot, outline, otherwise) {
  if (recall().started === slot) return otherwise;
  return { [-outline.practice]: "instructions", 0: "ready" }[slot] ?? otherwise;
}

async function main() {
  const api = new Api(ownKey(), (offline) => ($("offline").hidden = !offline));
  const player = new Player();
  const outline = await api.get("game");
  fillIn(outline);
  let state = await enter(api, player, outline);
  if (!state) return stop("You did not agree, so nothing was stored. You may close this page.");
  if (!state.code) state = await play(api, player, outline, state);
  $("code").textContent = state.code;
  show("done");
}

main().catch((error) => stop(error.message));
