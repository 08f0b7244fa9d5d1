// The page of a person's seat: the history stays at its end, and a reload keeps what was being typed.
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

showTheEnd();
