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

const seatChoices = [...document.querySelectorAll("#seats input")];

function showChosenSeat(within = document) {
  const number = seatChoices.find((choice) => choice.checked).dataset.number;
  document.getElementById("conversation").classList.toggle("one-seat", number !== "all");
  for (const element of within.querySelectorAll("[data-seats]")) {
    element.hidden = !element.dataset.seats.split(" ").includes(number);
  }
  for (const details of within.querySelectorAll(".opens-for-seat")) details.open = number !== "all";
}

function withSeat(address, seat) {
  const url = new URL(address);
  if (seat) url.searchParams.set("seat", seat);
  else url.searchParams.delete("seat");
  return url;
}

function chooseSeat(choice) {
  choice.checked = true;
  showChosenSeat();
  history.replaceState(null, "", withSeat(location.href, choice.value));
}

const rounds = () => [...document.querySelectorAll(".round")];
const offset = (round) => round.getBoundingClientRect().top - parseFloat(getComputedStyle(round).scrollMarginTop);
const layOutEveryRound = () => document.getElementById("run").classList.add("laid-out");

function keepingTheRound(change) {
  const current = rounds().findLast((round) => offset(round) <= 2);
  layOutEveryRound();
  change();
  current?.scrollIntoView();
}

// A link to a round keeps the seat, and loads another page only if the round is not on this one.
function followLink(event) {
  if (event.target.closest(".dictionary a")) keepingTheRound(() => chooseSeat(seatChoices[0]));
  const link = event.target.closest("a[href^='?']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const isHere = !link.closest("#pages") && document.getElementById(link.hash.slice(1));
  location.assign(isHere ? link.hash : withSeat(link.href, seatChoices.find((choice) => choice.checked).value));
}

// The glosses come with the dictionary, and a live run's change as it learns more.
function setGlosses() {
  for (const old of document.querySelectorAll(".bubble .gloss")) old.remove();
  for (const gloss of document.querySelectorAll("template[data-gloss]")) {
    document.querySelector(`#${gloss.dataset.gloss} .bubble`)?.append(gloss.content.cloneNode(true));
  }
}

function setUpConversation() {
  setGlosses();
  document.getElementById("glosses").addEventListener("change", ({ target }) => {
    keepingTheRound(() => document.getElementById("conversation").classList.toggle("no-glosses", !target.checked));
  });
  const asked = new URLSearchParams(location.search).get("seat");
  chooseSeat(seatChoices.find((choice) => choice.value === asked) ?? seatChoices[0]);
  if (location.hash) layOutEveryRound();
  document.getElementById("run").addEventListener("click", followLink);
  document.getElementById("seats").addEventListener("change", ({ target }) => keepingTheRound(() => chooseSeat(target)));
  document.getElementById("only-messages").addEventListener("change", ({ target }) => {
    keepingTheRound(() => document.getElementById("conversation").classList.toggle("only-messages", target.checked));
  });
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
    const current = seatChoices.findIndex((choice) => choice.checked);
    seatChoices[(current + 1) % seatChoices.length]?.click();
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
if (seatChoices.length) setUpConversation();
