// Keeping a page true. The server draws it again, and only what differs is changed: focus and typing stay.
"use strict";

const main = document.getElementById("main");

// Throws the server's own words for a refusal.
async function ask(url, { headers, ...options } = {}) {
  const response = await fetch(url, { ...options, headers: { "X-Asked-By": "page", ...headers } }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(detail ?? response.statusText), { status: response.status });
}

const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

const isTicked = (control) => control.type === "checkbox" || control.type === "radio";
const stateOf = (control) => (isTicked(control) ? control.checked : control.value);

function defaultOf(control) {
  if (!control.options) return isTicked(control) ? control.defaultChecked : control.defaultValue;
  return ([...control.options].find((option) => option.defaultSelected) ?? control.options[0])?.value ?? "";
}

const isEdited = (control) => stateOf(control) !== defaultOf(control);

// These attributes, and the content of these elements, belong to the reader or to a script.
const KEPT = ["open", "aria-busy"];
const OWN = "output, [data-load]";

function patch(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches(OWN) || old.isEqualNode(fresh)) return;
  const isControl = old.matches("input, select, textarea");
  const typed = isControl && isEdited(old) ? stateOf(old) : null;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (KEPT.includes(name) || old.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  if (old.hasAttribute("data-grows")) addOrPatchChildren(old, fresh);
  else patchChildren(old, fresh);
  if (!isControl) return;
  const isOffered = !old.options || [...old.options].some((option) => option.value === typed);
  const wanted = typed !== null && isOffered ? typed : defaultOf(old);
  if (stateOf(old) !== wanted) old[isTicked(old) ? "checked" : "value"] = wanted;
}

const keyOf = (node) => `${node.nodeName} ${node.getAttribute?.("id") ?? node.classList?.[0] ?? ""}`;

// No node is ever moved, since that would take its focus.
function patchChildren(old, fresh) {
  let next = old.firstChild;
  const removeUpTo = (kept) => {
    while (next !== kept) [next] = [next.nextSibling, next.remove()];
  };
  for (const child of [...fresh.childNodes]) {
    let match = next;
    while (match && keyOf(match) !== keyOf(child)) match = child instanceof Element ? match.nextSibling : null;
    const passesOverAKeeper = match && !child.id && hasKeeperBefore(next, match, fresh);
    if (!match || passesOverAKeeper) {
      old.insertBefore(child.cloneNode(true), next);
      continue;
    }
    removeUpTo(match);
    patch(match, child);
    next = match.nextSibling;
  }
  removeUpTo(null);
}

function hasKeeperBefore(node, end, fresh) {
  for (; node !== end; node = node.nextSibling) {
    if (node.id && fresh.ownerDocument.getElementById(node.id)) return true;
  }
  return false;
}

// A list that grows is sent only its latest items.
function addOrPatchChildren(old, fresh) {
  for (const child of [...fresh.children]) {
    const match = document.getElementById(child.id);
    if (match) patch(match, child);
    else old.append(child);
  }
}

// A page may set its own. `whole` asks for all that it shows, and not only what may have changed.
const live = { address: (whole) => new URL(location), turn: Promise.resolve(), isLeaving: false };

// Requests that read or change the page take turns, so that an old answer never overwrites a new one.
function inTurn(work) {
  const done = live.turn.then(work);
  live.turn = done.catch(() => {});
  return done;
}

function refresh({ whole = false, ifChanged = false } = {}) {
  return inTurn(async () => {
    if (live.isLeaving) return;
    const [url, lost] = [live.address(whole), document.getElementById("lost-touch")];
    if (ifChanged) url.searchParams.set("known", lost.hidden ? main.dataset.version : "");
    try {
      const response = await ask(url);
      if (response.status !== 204) {
        const fresh = (await parsed(response)).getElementById("main");
        document.dispatchEvent(new Event("patching"));
        patch(main, fresh);
        document.dispatchEvent(new Event("patched"));
      }
      lost.hidden = true;
    } catch (error) {
      if (!main.dataset.pace) return;
      Object.assign(lost, { hidden: false, textContent: `This page may be out of date. ${error.message}` });
      for (const pill of main.querySelectorAll(".heading .pill, .pill:is(.in_progress, .paused, .killed)")) {
        Object.assign(pill, { className: "pill", textContent: "state unknown" });
      }
    }
  });
}

// `data-pace` is the milliseconds between looks, on a page that can change by itself.
async function keepLooking() {
  while (main.dataset.pace) {
    await new Promise((resolve) => setTimeout(resolve, main.dataset.pace));
    if (!document.hidden && main.dataset.pace) await refresh({ ifChanged: true });
  }
}

// Back may bring a page out of the browser's memory, as it was left.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  live.isLeaving = false;
  for (const busy of document.querySelectorAll("[aria-busy]")) busy.removeAttribute("aria-busy");
  refresh({ whole: true });
});

keepLooking();
