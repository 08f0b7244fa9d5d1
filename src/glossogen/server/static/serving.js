// What the served pages do besides their forms: filters, presets, labels and notes, and following a run.
"use strict";

// Filters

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
  // After Back, the controls must say what this page's numbers are of, and not what was chosen next.
  addEventListener("pageshow", ({ persisted }) => persisted && form.reset());
  // The page has been loaded again, and the keyboard should be where it was.
  const changed = [...form.elements].find((control) => control.name === sessionStorage.getItem(memory));
  if (changed) {
    changed.focus({ preventScroll: true });
    sessionStorage.removeItem(memory);
  }
}

// The start form. Another preset changes the fields that were left alone, and a knob may change the seats.

function setUpStart(form) {
  const mayChangeSeats = ".knob :is([type=checkbox], [type=number])";
  live.address = () => {
    const [url, edited] = [new URL(location), [...form.querySelectorAll(mayChangeSeats)].filter(isEdited)];
    url.searchParams.set("changes", `{${edited.map((input) => `"${input.dataset.field.split(".")[1]}": ${asJson(input)}`)}}`);
    return url;
  };
  form.addEventListener("change", ({ target }) => target.matches(mayChangeSeats) && refresh());
  form.addEventListener("click", (event) => {
    const link = event.target.closest(".presets a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.replaceState(null, "", link.href);
    if (form.querySelector("output")) tell(form, "");
    refresh();
  });
}

// Labels and notes. A draft is kept with the ETag of the text that it began from.

function setUpAnnotations(form) {
  const fields = [form.labels, form.note];
  const keyOfDraft = (field) => `draft:${form.dataset.run}/${field.name}`;
  const draftOf = (field) => JSON.parse(sessionStorage.getItem(keyOfDraft(field)));
  const keep = (field, etag) => sessionStorage.setItem(keyOfDraft(field), JSON.stringify({ text: field.value, etag }));

  async function save(field) {
    const [url, text] = [`${form.dataset.run}/${field.name}`, field.value];
    const body = JSON.stringify(field === form.note ? { content: text } : { labels: text.split("\n") });
    const headers = { "Content-Type": "application/json", "If-Match": draftOf(field).etag };
    try {
      const etag = (await ask(url, { method: "PUT", body, headers })).headers.get("ETag");
      if (field.value !== text) return keep(field, etag);
      field.defaultValue = text;
      sessionStorage.removeItem(keyOfDraft(field));
    } catch (error) {
      if (error.status !== 409) throw error;
      keep(field, (await ask(url)).headers.get("ETag"));
      throw new Error(`${error.message}\nYours is not saved, and is still here. Save again to put it in that one's place.`);
    }
  }

  addEventListener("pageshow", () => {
    for (const field of fields) field.value = draftOf(field)?.text ?? field.defaultValue;
    tell(form, "");
  });
  form.addEventListener("input", ({ target }) => {
    if (isEdited(target)) keep(target, draftOf(target)?.etag ?? target.dataset.etag);
    else sessionStorage.removeItem(keyOfDraft(target));
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(form, event.submitter, async () => {
      await inTurn(async () => {
        for (const field of fields.filter(draftOf)) await save(field);
      });
      await refresh();
      tell(form, "Saved.", "won");
    });
  });
}

// A run's page

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-forks]");
  if (!button) return;
  event.preventDefault();
  try {
    const { total } = await (await ask(button.dataset.forks)).json();
    const forks = total === 1 ? "1 fork, which" : `${total} forks, which`;
    const warning = total ? ` It is the source of ${forks} could no longer be shown beside it.` : "";
    if (confirm(`Delete ${button.dataset.run} for good?${warning}`)) button.form.requestSubmit(button);
  } catch (error) {
    tell(button.form, error.message, "lost");
  }
});

// The page was drawn from only some events of its log. This request checks them all, so it names any damage.
async function loadDictionary() {
  const [place, damage] = [document.getElementById("lexicon"), document.getElementById("damage")];
  try {
    const fresh = (await parsed(await ask(place.dataset.load))).body;
    for (const gloss of place.querySelectorAll("template")) gloss.remove(); // A template's content is not patched.
    patchChildren(place, fresh);
    setGlosses();
    damage.hidden = true;
  } catch (error) {
    place.textContent = `It could not be loaded. ${error.message}`;
    if (error.status === 400) Object.assign(damage, { hidden: false, textContent: error.message });
  }
}

// A page that ends with the run's last round asks for every round since, however fast they come.
function followRun() {
  const numberOf = (round) => +round.id.slice(1);
  const isRunning = () => document.querySelector("#heading .pill:is(.in_progress, .stopping)");
  let [wasAtEnd, length, dictionaryReadAt] = [false, document.getElementById("run").dataset.events, performance.now()];

  live.address = (whole) => {
    const [url, all] = [new URL(location), rounds()];
    if (!all.length) return url;
    url.searchParams.set("from", numberOf(all[0]));
    if ("follows" in document.getElementById("rounds").dataset) url.searchParams.set("since", numberOf(whole ? all[0] : (all.at(-3) ?? all[0])));
    return url;
  };
  loadView = () => refresh({ whole: true });
  document.addEventListener("patching", () => {
    layOutEveryRound();
    wasAtEnd = scrollY > 0 && innerHeight + scrollY >= root.scrollHeight - 80;
  });
  document.addEventListener("patched", () => {
    const events = document.getElementById("run").dataset.events;
    setGlosses();
    if (wasAtEnd && isRunning()) scrollTo(0, root.scrollHeight);
    if (events === length || (isRunning() && performance.now() - dictionaryReadAt < 5000)) return;
    [length, dictionaryReadAt] = [events, performance.now()];
    loadDictionary();
  });
  loadDictionary();
}

if (document.getElementById("start")) setUpStart(document.getElementById("start"));
if (document.getElementById("annotations")) setUpAnnotations(document.getElementById("annotations"));
if (document.getElementById("run")) followRun();
