// Everything that the server sends may have been written by a model. It only ever becomes a text node,
// through visible().

const $ = (selector) => document.querySelector(selector);
const HIDDEN = /[^\P{C}\n\t]|[\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
const REFRESH_MS = 2000;
// A button that has just appeared or moved does not take a click that was meant for what was there before.
const SETTLE_MS = 500;

let token = "";
let listening = new AbortController();

/** @param {string} text */
function visible(text) {
  return text.replace(HIDDEN, (c) => c.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`));
}

/** @param {string} kind such as "p.faint" @param {...(Node|string|false|undefined)} children */
function make(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.filter(Boolean).map((child) => (typeof child === "string" ? visible(child) : child)));
  return node;
}

/** Keeps the digits of every number, where the browser can. @param {string} text */
function parse(text) {
  return JSON.parse(text, (_key, value, context) => (typeof value === "number" && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value));
}

const pretty = (value) => JSON.stringify(value, null, 2);
const clock = (time) => new Date(time).toLocaleString();
const badge = (text, tone = text) => make(`span.badge.${tone}`, text);
const who = (call) => `${call.agent}${call.subject ? ` for ${JSON.stringify(call.subject)}` : ""}`;

/** @param {string} path @param {object} [body] @param {Record<string, string>} [headers] */
async function api(path, body, headers = {}) {
  const response = await fetch(`v1/${path}`, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: { ...headers, Authorization: `Bearer ${token}` },
  });
  const value = parse(await response.text());
  if (response.status === 401 || response.status === 403) signOut(value.error);
  if (!response.ok && !value.status) throw new Error(value.error);
  return value;
}

/** Makes a button whose failure is shown in its card. @param {string} kind @param {string} label @param {() => Promise<void>} act */
function button(kind, label, act) {
  const node = make(kind, label);
  node.addEventListener("click", async (event) => {
    event.preventDefault();
    const problem = node.closest(".card").querySelector(".problem");
    node.disabled = true;
    problem.textContent = "";
    try {
      await act();
    } catch (error) {
      problem.textContent = visible(error.message);
    }
    node.disabled = false;
    refresh();
  });
  return node;
}

/** Brings a section up to date, and leaves alone the cards that someone may be reading or typing in. */
function show(id, items, keyOf, cardOf) {
  const section = $(`#${id}`);
  const wanted = new Map(items.map((item) => [keyOf(item), item]));
  const cards = new Map([...section.children].map((card) => [card.dataset.key, card]));
  const tops = new Map([...cards.values()].map((card) => [card, card.offsetTop]));
  for (const [key, card] of cards) if (!wanted.has(key)) card.remove();
  let next = section.firstChild;
  for (const [key, item] of wanted) {
    if (cards.has(key)) {
      next = cards.get(key).nextSibling;
    } else {
      section.insertBefore(cardOf(item), next).dataset.key = key;
    }
  }
  for (const card of section.children) {
    const moved = tops.has(card) ? tops.get(card) !== card.offsetTop : cards.size > 0 && [...cards.keys()].some((key) => !wanted.has(key));
    for (const actions of moved ? card.querySelectorAll(".actions") : []) {
      actions.inert = true;
      setTimeout(() => (actions.inert = false), SETTLE_MS);
    }
  }
  const count = $(`#${id}-count`);
  if (count) count.textContent = items.length || "";
}

function approvalCard(call) {
  const reason = Object.assign(make("input"), { placeholder: "Reason (the model is told it if you reject)", ariaLabel: "Reason" });
  const decide = (decision) => () => api(`approvals/${call.id}`, { decision, reason: reason.value });
  return make("article.card",
    make("h2", call.tool), badge(`${call.risk} risk`, call.risk), call.trial && badge("trial"), call.parent && badge("from a paused script", "plain"),
    make("p.faint", `${who(call)} · asked ${clock(call.created)} · expires ${clock(call.expires)} · ${call.id}`),
    make("pre", call.text),
    make("div.actions", reason, button("button", "Reject", decide("reject")), button("button.primary", "Approve", decide("approve"))),
    make("p.problem"));
}

function changesCard(set) {
  const body = make("div");
  const card = make("details.card",
    make("summary", make("h2", Object.keys(set.mounts).join(", ")), badge(`${set.files} changed`, "plain"), badge(`run: ${set.status}`, set.status === "ok" ? "ok" : "bad"),
      set.state !== "pending" && badge("partly applied", "bad")),
    make("p.faint", `${Object.entries(set.mounts).map(([guest, host]) => `${guest} is ${host}`).join(", ")} · ${clock(set.created)} · ${set.id}`),
    body, make("p.problem"));
  card.addEventListener("toggle", async () => {
    if (!card.open || body.firstChild) return;
    try {
      const { diff, truncated } = await api(`changes/${set.id}`);
      const decide = (decision) => () => api(`changes/${set.id}`, { decision });
      const lines = make("pre");
      for (const run of diff.match(/(?:^\+.*\n?)+|(?:^-.*\n?)+|(?:^[^+-].*\n?|^\n)+/gm) ?? []) {
        lines.append(make(run[0] === "+" ? "span.added" : run[0] === "-" ? "span.removed" : "span", run));
      }
      body.replaceChildren(lines,
        make("div.actions", button("button", "Discard", decide("discard")),
          truncated ? `The diff is too long to show whole. Use: belljar changes show ${set.id}` : button("button.primary", "Apply", decide("apply"))));
    } catch (error) {
      card.querySelector(".problem").textContent = visible(error.message);
    }
  });
  card.open = $("#changes").children.length < 5;
  return card;
}

/** Every value is sent as text: the gate reads numbers and lists from it exactly. */
function field(name, schema, required) {
  const choices = schema.enum ?? (schema.type === "boolean" ? [true, false] : undefined);
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const long = name === "code" || schema.type === "object" || schema.type === "array";
  const input = choices
    ? make("select", ...["", ...choices].map((choice) => Object.assign(make("option", text(choice)), { value: text(choice) })))
    : Object.assign(make(long ? "textarea" : "input"), { placeholder: "default" in schema ? visible(text(schema.default)) : "" });
  input.name = name;
  if (schema.writeOnly && !choices && !long) input.type = "password";
  const hint = [schema.type ?? "any", required && "required", schema.description].filter(Boolean).join(" · ");
  return make("label", `${name} `, make("span.faint", hint), input);
}

function toolCard(tool) {
  const { properties, required = [] } = tool.parameters;
  const fields = make("form", ...Object.entries(properties).map(([name, schema]) => field(name, schema, required.includes(name))));
  fields.addEventListener("submit", (event) => event.preventDefault());
  const subject = Object.assign(make("input"), { placeholder: "Subject (optional)", ariaLabel: "Subject" });
  const result = make("pre");
  const run = async () => {
    const given = Object.fromEntries([...new FormData(fields)].filter(([, value]) => value !== ""));
    const header = subject.value ? { "Belljar-Subject": String.fromCharCode(...new TextEncoder().encode(subject.value)) } : {};
    for (let outcome = await api(`tools/${tool.name}/test`, given, header); ; outcome = await api(`calls/${outcome.id}?wait=20s`)) {
      result.textContent = visible(pretty(outcome));
      if (outcome.status !== "pending_approval" && outcome.status !== "running") return;
    }
  };
  return make("details.card",
    make("summary", make("h2", tool.name), badge(`${tool.risk} risk`, tool.risk), tool.approval_required && badge("needs approval", "plain"),
      tool.idempotent && badge("idempotent"), badge(tool.sandboxed ? "sandboxed" : "on the host", "plain"), tool.drift && badge("differs from the lock", "bad")),
    make("p", tool.description),
    make("details", make("summary.faint", "Schema"), make("pre", pretty(tool.parameters))),
    fields,
    make("div.actions", subject, button("button.primary", "Run a trial", run)),
    make("p.faint", "A trial passes the same gate, and really runs."), result, make("p.problem"));
}

function callCard(call) {
  const denials = call.denials ?? [];
  const outcome = make("pre");
  const card = make("details.card",
    make("summary", make("h2", call.tool ?? ""), badge(call.status, call.status === "ok" ? "ok" : "bad"), call.trial && badge("trial"),
      make("span.faint", `${who(call)} · ${clock(call.time)}${call.approver ? ` · decided by ${call.approver}` : ""}`),
      ...denials.map((d) => make("p.removed", `denied ${d.op} ${JSON.stringify(d.path)}${d.rule ? ` (${d.rule})` : ""}: ${d.reason}`))),
    make("pre", pretty(call.arguments ?? {})), outcome);
  card.addEventListener("toggle", async () => {
    if (card.open) outcome.textContent = visible(await api(`calls/${call.id}`).then(pretty, (error) => error.message));
  });
  return card;
}

const views = {
  approvals: async () => show("approvals", await api("approvals"), (call) => call.id, approvalCard),
  changes: async () => show("changes", (await api("changes")).filter((set) => set.state !== "applied"), (set) => set.id + set.state, changesCard),
  tools: async () => show("tools", await api("tools"), (tool) => JSON.stringify(tool), toolCard),
  calls: async () => show("calls", await api("calls"), (call) => call.id, callCard),
};
const currentView = () => (Object.hasOwn(views, location.hash.slice(1)) ? location.hash.slice(1) : "approvals");

let refreshing = false;
let again = false;

/** However fast events come, one refresh runs at a time, with a pause after it. */
async function refresh() {
  again = refreshing;
  if (refreshing || !token) return;
  refreshing = true;
  try {
    await Promise.all([...new Set(["approvals", "changes", currentView()])].map((name) => views[name]()));
    $("#connection").textContent = token && "live";
    document.title = `${$("#approvals-count").textContent.replace(/.+/, "($&) ")}belljar`;
  } catch {
    $("#connection").textContent = token && "not connected";
  }
  setTimeout(() => {
    refreshing = false;
    if (again) refresh();
  }, 200);
}

/** EventSource cannot send a token. Which event came does not matter. @param {AbortSignal} signal */
async function listen(signal) {
  while (!signal.aborted) {
    try {
      const reader = (await fetch("v1/events", { signal, headers: { Authorization: `Bearer ${token}` } })).body.getReader();
      while (!(await reader.read()).done) refresh();
    } catch {
      // The refresh that follows says so.
    }
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  }
}

function layOut() {
  $("#sign-in").hidden = Boolean(token);
  $("nav").hidden = $("#sign-out").hidden = !token;
  for (const name of Object.keys(views)) {
    $(`#${name}`).hidden = !token || name !== currentView();
    $(`nav a[href="#${name}"]`).ariaCurrent = name === currentView() ? "page" : null;
  }
  scrollTo(0, 0);
  refresh();
}

/** @param {string} given */
function signIn(given) {
  token = given.trim();
  sessionStorage.setItem("token", token);
  listening.abort();
  listening = new AbortController();
  if (token) listen(listening.signal);
  layOut();
}

/** @param {string} why */
function signOut(why) {
  for (const name of Object.keys(views)) $(`#${name}`).replaceChildren();
  $("#sign-in .problem").textContent = visible(why);
  $("#connection").textContent = "";
  signIn("");
}

/** A token in the address, as `belljar serve` prints it, is taken out of the history. */
function arrive() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given) history.replaceState(null, "", location.pathname);
  if (given || !token) signIn(given ?? sessionStorage.getItem("token") ?? "");
  else layOut();
}

$("#sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  signIn($("#token").value);
  $("#token").value = "";
});
$("#sign-out").addEventListener("click", () => signOut(""));
addEventListener("hashchange", arrive);
setInterval(refresh, REFRESH_MS);
arrive();
