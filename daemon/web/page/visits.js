// A list of visits that keeps itself up to date, with what can be done about each.
import { address, follow, withQuery } from "./api.js";
import { button } from "./controls.js";
import { el, fill, keyedList, link, portrait, problemNote, say } from "./dom.js";
import { reportNotMe, undoReport } from "./report.js";
import { dayName, timeName, verdict } from "./words.js";

const timeout = 30_000; // a filter may have to read the whole log

// filter holds the parameters of GET /api/visits. onPage gets each new answer.
export function visitList(filter, { session, signal, interval, onPage }) {
  if (!session.history) {
    return { element: el("p.note", {}, "Visits are not recorded, as the audit log is off in the door's settings.") };
  }
  const list = el("ul.visits");
  const status = el("p.soft", { role: "status" }, "Looking for visits…");
  const problem = problemNote();
  const context = { session, refresh: async () => (await loaded)?.() };
  const show = keyedList(list, (item) => item.event ? row(item, context) : el("li.day", {}, dayName(item.day)));
  let visits = [];

  function draw(answer) {
    visits = answer.visits;
    show(withDays(visits));
    const filtered = filter.day || filter.door || filter.person || filter.outcome;
    say(status, visits.length ? "" : filtered ? "No visit matches." : "No visits are on record.");
    fill(problem);
    onPage?.(answer);
  }

  function fail(error) {
    fill(status);
    say(problem, `The visits cannot be shown. ${error.message}`);
  }

  const loaded = follow(withQuery(address("visits"), filter), { signal, interval, timeout, draw, fail });
  loaded.catch((error) => signal.aborted || fail(error));
  return {
    loaded,
    element: el("div", {}, problem, status, list),
    find: (id) => visits.find(({ event }) => event.visit === id),
  };
}

// Puts a heading before the first visit of each day. It has that visit's id only where a day recurs.
function withDays(visits) {
  const days = visits.map((visit) => visit.local_time.slice(0, 10));
  return visits.flatMap((visit, i) => days[i] === days[i - 1]
    ? [visit]
    : [{ day: days[i], again: days.indexOf(days[i]) < i && visit.event.id }, visit]);
}

function row(visit, context) {
  const { session } = context;
  const { event } = visit;
  const { tone, outcome, explanation } = verdict({ ...visit, ...event });
  return el("li.visit", {},
    portrait(visit.picture && address("visits", event.visit, "picture"), event.person?.name),
    el("div", {},
      who(visit),
      el("div.row", {},
        el(`span.badge.${tone}`, {}, outcome),
        el("time.soft", { dateTime: event.time }, timeName(visit.local_time)),
        el("span.soft", {}, session.publisher ? event.door : session.cameras.length > 1 && event.camera)),
      !visit.person?.look_alike && explanation && el("p", {}, explanation),
      nextStep(visit, context)));
}

const personLink = ({ id, name }) => el("a", { href: `#/people/${encodeURIComponent(id)}` }, el("bdi", {}, name));

function who({ event, person }) {
  if (person) return el("strong", {}, personLink(person));
  if (event.person?.name) return el("strong", {}, el("bdi", {}, event.person.name));
  if (event.person) return el("em", {}, "Somebody whose name was erased");
  return el("em", {}, event.type === "spoof" ? "Not a live face" : "Somebody unknown");
}

const advice = (question, ...answer) => el("details", {}, el("summary", {}, question), el("p.soft", {}, answer));

// Offers only what the door says can work, and otherwise says what to do.
function nextStep(visit, { session, refresh }) {
  const { event, person } = visit;
  const add = visit.can_enrol && link(withQuery("#/add", { visit: event.visit }), "Add this person");
  const cause = visit.picture ? "This picture is not clear enough to learn from." : "The picture is no longer kept.";
  if (visit.enrolled_as) return el("p", {}, "Since added as ", personLink(visit.enrolled_as), ".");
  if (visit.disputed) {
    return [
      el("p", {}, el("span.badge.bad", {}, "Reported as wrong")),
      session.administrator &&
        el("div.row", {}, button(".quiet", "Undo the report", () => undoReport(visit).finally(refresh)), add),
    ];
  }
  if (person?.look_alike) {
    return el("p", {}, "This face was reported with “That is not me”. To let them in, add them under their own name.");
  }
  if (event.person && !person) return event.person.name && el("p.soft", {}, "No longer enrolled.");
  if (!session.administrator || session.publisher) return null; // a visit's picture stays at its door
  if (visit.can_report) return button(".quiet", "That is not me", () => reportNotMe(visit, refresh));
  if (add) return add;
  if (session.read_only || event.type === "spoof") return null;
  return person
    ? advice("Wrong person?", cause, " Look through the photos of ", personLink(person),
      ", and erase any that show somebody else. If it happens again, report the new visit.")
    : advice("Know this person?", cause, " Use ", el("a", { href: "#/add" }, "Add person"),
      " with a photo of them, or while they stand at the door.");
}
