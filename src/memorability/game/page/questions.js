// The researcher's questions. The form is checked here, since a browser's own errors ignore our wording.

import { $, element } from "./dom.js";
import { say, submission } from "./screens.js";
import { recall, remember } from "./store.js";

const form = $("questions").querySelector("form");
// Enter in a box would send the whole form.
form.onkeydown = (event) => !(event.key === "Enter" && event.target.matches("input"));

function fieldset({ id, text, choices, scale, ends, multiple, required }, draft) {
  const note = required ? [] : [" ", element("span", { className: "quiet" }, say("optional"))];
  const set = element("fieldset", { className: "question" }, element("legend", {}, text, ...note));
  set.append(element("p", { hidden: true }, say(multiple ? "choose_one" : "answer_this")));
  set.lastChild.setAttribute("role", "alert");
  const points = scale && Array.from({ length: scale[1] - scale[0] + 1 }, (_, at) => `${scale[0] + at}`);
  const options = (points ?? choices).map((value) => {
    const type = multiple ? "checkbox" : "radio";
    const input = element("input", { type, name: `q.${id}`, value, checked: draft.includes(value) });
    return element("label", {}, input, element(scale ? "bdi" : "span", {}, value));
  });
  if (options.length) {
    set.append(element("div", { className: scale ? "scale" : "choices" }, ...options));
  } else {
    const maxLength = Number($("asked").dataset.longest);
    const box = element("input", { name: `q.${id}`, value: draft[0] ?? "", maxLength, autocomplete: "off" });
    box.setAttribute("aria-label", text);
    set.append(box);
  }
  // A long scale wraps, so each end names its number.
  const named = ends?.map((end, at) => element("span", {}, element("bdi", {}, `${scale[at]}`), `: ${end}`));
  if (named) set.append(element("p", { className: "ends quiet" }, ...named));
  return set;
}

/** A list of texts for each question's id. What is filled in outlasts a reload. */
export async function ask({ questions }) {
  const draft = new Map(Object.entries(recall().draft ?? {}));
  const sets = questions.map((one) => fieldset(one, draft.get(one.id) ?? []));
  $("asked").replaceChildren(...sets);
  const given = ({ id }) => new FormData(form).getAll(`q.${id}`).map((text) => text.trim()).filter(Boolean);
  const replies = () => Object.fromEntries(questions.map((one) => [one.id, given(one)]));
  form.oninput = ({ target }) => {
    target.closest("fieldset").querySelector("[role=alert]").hidden = true;
    remember({ draft: replies() });
  };
  for (;;) {
    await submission("questions");
    const open = sets.filter((_, at) => questions[at].required && !given(questions[at]).length);
    if (!open.length) return replies();
    for (const set of open) set.querySelector("[role=alert]").hidden = false;
    open[0].elements[0].focus();
    open[0].scrollIntoView({ block: "center" });
  }
}
