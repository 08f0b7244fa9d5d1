// What needs the server: actions, the form that starts a run, and following a live one.
"use strict";

async function send(method, url, body) {
  const response = await fetch(url, { method, body, headers: body ? { "Content-Type": "application/json" } : {} });
  if (response.ok) return response.status === 204 ? null : response.json();
  throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
}

async function fetchPage(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

async function whileDisabled(button, work, onError) {
  button.disabled = true;
  try {
    await work();
  } catch (error) {
    onError(error.message);
  } finally {
    button.disabled = false;
  }
}

// Buttons that make one request, and filters

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-send]");
  if (!button || (button.dataset.confirm && !confirm(button.dataset.confirm))) return;
  const act = async () => {
    const answer = await send(...button.dataset.send.split(" "), button.dataset.body);
    const failures = Object.entries(answer?.failures ?? {});
    if (failures.length) alert(failures.map(([name, why]) => `${name}: ${why}`).join("\n"));
    if (button.dataset.then) location.assign(button.dataset.then);
    else location.reload();
  };
  whileDisabled(button, act, alert);
});

for (const form of document.querySelectorAll("[data-submits-on-change]")) {
  const memory = `focus:${location.pathname}`;
  form.addEventListener("change", (event) => {
    sessionStorage.setItem(memory, event.target.name);
    form.requestSubmit();
  });
  form.addEventListener("formdata", ({ formData }) => {
    const filled = [...formData].filter(([, value]) => value);
    for (const name of new Set(formData.keys())) formData.delete(name);
    for (const [name, value] of filled) formData.append(name, value);
  });
  // The page has been loaded again, and the keyboard should be where it was.
  const changed = [...form.elements].find((control) => control.name === sessionStorage.getItem(memory));
  if (changed) {
    changed.focus({ preventScroll: true });
    sessionStorage.removeItem(memory);
  }
}

document.getElementById("annotations")?.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const tell = (text) => (form.querySelector("output").textContent = text);
  const save = async () => {
    await send("PUT", `${form.dataset.run}/labels`, JSON.stringify({ labels: form.labels.value.split("\n") }));
    await send("PUT", `${form.dataset.run}/note`, JSON.stringify({ content: form.note.value }));
    tell("Saved.");
  };
  whileDisabled(form.querySelector("button"), save, tell);
});

// Starting a run

function isChanged(input) {
  if (input.type === "checkbox") return input.checked !== input.defaultChecked;
  return input.options ? !input.selectedOptions[0].defaultSelected : input.value !== input.defaultValue;
}

// Knobs travel as the JSON text that was typed: a JavaScript number would round a long seed.
function knobAsJson(input) {
  const { knob, control } = input.dataset;
  if (control === "checkbox") return String(input.checked);
  if (!input.value && "optional" in input.dataset) return "null";
  if (control === "text") return JSON.stringify(input.value);
  if (control === "number") return /^-?\d+$/.test(input.value) ? String(BigInt(input.value)) : String(+input.value);
  try {
    JSON.parse(input.value);
  } catch {
    throw new Error(`${knob} must be written as JSON, such as [1, 2] or {"name": true}.`);
  }
  return input.value;
}

function runRequest(form) {
  const changed = [...form.querySelectorAll("[data-knob]")].filter(isChanged);
  const knobs = changed.map((input) => `${JSON.stringify(input.dataset.knob)}: ${knobAsJson(input)}`);
  const rest = JSON.stringify({
    scenario: form.dataset.scenario,
    preset: form.dataset.preset,
    provider: form.provider.value,
    model: form.model.value.trim() || null,
    max_cost: form.max_cost.value ? +form.max_cost.value : null,
    labels: [form.label.value.trim()].filter(Boolean),
    prices: [form.price.value.trim()].filter(Boolean),
  });
  return `{"knobs": {${knobs.join(", ")}}, ${rest.slice(1)}`;
}

function estimateInWords({ low, high, assumptions }) {
  if (!high.calls) return "Every check passed. It would call no model.";
  const cost = high.cost_usd === null ? "an unknown cost" : `$${low.cost_usd.toFixed(2)} to $${high.cost_usd.toFixed(2)}`;
  const calls = `${low.calls.toLocaleString()} to ${high.calls.toLocaleString()} model calls`;
  return [`Every check passed. Expect ${calls}, and ${cost}.`, ...assumptions].join("\n");
}

function setUpStart(form) {
  const tell = (text, tone) => Object.assign(form.querySelector("output"), { textContent: text, className: `outcome ${tone}` });
  form.addEventListener("input", ({ target }) => {
    target.closest(".knob")?.classList.toggle("changed", isChanged(target));
    form.model.placeholder = form.provider.value === "builtin" ? "reference" : "its name";
  });
  form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
  // Enter in a field must not spend money by itself.
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    event.preventDefault();
    form.requestSubmit(form.querySelector("[value=estimate]"));
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const act = async () => {
      const starting = event.submitter.value === "start";
      tell(starting ? "Starting…" : "Checking…", "in_progress");
      const answer = await send("POST", `${form.dataset.api}/runs${starting ? "" : "/estimate"}`, runRequest(form));
      if (starting) location.assign(answer.page);
      else tell(estimateInWords(answer), "won");
    };
    whileDisabled(event.submitter, act, (problem) => tell(problem, "lost"));
  });
}

// A run's page

async function loadLexicon() {
  const place = document.getElementById("lexicon");
  try {
    place.replaceChildren(...(await fetchPage(place.dataset.load)).body.children);
    setGlosses();
  } catch (error) {
    place.textContent = `It could not be loaded: ${error.message}.`;
  }
}

// The server draws the page again, and the parts that differ take the place of ours.
function follow(run) {
  const drawn = new Map([...run.querySelectorAll("[data-live]")].map((part) => [part.id, part.outerHTML]));
  let stale = false;
  let busy = false;
  let lexiconLoadedAt = performance.now();

  function take(fresh) {
    const html = fresh.outerHTML;
    if (drawn.get(fresh.id) === html) return;
    drawn.set(fresh.id, html);
    showChosenSeat(fresh);
    const old = document.getElementById(fresh.id);
    const details = fresh.querySelectorAll("details");
    old?.querySelectorAll("details").forEach((each, index) => details[index]?.toggleAttribute("open", each.open));
    if (old) old.replaceWith(fresh);
    else document.getElementById("rounds").append(fresh);
  }

  async function refresh() {
    stale = true;
    if (busy) return;
    busy = true;
    try {
      while (stale) {
        stale = false;
        const page = await fetchPage(run.dataset.source);
        const atEnd = scrollY > 0 && innerHeight + scrollY >= root.scrollHeight - 80;
        page.querySelectorAll("[data-live]").forEach(take);
        setGlosses();
        if (atEnd) scrollTo(0, root.scrollHeight);
        if (performance.now() - lexiconLoadedAt > 5000) {
          await loadLexicon();
          lexiconLoadedAt = performance.now();
        }
        await new Promise((resolve) => setTimeout(resolve, 400));
      }
    } finally {
      busy = false;
    }
  }

  const stream = new EventSource(run.dataset.stream);
  stream.addEventListener("message", refresh);
  stream.addEventListener("end", () => {
    stream.close();
    refresh();
    loadLexicon();
  });
}

if (document.querySelector("#start output")) setUpStart(document.getElementById("start"));
if (document.getElementById("lexicon")) loadLexicon();
if (document.querySelector("[data-stream]")) follow(document.getElementById("run"));
