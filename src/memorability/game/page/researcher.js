// The researcher's page. The token comes after the # of the address, which no server or log sees.

import { Api, sleep } from "./api.js";
import { $, show } from "./screens.js";

const REFRESH_MS = 30_000;
const UNDEFINED = "\u2013";

const decimal = (value) => value?.toFixed(2) ?? UNDEFINED;
const percent = (value) => (value === null ? UNDEFINED : `${Math.round(100 * value)}%`);
const time = (value) =>
  value ? new Date(value).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }) : UNDEFINED;

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function fillTable(id, rows, columns) {
  const line = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  const cellsOf = (row) => Object.values(columns).map((cell) => cell(row));
  $(id).replaceChildren(
    element("thead", line("th", Object.keys(columns))),
    element("tbody", ...rows.map((row) => line("td", cellsOf(row)))),
  );
}

function render(overview) {
  const clips = overview.clips.sort((one, other) => one.n_trials - other.n_trials);
  const figures = {
    Joined: overview.joined,
    Finished: overview.finished,
    "Vigilance pass rate": percent(overview.pass_rate),
    "Counted trials": overview.trials,
    "Trials a clip": `${clips[0].n_trials} to ${clips.at(-1).n_trials}`,
    "Split-half consistency": decimal(overview.consistency),
  };
  $("figures").replaceChildren(
    ...Object.entries(figures).map(([name, value]) =>
      element("div", element("dt", name), element("dd", value)),
    ),
  );
  fillTable("participants", overview.participants.reverse(), {
    Participant: (row) => row.participant,
    Status: (row) => row.status,
    Progress: (row) => `${row.answered} / ${overview.slots}`,
    Vigilance: (row) => percent(row.vigilance),
    "False alarms": (row) => percent(row.false_alarm_rate),
    "Last answer": (row) => time(row.last_answer_at),
    Code: (row) => row.code ?? UNDEFINED,
  });
  fillTable("clips", clips, {
    Clip: (row) => row.clip_id,
    Trials: (row) => row.n_trials,
    Score: (row) => decimal(row.score),
    Corrected: (row) => decimal(row.corrected_score),
    "False alarms": (row) => percent(row.false_alarm_rate),
  });
  $("updated").textContent = new Date().toLocaleTimeString();
  show("overview");
}

async function watch(token) {
  const api = new Api(token, (offline) => ($("offline").hidden = !offline));
  show("scoring");
  try {
    for (;;) {
      render(await api.get("overview"));
      sessionStorage.setItem("token", token);
      await sleep(REFRESH_MS);
    }
  } catch (error) {
    $("refusal").textContent = error.message;
    show("login");
  }
}

$("token-form").onsubmit = (event) => {
  event.preventDefault();
  watch($("token").value.trim());
};

const token = location.hash.slice(1) || sessionStorage.getItem("token");
history.replaceState(null, "", location.pathname);
if (token) watch(token);
else show("login");
