// A publisher's first screen: the state of each door, beside the latest visits at all of them.
import { address, call, follow, withQuery } from "./api.js";
import { ask, button, paragraphs, toast } from "./controls.js";
import { card, el, fill, heading, keyedList, link, problemNote, say } from "./dom.js";
import { visitList } from "./visits.js";
import { count, list, sentence } from "./words.js";

// state of the list: [tone, label, explanation]
const lists = {
  current: ["good", "Up to date"],
  behind: ["warn", "Behind", "It has not confirmed the latest access list, and may go by an older one."],
  stale: ["bad", "List too old", "Its access list is too old, so it lets nobody in."],
  none: ["bad", "No list", "It has no access list, so it lets nobody in."],
  foreign: ["bad", "Another list", "Its access list is not from here: something else publishes with the same keys."],
};

const models = {
  fetching: "It is still fetching the newest faces.",
  other_release: "It runs another release, so it does not recognise newcomers. Upgrade it.",
};

function names(people) {
  const named = people.map(({ name }) => name).filter(Boolean);
  const removed = people.length - named.length;
  const shown = named.length > 10 ? [...named.slice(0, 8), `${named.length - 8} others`] : named;
  return list([...shown, removed && count(removed, "removed person", "removed people")].filter(Boolean));
}

export async function doorsScreen({ session, signal }) {
  const doors = el("ul.lines");
  const summary = el("p", { role: "status" });
  const notes = el("div.stack");
  const problem = problemNote();
  const show = keyedList(doors, (door) => row(door, session, () => refresh()));

  function draw(fleet) {
    const { connected, fault, unpublished } = fleet;
    const online = fleet.doors.filter((door) => door.online).length;
    const withheld = Boolean(fault) || unpublished.length > 0;
    show(fleet.doors.map((door) => ({ ...door, connected, withheld })).sort((a, b) => urgency(b) - urgency(a)));
    say(summary, !connected ? "The broker cannot be reached. This is what the doors last reported."
      : fleet.doors.length ? `${online} of ${count(fleet.doors.length, "door")} online.`
        : "No door has reported yet. Install the door key on each, and give it this broker.");
    fill(notes, [
      fault && `Nothing is being published. ${sentence(fault)}`,
      unpublished.length > 0 && `The doors have not been told yet of the loss of access of ${names(unpublished)}.`,
    ].map((text) => text && el("p.note.bad", {}, text)));
    say(problem);
  }

  const fail = (error) => say(problem, error.message);
  const refresh = await follow(address("doors"), { signal, interval: 1500, draw, fail });
  const visits = visitList({ limit: 10 }, { session, signal, interval: 3000 });
  return [
    heading("Doors"), problem, notes,
    el("div.columns", {},
      el("section.card", {}, summary, doors),
      card("Latest visits", visits.element, session.history && link("#/history", "All visits"))),
  ];
}

// A door that is only behind stays in place, or the list would jump with each change.
const urgency = (door) => Number(!door.online || Boolean(door.problem) || lists[door.list][0] === "bad");

function row(door, session, refresh) {
  const [tone, label, explanation] = lists[door.list === "current" && door.withheld ? "behind" : door.list];
  const notes = [explanation, models[door.model], door.old_key && "It does not have the newest key."];

  async function forget() {
    const effect = paragraphs(["Do this only for a door that is gone for good. It is not switched off: " +
      "you will just no longer be told whom it may let in."]);
    if (!await ask(`Forget the door ${door.door}?`, effect, "Forget it")) return;
    await call("DELETE", address("doors", door.door)).finally(refresh);
    toast(`The door ${door.door} is forgotten.`);
  }

  return el("li", {},
    el("div.row", {}, el("strong", {}, el("bdi", {}, door.door)),
      !door.connected ? el("span.badge.warn", {}, "Link unknown")
        : door.online ? el("span.badge.good", {}, "Online") : el("span.badge.bad", {}, "Offline"),
      el(`span.badge.${tone}`, {}, label),
      session.history && el("a.aside", {
        href: withQuery("#/history", { door: door.door }), ariaLabel: `Visits at ${door.door}`,
      }, "Visits")),
    door.honours?.length > 0 && el("p.note.bad", {}, `May still give their old access to ${names(door.honours)}.`),
    door.problem && el("p.note.warn", {}, `${door.online ? "It reports" : "It last reported"}: ${door.problem}`),
    notes.map((text) => text && el("p.soft", {}, text)),
    session.administrator && door.connected && !door.online &&
      el("div.row.links", {}, button(".quiet", "Forget this door", forget, { ariaLabel: `Forget ${door.door}` })));
}
