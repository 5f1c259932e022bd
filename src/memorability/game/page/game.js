// The server names the participant's step. This page shows it, sends its answer, and gets the next.

import { Api, Refusal, unless } from "./api.js";
import { CHECKS } from "./checks.js";
import { $, show, showOffline } from "./dom.js";
import { Download } from "./download.js";
import { Player } from "./player.js";
import { ask } from "./questions.js";
import { choice, consent, finish, instruct, resumeCode, showResumeCode, stop, wait } from "./screens.js";
import { forget, newKey, participant, recall, remember } from "./store.js";
import { cue, feedback, present, showTrial } from "./trial.js";

const UNKNOWN_KEY = 401;
const CONFLICT = 409;
const ENDINGS = ["done", "screened_out", "declined"];

const api = new Api(recall().key ?? newKey(), showOffline);
let player, outline, noise;
// The screen that must come before the next clip: a browser plays nothing before a touch.
let gate = "resume";
let ahead = null;

const current = () => api.get("state");
const load = (step) => Object.assign(new Download(api, player, `audio/${step}`), { step });

/** The request is kept until the server has it, so that neither a reload nor an outage loses it. */
async function send(path, body) {
  remember({ pending: { path, body }, draft: null });
  $("answered").hidden = true;
  try {
    return await api.post(path, body);
  } catch (error) {
    if (path === "join") forget();
    if (path === "join" || error.status !== CONFLICT) throw error;
    // Another tab went on, and its place is now ours.
    $("answered").hidden = error.reason !== "answered";
    return await current();
  } finally {
    if (recall().pending) remember({ pending: null });
  }
}

function join(more) {
  api.key = recall().key ?? api.key; // another tab may have joined meanwhile
  remember({ key: api.key, started: null });
  return send("join", { key: api.key, participant, consent_digest: outline.consent_digest, ...more });
}

async function arrive() {
  const place = $("preview") && new URLSearchParams(location.search).get("at");
  if (place) return api.post("jump", { place });
  const { key, pending } = recall();
  const known = key && (await unless(UNKNOWN_KEY, pending ? send(pending.path, pending.body) : current()));
  if (known) return known;
  if (key) forget();
  return api.post("door", { participant });
}

/** Turns a screen that resolves with an answer into a step. */
const answering = (screen) => async (state) => {
  const answer = await screen(state);
  if (!answer) return current();
  player.stop();
  player.recover();
  gate = null;
  show("loading");
  return send("answer", { step: state.step, answer });
};

async function check(state) {
  const { screen, step } = state;
  const sound = await unless(CONFLICT, load(step).needed());
  if (!sound) return null;
  const play = (options) => (player.recover(), player.play(sound, options));
  const noteHeard = () => api.post("start", { step }).catch(() => {});
  return CHECKS[screen](state, play, { rounds: outline.rounds, noteHeard });
}

async function trial(state) {
  const { step, gap_s } = state;
  noise ??= await new Download(api, player, "noise").needed();
  if (gate) {
    await choice(gate);
    player.recover();
    gate = null;
    showTrial(state, outline);
    return current(); // another tab may have gone on in the meantime
  }
  showTrial(state, outline);
  const download = ahead?.step === step ? ahead : load(step);
  const buffer = await unless(CONFLICT, download.watchedOn($("clip-progress")));
  if (buffer === undefined) {
    ahead = null;
    return current();
  }
  if (step + 1 < outline.slots) ahead = load(step + 1);
  const replayed = recall().started === step;
  remember({ started: step });
  api.post("start", { step }).catch(() => {}); // the answer meets the same refusal
  const { answered, ended } = present(player, buffer);
  const given = await answered;
  if (given) {
    // The noise starts on time, however long the server takes.
    const gap = ended.then(() => player.interrupted || player.play(noise, { seconds: gap_s }));
    cue("keep_listening");
    state = await send("answer", { step, replayed, ...given });
    if ("was_repeat" in state) cue(feedback(given.answer, state.was_repeat));
    await gap;
  }
  if (player.interrupted) gate = "interrupted";
  return state;
}

const STEPS = {
  async consent(state) {
    if ((await consent(outline.consent)) === "decline") return { ...state, screen: "declined" };
    show("loading");
    return join();
  },
  async elsewhere(state) {
    return join({ resume_code: await resumeCode(state) }).catch((error) => {
      if (error.reason !== "wrong_resume_code") throw error;
      return { ...state, wrong: true };
    });
  },
  ...Object.fromEntries(Object.keys(CHECKS).map((screen) => [screen, answering(check)])),
  questions: answering(ask),
  instructions: answering(instruct),
  ready: answering(() => choice("ready")),
  // The noise after the last clip has used up some of the wait.
  break: answering(async () => wait(await current(), "break")),
  later: answering(async () => wait(await current(), "later")),
  trial,
};

async function main() {
  if (!window.AudioContext) throw new Refusal("no_audio");
  [player, outline] = [new Player(), await api.get("game")];
  try {
    // Only someone who finishes now is sent on, and not one who comes back for their code.
    const finishing = Boolean(recall().pending);
    const arrived = await arrive();
    let state = arrived;
    for (;;) {
      showResumeCode(state);
      if (ENDINGS.includes(state.screen)) break;
      state = await STEPS[state.screen](state);
    }
    if (state.screen !== "done") return stop(state.screen, state);
    const returning = !finishing && ["done", "elsewhere"].includes(arrived.screen);
    finish(state, { leave: !returning && !$("preview") });
  } finally {
    player.close();
  }
}

// A page that Back brings out of the browser's cache may show a step that is over.
addEventListener("pageshow", (event) => event.persisted && location.reload());
main().catch((error) => stop(error.reason ?? "failed", { detail: error.message }));
