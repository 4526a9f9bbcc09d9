// Logs in, and shows the screen that the address names.
import { address, call, get } from "./api.js";
import { button, el, field, fill, form, heading, toast } from "./dom.js";
import { doorScreen } from "./door.js";
import { enrolScreen } from "./enrol.js";
import { peopleScreen } from "./people.js";
import { personScreen } from "./person.js";

const main = document.querySelector("main");
const nav = document.querySelector("nav");
const logOut = document.querySelector("#log-out");
let leaving = new AbortController();

// Ends the work of the screen on show, and returns the signal that will end the next one's.
function leave() {
  leaving.abort();
  leaving = new AbortController();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  return leaving.signal;
}

function show(content, loggedIn) {
  nav.hidden = logOut.hidden = !loggedIn;
  fill(main, content);
  document.title = `${main.querySelector("h1").textContent} · facegate`;
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main.querySelector("h1")).focus();
}

async function route() {
  const signal = leave();
  const [path, query] = location.hash.slice(2).split("?");
  const [section, id] = path.split("/");
  const screen = { people: id ? personScreen : peopleScreen, add: enrolScreen }[section] ?? doorScreen;
  for (const link of nav.children) link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
  try {
    const session = await get(address("session"), signal);
    const content = await screen({ session, id, query: new URLSearchParams(query), signal });
    if (!signal.aborted) show(content, true);
  } catch (error) {
    if (signal.aborted) return;
    show(el("div.card.narrow", {}, heading("That did not work"), el("p", {}, error.message),
      button("", "Try again", route)), !nav.hidden);
  }
}

function loginScreen() {
  const password = el("input", { type: "password", name: "password",
    autocomplete: "current-password", required: true, autofocus: true });
  return form(".card.login", "Log in", async () => {
    await call("POST", "login", { password: password.value });
    await route();
  }, heading("Log in"), field("Password", password, "Forgotten? Run “sudo facegate password” on the door's computer."));
}

const firstRunScreen = () => form(".card.login", "I have set it", route,
  heading("Choose a password"),
  el("p", {}, "This door has no password yet, so nobody can log in. Set one in a terminal on the door's computer:"),
  el("code", {}, "sudo facegate password"),
  el("p.soft", {}, "If you started facegate by hand, use the command that it printed instead."));

addEventListener("loggedout", ({ detail }) => {
  leave();
  show(detail.code === "no_password" ? firstRunScreen() : loginScreen(), false);
});
addEventListener("hashchange", route);
logOut.onclick = () => call("DELETE", address("session")).then(route, (error) => toast(error.message));
route();
