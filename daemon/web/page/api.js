// Talks to the API. Addresses are relative, so the page also works under a reverse proxy's prefix.
import { sentence } from "./words.js";

const writeTimeout = 20_000;
const slowestUpload = 20; // bytes a millisecond

export const address = (...segments) => ["api", ...segments.map(encodeURIComponent)].join("/");

// Appends the parameters that have a value.
export function withQuery(path, parameters) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return query.size ? `${path}?${query}` : path;
}

export const thumbnail = (person, file) => `${address("people", person.id, "photos", file)}?size=small`;

export const jpeg = (base64) =>
  new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], { type: "image/jpeg" });

let logIn;

// A call that finds the session ended waits for handler, and is then sent again, unless its option again is false.
export function onLoggedOut(handler) {
  logIn = handler;
}

// body is FormData or a value to send as JSON. A refusal throws, with the server's fields on the error.
export async function call(method, url, body, options = {}) {
  for (;;) {
    try {
      return await send(method, url, body, options);
    } catch (error) {
      if (error.status !== 401 || url === "login") throw error;
      await logIn(error.code);
      if (options.again === false) throw new Error("Your session had ended, so nothing was done. Try again.");
    }
  }
}

export const get = (url, signal, timeout = 10_000) => call("GET", url, undefined, { signal, timeout });

export async function upload(url, form) {
  await get(address("session")); // a browser that is still sending misses the refusal of an ended session
  const bytes = [...form.values()].reduce((sum, value) => sum + (value.size ?? 0), 0);
  return call("POST", url, form, { timeout: 6 * writeTimeout + bytes / slowestUpload });
}

export async function download(url) {
  await get(address("session")); // or the refusal of an ended session would be saved as the file
  Object.assign(document.createElement("a"), { href: url, download: "" }).click();
}

async function send(method, url, body, { signal, timeout = writeTimeout }) {
  signal?.throwIfAborted();
  const json = body !== undefined && !(body instanceof FormData);
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), timeout);
  signal?.addEventListener("abort", () => stop.abort(), { signal: stop.signal });
  let response, answer;
  try {
    response = await fetch(url, {
      method,
      signal: stop.signal,
      body: json ? JSON.stringify(body) : body,
      headers: json ? { "Content-Type": "application/json" } : {},
    });
    answer = response.status === 204 ? null : await response.json();
  } catch {
    signal?.throwIfAborted();
    throw Object.assign(new Error(method === "GET" || url === "login"
      ? "The door is not answering."
      : "The door did not answer, so this may or may not have been done. Check, and try again if it was not.",
    ), { code: "no_answer" });
  } finally {
    clearTimeout(timer);
    stop.abort();
  }
  if (response.ok) return answer;
  throw Object.assign(new Error(sentence(answer.error ?? "the door refused that")), answer,
    { status: response.status });
}

// Calls step again and again until signal aborts, but not while the page is hidden.
// step returns the milliseconds to wait.
export async function poll(signal, step) {
  while (!signal.aborted) {
    const wait = document.hidden ? 300 : await step();
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

// Calls draw with the answer at url now, and whenever it has changed. It resolves after the first
// answer, to a function that asks again at once. A later failure goes to fail.
export async function follow(url, { signal, interval, timeout, draw, fail }) {
  let newest = 0;
  let drawn;
  async function load() {
    const request = ++newest;
    const answer = await get(url, signal, timeout);
    const text = JSON.stringify(answer);
    if (request !== newest || text === drawn) return;
    drawn = text;
    draw(answer);
  }
  const refresh = () => load().catch((error) => {
    if (signal.aborted || error.code === "no_answer") return; // the notices tell of a lost connection
    drawn = undefined;
    fail(error);
  });
  await load();
  setTimeout(() => poll(signal, () => refresh().then(() => interval)), interval);
  return refresh;
}
