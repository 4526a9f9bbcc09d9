// The first screen: the live view beside the recent visits.
import { address, get } from "./api.js";
import { button, card, el, fill, heading, poll, portrait, problemNote } from "./dom.js";
import { liveView } from "./live.js";
import { reportNotMe } from "./notme.js";
import { verdict, when } from "./words.js";

export function doorScreen({ session, signal }) {
  return [
    el("div.row.spread", {}, heading("Door"),
      session.people === 0 && !session.read_only && el("a.button.primary", { href: "#/add" }, "Add the first person")),
    el("div.columns", {},
      card("Live", liveView(session.cameras, signal).element),
      card("Recent visits", recentVisits(session, signal))),
  ];
}

function recentVisits(session, signal) {
  const list = el("ul");
  const empty = el("p.soft", { hidden: true }, "Nobody has come to the door yet.");
  const problem = problemNote();
  let rows = new Map();
  poll(signal, async () => {
    try {
      const { visits } = await get(address("visits"), signal);
      // Rows that have not changed stay in place, so that focus and a tap under way survive.
      const kept = rows;
      rows = new Map(visits.map((visit) => {
        const key = JSON.stringify(visit) + when(visit.event.time);
        return [key, kept.get(key) ?? row(visit, session)];
      }));
      for (const [key, element] of kept) if (!rows.has(key)) element.remove();
      [...rows.values()].forEach((element, i) => element.isConnected || list.insertBefore(element, list.children[i]));
      empty.hidden = visits.length > 0;
      fill(problem);
    } catch (error) {
      if (problem.textContent !== error.message) fill(problem, error.message);
    }
    return 1500;
  });
  return el("div", {}, problem, empty, list);
}

function row(visit, session) {
  const { event } = visit;
  const { tone, explanation } = verdict(event);
  const name = event.person?.name;
  const canEnrol = visit.picture && event.type === "unknown" && !session.read_only;
  return el("li.visit", {},
    portrait(visit.picture && address("visits", event.visit, "picture"), name),
    el("div", {},
      name ? el("strong", {}, el("bdi", {}, name))
        : el("em", {}, event.type === "spoof" ? "Not a live face" : "Somebody unknown"),
      el("div.row", {},
        el(`span.badge.${tone}`, {}, event.granted ? "Let in" : "Refused"),
        el("time.soft", { dateTime: event.time }, when(event.time)),
        session.cameras.length > 1 && el("span.soft", {}, event.camera)),
      explanation && el("p", {}, explanation),
      el("div.row", {},
        canEnrol &&
          el("a.button.quiet", { href: `#/add?${new URLSearchParams({ visit: event.visit })}` }, "Add this person"),
        name && (visit.disputed
          ? el("span.badge.bad", {}, "Reported as wrong")
          : button(".quiet", "That is not me", () => reportNotMe(visit, session))))));
}
