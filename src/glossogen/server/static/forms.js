// Forms that make one JSON request. `data-field` is a control's place in the body, with dots between keys.
"use strict";

// One record, with commas between its values. Any commas too many belong to the first.
function rowOf(line, input) {
  const [columns, numbers] = [input.dataset.columns, input.dataset.numbers].map((each) => JSON.parse(each));
  const parts = line.split(",");
  const values = [parts.splice(0, parts.length - columns.length + 1).join(","), ...parts].map((each) => each.trim());
  const row = columns.map((name, index) => [name, numbers.includes(name) && values[index] ? +values[index] : values[index]]);
  if (row.some(([, value]) => !value && value !== 0)) throw new Error(`“${line}” does not fit. ${input.placeholder}.`);
  return Object.fromEntries(row);
}

// Values travel as JSON text: a JavaScript number would round a long seed.
function asJson(input) {
  const { control, field } = input.dataset;
  const [text, list] = [input.value, (parts) => JSON.stringify(parts.map((each) => each.trim()).filter(Boolean))];
  if (control === "checkbox") return String(input.checked);
  if (control === "ticked") return list([...input.querySelectorAll(":checked")].map((box) => box.value));
  if (!text && "optional" in input.dataset) return "null";
  if (control === "text") return JSON.stringify(text);
  if (control === "name") return JSON.stringify(text.trim());
  if (control === "lines") return list(text.split("\n"));
  if (control === "words") return list(text.split(/[\s,]+/));
  if (control === "rows") return JSON.stringify(text.split("\n").filter((line) => line.trim()).map((line) => rowOf(line, input)));
  if (control === "number") return /^-?\d+$/.test(text) ? String(BigInt(text)) : String(+text);
  try {
    JSON.parse(text);
  } catch {
    throw new Error(`${field.split(".").at(-1)} must be written as JSON, such as [1, 2] or {"name": true}.`);
  }
  return text;
}

const isKnob = (input) => input.dataset.field?.startsWith("knobs.");

function bodyOf(form, button) {
  const body = {};
  for (const input of form.querySelectorAll("[data-field]")) {
    const isLeftOut = input.matches("button") ? input !== button : isKnob(input) && !isEdited(input);
    if (isLeftOut || input.matches(":disabled")) continue;
    const keys = input.dataset.field.split(".");
    keys.slice(0, -1).reduce((part, key) => (part[key] ??= {}), body)[keys.at(-1)] = asJson(input);
  }
  const written = (part) =>
    typeof part === "string" ? part : `{${Object.entries(part).map(([key, each]) => `${JSON.stringify(key)}: ${written(each)}`)}}`;
  return written(body);
}

function tell(form, text, tone = "") {
  const output = form.querySelector("output");
  Object.assign(output, { textContent: text, className: `outcome ${tone}` });
  if (text) output.scrollIntoView({ block: "nearest" });
}

// The latest press of each busy form: the words on its button, the texts that it sends, and a promise of its success.
const presses = new WeakMap();

// A repeat is dropped, so that a double click cannot pay for two runs or send a message twice. Any other press waits
// its turn, since the page may already show the result of the one before. If that one fails, its error stays.
function whileBusy(form, button, work, texts = []) {
  const [before, press] = [presses.get(form), { words: button?.textContent ?? "", texts }];
  if (before?.words === press.words || before?.texts.some(([input, text]) => text && input.value.startsWith(text))) return;
  presses.set(form, press);
  form.setAttribute("aria-busy", "true");
  press.succeeds = (async () => {
    try {
      if ((before && !(await before.succeeds)) || !form.isConnected || live.isLeaving) return false;
      await work();
      return true;
    } catch (error) {
      tell(form, error.message, "lost");
      return false;
    } finally {
      if (presses.get(form) === press) presses.delete(form);
      if (!presses.has(form) && !live.isLeaving) form.removeAttribute("aria-busy");
    }
  })();
}

function estimateInWords({ low, likely, high, assumptions }) {
  if (!high.calls) return "Every check passed. It would call no model.";
  const cost = high.cost_usd === null ? "an unknown cost" : `$${low.cost_usd.toFixed(2)} to $${high.cost_usd.toFixed(2)}`;
  const calls = `${low.calls.toLocaleString()} to ${high.calls.toLocaleString()} model calls`;
  const probably = likely?.cost_usd ? `, most likely $${likely.cost_usd.toFixed(2)}` : "";
  return [`Every check passed. Expect ${calls}, and ${cost}${probably}.`, ...assumptions].join("\n");
}

// The form is read at the press, and sent in its turn.
// `data-then` is an address to go on to, or `answer` for the page that the answer names.
function submit(form, button) {
  const { request, then, doing = "" } = { ...form.dataset, ...button?.dataset };
  const [method, url] = request.split(" ");
  const options = { method, body: bodyOf(form, button), headers: { "Content-Type": "application/json" } };
  const call = async () => {
    const response = await ask(url, options);
    live.isLeaving = Boolean(then);
    return response.status === 204 ? {} : response.json();
  };
  const typed = form.querySelectorAll("[data-field]:is(textarea, input:not([type]), [type=number], [required])");
  const sent = [...typed].filter(isEdited).map((input) => [input, input.value]);
  const send = async () => {
    tell(form, doing, "in_progress");
    const answer = await (method === "DELETE" ? inTurn(call) : call());
    if (then) return location.assign(then === "answer" ? answer.page : then);
    if (answer.high) return tell(form, estimateInWords(answer), "won");
    tell(form, Object.entries(answer.failures ?? {}).map(([name, why]) => `${name}: ${why}`).join("\n"), "lost");
    for (const [input, value] of sent) {
      if (input.value === value) input.value = defaultOf(input); // What has been typed since is the next message.
    }
    await refresh();
  };
  whileBusy(form, button, send, sent);
}

document.addEventListener("submit", (event) => {
  const [form, button] = [event.target, event.submitter];
  if (!form.dataset.request) return;
  event.preventDefault();
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) return;
  try {
    submit(form, button);
  } catch (error) {
    tell(form, error.message, "lost");
  }
});

function markChangedKnobs() {
  for (const input of document.querySelectorAll(".knob [data-field]")) {
    input.closest(".knob").classList.toggle("changed", isEdited(input));
  }
}

// What was said of a form is not true of the edited one, and its next press is not a repeat.
document.addEventListener("input", ({ target: { form } }) => {
  if (presses.has(form)) presses.get(form).words = null;
  else if (form?.querySelector("output")) tell(form, "");
  markChangedKnobs();
});
document.addEventListener("patched", markChangedKnobs);
document.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);

// Enter in a field must not spend money or give a verdict by itself.
document.addEventListener("keydown", (event) => {
  const form = event.target.closest("form[data-needs-a-click]");
  if (!form || event.key !== "Enter" || !event.target.matches("input")) return;
  event.preventDefault();
  form.querySelector("[data-on-enter]")?.click();
});

document.addEventListener("change", ({ target }) => {
  if (target.dataset.enables) document.getElementById(target.dataset.enables).disabled = !target.checked;
});

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.adds) return;
  const input = document.getElementById(target.dataset.adds);
  input.value = `${input.value} ${target.textContent}`.trim();
});
