// What a page can do with no server behind it: the theme, the seat switch and the keys.
"use strict";

const root = document.documentElement;

function setUpTheme() {
  const remembered = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null; // A saved report may have no storage.
    }
  };
  const saved = remembered((storage) => storage.getItem("theme"));
  if (saved) root.dataset.theme = saved;
  document.getElementById("theme").addEventListener("click", () => {
    const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
    remembered((storage) => storage.setItem("theme", root.dataset.theme));
  });
}

const seatChoices = () => [...document.querySelectorAll("#seats input")];
const chosenSeat = () => seatChoices().find((choice) => choice.checked).value;

// A report holds every view. A served page holds one, and sets this to fetch another.
let loadView = async () => {};

function withSeat(address, seat) {
  const url = new URL(address);
  if (seat) url.searchParams.set("seat", seat);
  else url.searchParams.delete("seat");
  return url;
}

async function chooseSeat(key) {
  (seatChoices().find((choice) => choice.value === key) ?? seatChoices()[0]).checked = true;
  history.replaceState(null, "", withSeat(location.href, chosenSeat()));
  await loadView();
  for (const element of document.querySelectorAll("[data-view]")) element.hidden = element.dataset.view !== chosenSeat();
}

const rounds = () => [...document.querySelectorAll(".round")];
const offset = (round) => round.getBoundingClientRect().top - parseFloat(getComputedStyle(round).scrollMarginTop);
const layOutEveryRound = () => document.body.classList.add("laid-out");

async function keepingTheRound(change) {
  const current = rounds().findLast((round) => offset(round) <= 2);
  layOutEveryRound();
  await change();
  current?.scrollIntoView();
}

// A link to a round keeps the seat, and loads another page only if the round is not on this one.
async function followLink(event) {
  const link = event.target.closest("a[href^='?'], .dictionary a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  layOutEveryRound();
  if (link.closest(".dictionary") && chosenSeat()) await chooseSeat("");
  const isHere = !link.closest("#pages") && document.getElementById(link.hash.slice(1));
  location.assign(isHere ? link.hash : withSeat(link.href, chosenSeat()));
}

// The glosses come with the dictionary, and a live run's change as it learns more.
function setGlosses() {
  for (const old of document.querySelectorAll(".bubble .gloss")) old.remove();
  for (const gloss of document.querySelectorAll("template[data-gloss]")) {
    document.querySelector(`#${gloss.dataset.gloss} .bubble`)?.append(gloss.content.cloneNode(true));
  }
}

function setUpConversation() {
  // With many seats the toolbar has several rows, and a round that is jumped to must clear them all.
  const toolbar = document.querySelector(".toolbar");
  const clear = () => getComputedStyle(toolbar).position === "sticky" && root.style.setProperty("--toolbar", `${toolbar.offsetHeight + 6}px`);
  new ResizeObserver(clear).observe(toolbar);
  clear();
  setGlosses();
  chooseSeat(new URLSearchParams(location.search).get("seat"));
  if (location.hash) layOutEveryRound();
  document.getElementById("run").addEventListener("click", followLink);
  document.getElementById("seats").addEventListener("change", ({ target }) => keepingTheRound(() => chooseSeat(target.value)));
  for (const [id, name, when] of [["glosses", "no-glosses", false], ["only-messages", "only-messages", true]]) {
    document.getElementById(id).addEventListener("change", ({ target }) => {
      keepingTheRound(() => document.body.classList.toggle(name, target.checked === when));
    });
  }
}

function stepRound(forward) {
  const next = forward ? rounds().find((round) => offset(round) > 2) : rounds().findLast((round) => offset(round) < -2);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView();
}

const keys = {
  j: () => stepRound(true),
  k: () => stepRound(false),
  s: () => {
    const choices = seatChoices();
    choices[(choices.findIndex((choice) => choice.checked) + 1) % choices.length]?.click();
  },
  m: () => document.getElementById("only-messages")?.click(),
  g: () => document.getElementById("glosses")?.click(),
  o: () => {
    const all = [...document.querySelectorAll(".round details")];
    const open = all.some((details) => !details.open);
    for (const details of all) details.open = open;
  },
  "/": () => document.querySelector("[type=search]")?.focus(),
};

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
});

setUpTheme();
if (seatChoices().length) setUpConversation();
