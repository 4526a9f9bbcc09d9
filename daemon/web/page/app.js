// Shows the screen that the address names.
import { address, get, onLoggedOut } from "./api.js";
import { attendanceScreen } from "./attendance.js";
import { cameraScreen } from "./camera.js";
import { changesScreen } from "./changes.js";
import { button } from "./controls.js";
import { el, fill, heading } from "./dom.js";
import { doorScreen } from "./door.js";
import { doorsScreen } from "./doors.js";
import { enrolScreen } from "./enrol.js";
import { groupScreen } from "./group.js";
import { groupsScreen } from "./groups.js";
import { historyScreen } from "./history.js";
import { importScreen } from "./import.js";
import { logIn, logOut } from "./login.js";
import { moreScreen } from "./more.js";
import { showNotices } from "./notices.js";
import { operatorsScreen } from "./operators.js";
import { peopleScreen } from "./people.js";
import { personScreen } from "./person.js";

// The screens by the first part of the address, #/section/id?query. Each takes {session, id, query, signal}
// and returns its content. signal aborts when the user leaves.
const screens = {
  "": (context) => context.session.publisher ? doorsScreen(context) : doorScreen(context),
  add: enrolScreen,
  attendance: attendanceScreen,
  camera: (context) => canSetUp(context.session) ? cameraScreen(context) : screens[""](context),
  changes: changesScreen,
  groups: (context) => context.query.size ? groupScreen(context) : groupsScreen(context),
  history: historyScreen,
  import: importScreen,
  more: moreScreen,
  operators: operatorsScreen,
  people: (context) => context.id ? personScreen(context) : peopleScreen(context),
};

const canSetUp = (session) => session.administrator && !session.publisher;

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

// The page offers only what the operator may do, but it is the server that refuses the rest.
async function loadSession(signal) {
  const session = await get(address("session"), signal);
  session.administrator = session.operator.role === "administrator";
  session.editable = session.administrator && !session.read_only;
  const tab = (section) => header.querySelector(`nav a[href="#/${section}"]`);
  fill(tab("").querySelector("span"), session.publisher ? "Doors" : "Door");
  tab("groups").hidden = !session.publisher;
  tab("add").hidden = session.publisher || !session.administrator;
  document.body.classList.toggle("viewer", !session.administrator);
  return session;
}

async function route() {
  const signal = leave();
  const [path, query] = location.hash.slice(2).split("?");
  const [section, id] = path.split("/");
  for (const link of header.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
  try {
    const session = await loadSession(signal);
    const screen = screens[Object.hasOwn(screens, section) ? section : ""];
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
