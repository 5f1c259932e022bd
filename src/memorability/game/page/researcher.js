// The researcher's page. The token comes after the # of the address, which no server or log sees.

import { Api, sleep } from "./api.js";
import { $, element, show, showOffline } from "./dom.js";
import { sync, Table } from "./table.js";

const REFRESH_MS = 30_000;
// A large export takes a while to pack.
const PATIENCE_MS = 300_000;
const WRONG_TOKEN = 401;
const SHORT_TIME = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hour12: false };

const decimal = (value) => value?.toFixed(2) ?? "\u2013";
const percent = (value) => (value === null ? "\u2013" : `${Math.round(100 * value)}%`);
const time = (value) => new Date(value).toLocaleString([], SHORT_TIME);

let api, overview, recruitment;

const participants = new Table(
  $("participants"),
  {
    Participant: ["participant"],
    Status: ["status", badge],
    Condition: ["condition"],
    Progress: ["answered", (answered) => `${answered} / ${overview.slots}`],
    Vigilance: ["vigilance", (rate, row) => `${percent(rate)} of ${row.vigilance_pairs}`],
    Hits: ["hit_rate", percent],
    "False alarms": ["false_alarm_rate", percent],
    Headphones: ["headphones", (right) => `${right} right`],
    Joined: ["joined_at", time],
    "Last answer": ["last_answer_at", time],
    Code: ["code"],
    "Resume code": ["resume_code"],
    Data: [undefined, removeButton],
  },
  "joined_at",
  true,
);
const clips = new Table(
  $("clips"),
  {
    Clip: ["clip_id"],
    Trials: ["n_trials"],
    Score: ["score", decimal],
    Corrected: ["corrected_score", decimal],
    "False alarms": ["false_alarm_rate", decimal],
    Recognition: ["recognition", decimal],
    "d\u2032": ["d_prime", decimal],
  },
  "n_trials",
);

function badge(status, { reason }) {
  const text = status.replace("_", " ") + (reason ? `: ${reason}` : "");
  return element("span", { className: `badge ${status}` }, text);
}

function removeButton(_, { participant }) {
  const onclick = action(async () => {
    const question =
      `Erase all data of ${participant}, and any export in the game's folder that holds them? ` +
      "This cannot be undone.";
    if (!confirm(question)) return;
    const outcome = await api.post("remove", { participant });
    await refresh();
    return outcome;
  });
  return element("button", { onclick, ariaLabel: `Remove ${participant}` }, "Remove");
}

/** A handler that says when it is busy, and then what it did or why it failed. */
function action(work) {
  return async (event) => {
    event.preventDefault();
    $("notice").textContent = "Working\u2026";
    try {
      $("notice").textContent = (await work()) ?? "";
    } catch (error) {
      $("notice").textContent = error.message;
    }
  };
}

function listed() {
  const [words, statuses] = [$("search").value.trim().toLowerCase(), $("status").value];
  return overview.participants.filter(
    (row) =>
      (!statuses || statuses.split(" ").includes(row.status)) &&
      [row.participant, row.code, row.resume_code].some((text) => text?.toLowerCase().includes(words)),
  );
}

function showParticipants() {
  const rows = listed();
  $("shown").textContent = `${rows.length} of ${overview.joined} are listed.`;
  participants.fill(rows);
}

function showTerms(id, terms) {
  const pair = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
  sync($(id), Object.entries(terms).map(pair));
}

function showRecruitment(now) {
  if (now.title !== recruitment?.title) $("title").textContent = now.title;
  if (now.max_participants !== recruitment?.max_participants) $("places").value = now.max_participants;
  recruitment = now;
  [$("close").disabled, $("reopen").disabled, $("scores").hidden] = [!now.open, now.open, now.test];
  $("preview-link").href = now.preview;
  showTerms("settings", { Link: new URL(".", location).href, ...now.settings });
}

async function refresh() {
  overview = await api.get("overview");
  showRecruitment(await api.get("recruitment"));
  const trials = overview.clips.map((clip) => clip.n_trials);
  showTerms("figures", {
    Joined: overview.joined,
    Finished: overview.finished,
    "Pass rate": percent(overview.pass_rate),
    "Counted trials": overview.trials,
    "Trials a clip": `${Math.min(...trials)} to ${Math.max(...trials)}`,
    "Split-half consistency": decimal(overview.consistency),
  });
  showParticipants();
  clips.fill(overview.clips);
  $("updated").textContent = new Date().toLocaleTimeString();
}

async function watch(token) {
  const mine = (api = new Api(token, showOffline, PATIENCE_MS));
  show("scoring");
  try {
    while (api === mine) {
      await refresh();
      show("overview");
      sessionStorage.setItem("token", token);
      await sleep(REFRESH_MS);
    }
  } catch (error) {
    if (error.status === WRONG_TOKEN) sessionStorage.removeItem("token");
    $("refusal").textContent = error.message;
    show("login");
  }
}

function save(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), PATIENCE_MS);
}

const download = (name, path, type) => action(async () => save(name, await api.file(path, type)));

async function recruit(change) {
  showRecruitment(await api.post("recruitment", change));
  return `Recruitment is ${recruitment.settings.Recruitment}.`;
}

function readLink() {
  const token = location.hash.slice(1) || sessionStorage.getItem("token");
  history.replaceState(null, "", location.pathname);
  if (/^[A-Za-z0-9]+$/.test(token ?? "")) watch(token);
  else show("login");
}

$("token-form").onsubmit = (event) => {
  event.preventDefault();
  watch($("token").value.trim());
};
$("search").oninput = $("status").onchange = showParticipants;
$("close").onclick = action(() => recruit({ open: false }));
$("reopen").onclick = action(() => recruit({ open: true }));
$("places-form").onsubmit = action(() => recruit({ max_participants: $("places").valueAsNumber }));
$("get-payments").onclick = download("payments.csv", "payments", "text/csv");
$("get-export").onclick = download("export.zip", "export", "application/zip");
$("get-tables").onclick = download("tables.zip", "export?audio=false", "application/zip");
$("get-ids").onclick = () => save("ids.txt", new Blob(listed().map((row) => `${row.participant}\n`)));
addEventListener("hashchange", readLink);
readLink();
