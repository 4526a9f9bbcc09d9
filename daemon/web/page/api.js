// Talks to the API. Addresses are relative, so the page also works under a reverse proxy's prefix.

export const address = (...segments) => ["api", ...segments.map(encodeURIComponent)].join("/");

// body is FormData or a value to send as JSON. A refusal throws, with the server's fields on the error.
export async function call(method, url, body, signal) {
  const json = body !== undefined && !(body instanceof FormData);
  let response;
  try {
    response = await fetch(url, {
      method,
      signal,
      body: json ? JSON.stringify(body) : body,
      headers: json ? { "Content-Type": "application/json" } : {},
    });
  } catch (error) {
    throw signal?.aborted ? error : new Error("The door cannot be reached. Check the connection.");
  }
  if (response.ok) return response.status === 204 ? null : response.json();

  const refusal = await response.json().catch(() => ({ error: `the door answered ${response.status}` }));
  const lines = [sentence(refusal.error), ...(refusal.skipped ?? []).map(({ file, reason }) => `${file}: ${reason}`)];
  const error = Object.assign(new Error(lines.join("\n")), refusal);
  if (response.status === 401 && url !== "login") dispatchEvent(new CustomEvent("loggedout", { detail: error }));
  throw error;
}

export const get = (url, signal) => call("GET", url, undefined, signal);

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

export const jpeg = (base64) =>
  new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], { type: "image/jpeg" });

export const thumbnail = (person, file) => `${address("people", person.id, "photos", file)}?size=small`;
