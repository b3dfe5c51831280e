// What every screen shares. The server renders whole pages; refresh() swaps in what has changed.
//
//   data-live     an element, with an id, that refresh() keeps up to date
//   data-stage    on <main>: when this changes, the page is loaded anew
//   data-poll     on <main>: milliseconds until the next refresh
//   data-query    a form whose fields are the page's address
//   data-private  its field that goes in a header instead, as browsers and proxies keep addresses
//   data-implicit its radio button that is left out of the address, as the server implies it
//   data-adds     its list that is emptied once its choice is sent
//   data-swap     a link that is followed without loading the page anew
//   data-call     "METHOD URL" of a button or form; with data-body, -confirm, -then and -said
//   data-result   what is greyed while it lags behind a change
//   data-hotkey   the key that clicks or focuses the element
import { setReader } from "./reader.js";

export const $ = (selector) => document.querySelector(selector);
const main = $("main");
const privateField = $("[data-private]");
const served = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.outerHTML]));
let refreshes = 0, poll, toastTimer, queue = Promise.resolve();

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function say(message, failed = false) {
  const toast = Object.assign($("#toast"), { textContent: message, hidden: false });
  toast.className = failed ? "failed" : "";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => { toast.hidden = true; }, failed ? 15000 : 4000);
}

// Every error that it throws can be shown. `isRefusal` tells that asking again will not help.
export async function request(url, { json, ...options } = {}) {
  if (json !== undefined) {
    options.body = JSON.stringify(json);
    options.headers = { ...options.headers, "Content-Type": "application/json" };
  }
  const response = await fetch(url, options).catch(() => null);
  $("#offline").hidden = response?.status < 500;
  if (!response) throw new Error("The server does not answer. Check that it is running, and try again.");
  if (response.ok) return response;
  if (response.status === 401) location.reload();  // which leads to the login, and back here
  if (response.headers.has("Retry-After")) {
    await pause(1000 * response.headers.get("Retry-After"));
    return request(url, options);
  }
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? `The server answered ${response.status}.`), { isRefusal: response.status < 500 });
}

export async function call(method, url, json) {
  const response = await request(url, { method, json });
  return response.status === 204 ? null : response.json();
}

export const storedName = (path) => path.split("/").map((part) => part.replace(/[\\:*?"<>|]|[. ]$/g, "_")).join("/");

// The name may be a patient's, so it stays out of the address.
export function upload(url, path, file) {
  const name = storedName(path);
  const headers = { "Content-Type": "application/octet-stream", "X-Query": new URLSearchParams({ name }) };
  return request(url, { method: "POST", headers, body: file });
}

// Leaving the page would drop the files that are not yet sent, so the browser asks first.
export async function staying(work) {
  const object = (event) => event.preventDefault();
  addEventListener("beforeunload", object);
  try {
    return await work();
  } finally {
    removeEventListener("beforeunload", object);
  }
}

// What the user opened or closed stays so, wherever the ranking moves it.
const unfolded = new Map();
function nameOf(details) {
  if (!details) return "";
  const title = details.querySelector(":scope > summary h3") ?? details.querySelector("summary");
  return details.id || `${nameOf(details.parentElement.closest("details"))}/${title.textContent}`;
}
on("click", "summary", ({ parentElement: details }) => unfolded.set(nameOf(details), !details.open));

function swap(part) {
  const old = document.getElementById(part.id);
  if (!old || served.get(part.id) === part.outerHTML) return;
  served.set(part.id, part.outerHTML);
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  const typing = focused?.type === "text" && [focused.value, focused.selectionStart, focused.selectionEnd];
  for (const details of part.querySelectorAll("details")) details.open = unfolded.get(nameOf(details)) ?? details.open;
  old.replaceWith(part);
  const again = focused?.id && document.getElementById(focused.id);
  if (!again) return;
  again.focus({ preventScroll: true });
  if (!typing) return;
  again.value = typing[0];
  again.setSelectionRange(typing[1], typing[2]);
}

export async function refresh(address) {
  const unlisted = privateField?.value ? { [privateField.name]: privateField.value } : {};
  history.replaceState(unlisted, "", address);
  const turn = ++refreshes;
  clearTimeout(poll);
  try {
    const headers = { "X-Live": "1", "X-Query": new URLSearchParams(unlisted) };
    // While the server is away, the page says so and keeps asking.
    const response = await request(location.href, { headers }).catch((error) => {
      if (error.isRefusal) throw error;
    });
    if (!response) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (turn !== refreshes) return;
    const fresh = page.querySelector("main").dataset;
    if (fresh.stage !== main.dataset.stage) return location.reload();
    main.dataset.poll = fresh.poll;
    document.title = page.title;
    page.querySelectorAll("[data-live]").forEach(swap);
    main.classList.remove("stale");
    document.dispatchEvent(new Event("refreshed"));
  } finally {
    if (turn === refreshes) schedule();
  }
}

function schedule() {
  const wait = main.dataset.poll || (!$("#offline").hidden && 2000);
  if (wait) poll = setTimeout(() => act(refresh), wait);
}

// One action at a time, in order, so that quick keys and clicks never overtake each other.
export function act(action) {
  queue = queue.then(() => action()).catch((error) => say(error.message, true));
  return queue;
}

// After a refusal too, the page must show what the server holds.
export function change(method, url, body) {
  main.classList.add("stale");
  return act(() => call(method, url, body).finally(() => {
    served.delete(document.querySelector("form[data-live][data-api]")?.id);
    return refresh();
  }));
}

export function on(type, selector, handler) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handler(element, event);
  });
}

export function onDrop(handler) {
  const dragging = (over) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", over);
    if (event.type === "drop") handler(event.dataTransfer);
  };
  document.addEventListener("dragover", dragging(true));
  document.addEventListener("dragleave", dragging(false));
  document.addEventListener("drop", dragging(false));
}

function run(element, body) {
  const { call: route, confirm: question, then, said } = element.dataset;
  if (question && !confirm(question)) return;
  act(async () => {
    await call(...route.split(" "), body);
    if (said) say(said);
    if (then) {
      clearTimeout(poll);
      location.assign(then);
    } else await refresh();
  });
}

function ask(form) {
  const unsaid = [privateField, ...form.querySelectorAll("[data-implicit]:checked")].map((field) => field?.name);
  const fields = [...new FormData(form)].filter(([name, value]) => value && !unsaid.includes(name));
  for (const list of form.querySelectorAll("[data-adds]")) list.value = "";
  $("#toast").hidden = true;
  return refresh(`?${new URLSearchParams(fields)}`).catch((error) => say(error.message, true));
}

on("click", "button[data-call]", (button) => run(button, JSON.parse(button.dataset.body ?? "null") ?? undefined));
on("submit", "form", (form, event) => {
  event.preventDefault();
  form.querySelectorAll("[list=diagnoses]").forEach(complete);  // Firefox may not have told of the change
  if (form.dataset.call) run(form, Object.fromEntries(new FormData(form)));
  if ("query" in form.dataset) document.activeElement.blur();
});
on("click", "a[data-swap]", (link, event) => {
  if (event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  act(() => refresh(link.href));
});
let typingTimer;
on("input", "input, select, textarea", (field) => {
  if (!(field.form && "query" in field.form.dataset)) return;
  const { form } = field;
  clearTimeout(typingTimer);
  main.classList.add("stale");
  refreshes++;  // an answer that is on its way would undo this click
  typingTimer = setTimeout(() => ask(form), { text: 300, textarea: 300, search: 120 }[field.type] ?? 0);
});
on("change", "#reader", (field) => {
  setReader(field.value);
  act(refresh);
});

// A whole name or abbreviation is enough, and so are a few letters that start a word of one diagnosis only.
function complete(field) {
  const typed = field.value.trim().toLowerCase(), options = [...field.list.options];
  const namesOf = (option) => [option.value, ...option.text.split(" · ")].map((name) => name.toLowerCase());
  const named = options.filter((option) => namesOf(option).includes(typed));
  const fitting = named.length ? named : options.filter((option) => namesOf(option).some((name) => ` ${name}`.includes(` ${typed}`)));
  if (typed && fitting.length === 1) field.value = fitting[0].value;
}
on("change", "[list=diagnoses]", complete);

export const isTyping = (event) => event.target.matches("select, textarea, input:not([type=radio], [type=checkbox], [type=range])");
export const isPlainKey = (event) => !(event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || isTyping(event));

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && isTyping(event)) {
    event.preventDefault();
    event.target.blur();
    $(".viewer")?.focus({ preventScroll: true });
  }
  // A key that is held down must not acknowledge or confirm one item after another.
  if (!isPlainKey(event) || event.repeat || (event.key === "Enter" && event.target.matches("a:not(.row), button, summary"))) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const target = [...document.querySelectorAll("[data-hotkey]")].findLast((each) => each.dataset.hotkey === key);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input, textarea")) target.focus();
  else target.click();
});

// The Back button must not bring up a page as it was, least of all one that is now blinded.
addEventListener("pageshow", (event) => event.persisted && location.reload());
if (privateField && history.state?.[privateField.name]) {
  privateField.value = history.state[privateField.name];
  act(refresh);
} else schedule();
