// Shows the screen that the address names.
import { address, get, onLoggedOut } from "./api.js";
import { cameraScreen } from "./camera.js";
import { button } from "./controls.js";
import { el, fill, heading } from "./dom.js";
import { doorScreen } from "./door.js";
import { enrolScreen } from "./enrol.js";
import { historyScreen } from "./history.js";
import { logIn, logOut } from "./login.js";
import { showNotices } from "./notices.js";
import { peopleScreen } from "./people.js";
import { personScreen } from "./person.js";

// The screens by the first part of the address, #/section/id?query. Each takes {session, id, query, signal}
// and returns its content. signal aborts when the user leaves.
const screens = {
  "": doorScreen,
  add: enrolScreen,
  camera: cameraScreen,
  history: historyScreen,
  people: (context) => context.id ? personScreen(context) : peopleScreen(context),
};

const header = document.querySelector("header");
const main = document.querySelector("main");
const retryPause = 3000;
const scrollPositions = new Map();
let shownHash;
let leaving = new AbortController();

// Ends the work of the screen on show, and returns the signal that will end the next one's.
function leave() {
  if (!main.inert) scrollPositions.set(shownHash, scrollY);
  main.inert = true;
  for (const dialog of document.querySelectorAll("dialog:not(.login)")) dialog.close();
  leaving.abort();
  leaving = new AbortController();
  return leaving.signal;
}

function show(content) {
  header.hidden = false;
  fill(main, content).inert = false;
  shownHash = location.hash;
  const title = main.querySelector("h1");
  document.title = `${title.textContent} · facegate`;
  title.focus({ preventScroll: true });
  scrollTo(0, history.state?.visited ? scrollPositions.get(shownHash) ?? 0 : 0);
  history.replaceState({ visited: true }, "");
}

async function route() {
  const signal = leave();
  const [path, query] = location.hash.slice(2).split("?");
  const [section, id] = path.split("/");
  for (const link of header.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
  try {
    const session = await get(address("session"), signal);
    const screen = Object.hasOwn(screens, section) ? screens[section] : doorScreen;
    const context = { session, id: id && decodeURIComponent(id), query: new URLSearchParams(query), signal };
    const content = await screen(context);
    if (!signal.aborted) show(content);
  } catch (error) {
    if (signal.aborted) return;
    show(el("div.card.narrow", {},
      heading("This cannot be shown"), el("p", {}, error.message), button("", "Try again", route)));
    if (error.code === "no_answer") setTimeout(() => signal.aborted || route(), retryPause);
  }
}

history.scrollRestoration = "manual";
header.append(button(".quiet", "Log out", logOut));
onLoggedOut(logIn);
addEventListener("hashchange", route);
showNotices(document.querySelector("#notices"));
route();
