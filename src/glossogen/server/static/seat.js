// The page of a person's seat: the history stays at its end, and what is typed is neither lost nor misdirected.
"use strict";

const feed = () => document.getElementById("feed");
let wasAtEnd = true;

function showTheEnd() {
  if (wasAtEnd) feed().scrollTop = feed().scrollHeight;
  document.title = main.querySelector("[data-title]").dataset.title;
}

document.addEventListener("patching", () => {
  wasAtEnd = feed().scrollTop + feed().clientHeight >= feed().scrollHeight - 40;
});
document.addEventListener("patched", showTheEnd);

const texts = () => main.querySelectorAll("textarea[id], input[id]:not([type])");
const drafts = JSON.parse(sessionStorage.getItem(location.pathname) ?? "{}");
for (const input of texts()) input.value = drafts[input.id] ?? input.value;
addEventListener("pagehide", () => {
  sessionStorage.setItem(location.pathname, JSON.stringify(Object.fromEntries([...texts()].map((each) => [each.id, each.value]))));
});

// What was begun in a free discussion must not go unasked to the next round's metered channel.
const begunIn = new Map();
const phaseOf = (form) => form.querySelector("[data-field=phase]").value;

document.addEventListener("input", ({ target: { form, value } }) => {
  if (!value) begunIn.delete(form.id);
  else if (!begunIn.has(form.id)) begunIn.set(form.id, phaseOf(form));
});
main.addEventListener("submit", (event) => {
  const form = event.target;
  const isStale = begunIn.has(form.id) && begunIn.get(form.id) !== phaseOf(form);
  begunIn.delete(form.id);
  if (!isStale) return;
  event.preventDefault();
  event.stopPropagation();
  tell(form, "The game has moved on since you began this. If you still mean it, send it again.");
});

showTheEnd();
