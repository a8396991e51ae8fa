// Live updates, passkeys and local times. Every other part of the console works without this.

const PULSE_MS = { visible: 1500, hidden: 15000 };
// A button that has only just appeared was not what a finger was aiming for.
const ARRIVAL_MS = 700;
const inbox = document.getElementById("inbox");
const title = document.title;
let fetchedFor;

function localise(root) {
  const style = { day: "numeric", month: "short", hour: "numeric", minute: "2-digit" };
  for (const time of root.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    time.textContent = date.toLocaleString([], { ...style, year });
  }
}

function announce(text) {
  const status = document.getElementById("status");
  if (status.textContent !== text) status.textContent = text;
}

function note(parent, name, text) {
  const element = parent.querySelector(`:scope > .${name}`) ?? parent.appendChild(document.createElement("p"));
  element.className = name;
  element.textContent = text;
  return element;
}

async function pageOf(response) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.ok) return page;
  throw new Error(page.querySelector("[role=alert]")?.textContent ?? "The host refused that.");
}

// The inbox only ever grows at its end, and a card that is over keeps its size, so nothing moves.

function settle(card, words) {
  card.classList.add("over");
  for (const button of card.querySelectorAll("button")) button.disabled = true;
  note(card, "stamp", words).role = "status";
}

async function follow({ cards, more }, background) {
  const shown = new Set();
  for (const card of inbox.querySelectorAll("[data-key]")) {
    const news = cards[card.dataset.key];
    shown.add(card.dataset.key);
    if (card.matches(".over, [aria-busy]")) continue;
    if (news === undefined) settle(card, "No longer waiting");
    else if (news !== card.dataset.news) note(card, "stamp", news);
  }
  const isNew = (key) => !shown.has(key);
  const isStale = Object.keys(cards).some(isNew) || more !== !!document.querySelector("#more a");
  // A page of large calls holds fewer than are listed, and is not worth fetching twice.
  const listing = JSON.stringify([cards, more]);
  if (!isStale || listing === fetchedFor) return;

  const page = await pageOf(await fetch(location.href, background));
  fetchedFor = listing;
  localise(page);
  for (const card of page.querySelectorAll("[data-key]")) {
    if (!isNew(card.dataset.key)) continue;
    inbox.querySelector(".empty")?.remove();
    card.inert = true;
    card.classList.add("arrived");
    inbox.append(card);
    setTimeout(() => card.removeAttribute("inert"), ARRIVAL_MS);
  }
  document.getElementById("more").replaceWith(page.getElementById("more"));
}

async function pulse() {
  const background = { headers: { "Lictor-Background": "yes" }, signal: AbortSignal.timeout(20000) };
  try {
    const response = await fetch(document.body.dataset.pulse + (inbox ? location.search : ""), background);
    if (response.status === 401) return announce("Your sign-in has ended. Reload to sign in again.");
    const now = await response.json();
    document.querySelectorAll("nav .badge").forEach((badge, place) => {
      badge.textContent = now.badges[place];
    });
    document.title = now.badges[0] ? `(${now.badges[0]}) ${title}` : title;
    if (inbox) await follow(now, background);
    announce("");
  } catch {
    announce("The host cannot be reached, so this page may be out of date.");
  }
  await new Promise((resume) => {
    setTimeout(resume, PULSE_MS[document.visibilityState]);
    document.onvisibilitychange = resume;
  });
  pulse();
}

// Passkeys. The host says what to sign; the form is then sent with the signature in it.

const bytes = (text) => Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
const base64url = (buffer) =>
  btoa(String.fromCharCode(...new Uint8Array(buffer))).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
const decoded = (keys) => keys.map((key) => ({ ...key, id: bytes(key.id) }));

async function challenge(form, fields) {
  const body = new URLSearchParams([...fields, ["challenge", "yes"]]);
  const response = await fetch(form.action, { method: "POST", body });
  const step = await (response.ok ? response.json() : pageOf(response));
  if (step.origin !== location.origin) throw new Error(`Passkeys work only at ${step.origin}. Open this page there.`);
  return step;
}

async function sign(options) {
  const { id, response } = await navigator.credentials.get({
    publicKey: { ...options, challenge: bytes(options.challenge), allowCredentials: decoded(options.allowCredentials) },
  });
  return JSON.stringify({
    id,
    authenticatorData: base64url(response.authenticatorData),
    clientDataJSON: base64url(response.clientDataJSON),
    signature: base64url(response.signature),
    clientExtensionResults: {},
  });
}

async function create(options) {
  const { response } = await navigator.credentials.create({
    publicKey: {
      ...options,
      rp: { ...options.rp, name: "Lictor" },
      user: { ...options.user, id: bytes(options.user.id) },
      challenge: bytes(options.challenge),
      excludeCredentials: decoded(options.excludeCredentials),
    },
  });
  return JSON.stringify({
    attestationObject: base64url(response.attestationObject),
    clientDataJSON: base64url(response.clientDataJSON),
    transports: response.getTransports?.() ?? [],
    clientExtensionResults: {},
  });
}

async function withPasskey(form, fields) {
  if (!window.PublicKeyCredential) throw new Error("This browser offers no passkeys at this address.");
  let step = await challenge(form, fields);
  if (step.get) fields.set("signature", await sign(step.get));
  if (form.dataset.passkey !== "add") return;
  if (step.get) step = await challenge(form, fields);
  fields.set("registration", await create(step.create.publicKey ?? step.create));
}

const FAULTS = {
  NotAllowedError: "The passkey was not used, so nothing was changed.",
  InvalidStateError: "That device already holds one of your passkeys.",
  TypeError: "The host cannot be reached. It is safe to try again.",
};

// In the inbox a decision is sent in place, which keeps what is typed in the other cards.
async function send(form, card) {
  const fields = new URLSearchParams(new FormData(form));
  if ("passkey" in form.dataset) await withPasskey(form, fields);
  const response = await fetch(form.action, { method: "POST", body: fields });
  const page = await pageOf(response);
  if (card.parentElement === inbox) {
    const state = page.querySelector("article .meta .pill")?.textContent ?? "Waiting for others";
    const isDone = fields.get("decision") === "deny" || state === "Approved";
    card.focus({ preventScroll: true });
    settle(card, isDone ? state : `Approved · ${state}`);
  } else if (response.redirected) {
    location.assign(response.url);
  } else {
    document.querySelector("main").replaceWith(page.querySelector("main"));
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!("passkey" in form.dataset || inbox?.contains(form))) return;
  event.preventDefault();
  const card = form.closest(".card, li");
  if (card.ariaBusy) return;
  card.ariaBusy = "true";
  card.querySelector(".fault")?.remove();
  try {
    await send(form, card);
  } catch (error) {
    note(card, "fault", FAULTS[error.name] ?? error.message).role = "alert";
  }
  card.ariaBusy = null;
});

localise(document);
if (document.body.dataset.pulse) pulse();
