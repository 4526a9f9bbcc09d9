// The first screen: the live view beside the latest visits.
import { address, call } from "./api.js";
import { ask, button, paragraphs, toast } from "./controls.js";
import { card, el, heading, link } from "./dom.js";
import { liveView } from "./live.js";
import { visitList } from "./visits.js";

const latest = 10;

async function openDoor() {
  if (!await ask("Open the door?", paragraphs(["It opens for whoever is there now."]), "Open it")) return;
  const options = { timeout: 6000, again: false };
  const { time } = await call("GET", address("session"), undefined, options);
  // By the door's own clock, so that a request that is held up on its way opens nothing later.
  await call("POST", address("lock", "open"), { expires: new Date(Date.parse(time) + 5000) }, options);
  toast("The lock is open.");
}

export function doorScreen({ session, signal }) {
  const visits = visitList({ limit: latest }, { session, signal, interval: 1500 });
  const live = liveView(session, signal, { findVisit: visits.find });
  const setUp = () => (location.hash = `#/camera/${encodeURIComponent(live.camera())}`);
  return [
    el("div.row.spread", {}, heading("Door"),
      session.lock && session.administrator && button(".primary", "Open the door", openDoor),
      session.people === 0 && session.editable && el("a.button.primary", { href: "#/add" }, "Add the first person")),
    el("div.columns", {},
      card("Live", live.element, session.administrator && button(".quiet", "Set up the camera", setUp)),
      card("Latest visits", visits.element, session.history && link("#/history", "All visits"))),
  ];
}
