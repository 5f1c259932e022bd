// What the browser keeps for each link, from consent on, so that people can share a computer: its
// key, a request that the server has not acknowledged, the last sound, and a half-filled form.

import { $ } from "./dom.js";

// Links of stored games may hold the last one.
const ID_PARAMETERS = ["participant", "prolific_pid", "workerid"];
// Longer than any valid id, and short enough for a request.
const LONGEST_ID = 100;

// Services append their own ? to a link, or a filled parameter after an unfilled one.
const ids = [...new URLSearchParams(location.search.replaceAll("?", "&"))]
  .filter(([name]) => ID_PARAMETERS.includes(name.toLowerCase()))
  .map(([, value]) => value.trim().slice(0, LONGEST_ID))
  .filter(Boolean);
export const participant = ids.find((id) => /^[\w-]+$/.test(id)) ?? ids[0] ?? null;

const name = `memorability ${location.pathname} ${participant ?? ""}`;
let kept = null;
const inMemory = { read: () => kept, write: (values) => (kept = values) };
// A tab's history outlasts a reload, and no setting blocks it.
const inHistory = { read: () => history.state, write: (values) => history.replaceState(values, "") };
const inStorage = {
  read: () => JSON.parse(localStorage.getItem(name)),
  write: (values) => (values ? localStorage.setItem(name, JSON.stringify(values)) : localStorage.removeItem(name)),
};
let store = $("preview") ? inMemory : history.state ? inHistory : inStorage;

function use(action) {
  try {
    return action(store);
  } catch {
    return action((store = inHistory));
  } finally {
    $("no-storage").hidden = store !== inHistory;
  }
}

export const recall = () => use(({ read }) => read()) ?? {};
export const forget = () => use(({ write }) => write(null));

export function remember(values) {
  const all = { ...recall(), ...values };
  use(({ write }) => write(all));
}

export function newKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
