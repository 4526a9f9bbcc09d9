// The list of everybody enrolled.
import { address, follow, thumbnail } from "./api.js";
import { button } from "./controls.js";
import { el, heading, keyedList, link, portrait, problemNote, say } from "./dom.js";
import { count, verdict } from "./words.js";

const pageSize = 60;
const searchFrom = 7; // people

// Kept between showings, so that Back returns to the same list.
let searched = "";
let shown = pageSize;

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

export const byName = (a, b) => a.name.localeCompare(b.name, [], { numeric: true });

export const readOnlyNote = (session) => el("p.note", {}, !session.read_only
  ? "You are logged in as a viewer, who can change nothing."
  : session.publisher ? "The gallery cannot be used now, so nobody can be changed."
    : "This door gets its people from a fleet or a ready-made model, so they cannot be changed here.");

export function accessBadge({ photos, refusal, rules, look_alike }, session) {
  if (session.publisher && refusal === "wrong_door") return el("span.badge.warn", {}, "Has no door");
  if (look_alike && refusal) return el("span.badge.bad", {}, "Reported look-alike");
  if (refusal) return el("span.badge.warn", {}, verdict({ type: "known", reason: refusal }).label);
  if (photos.length === 0) return el("span.badge.warn", {}, "Cannot be recognised");
  return el("span.badge.good", {}, Object.keys(rules).length ? "Allowed now" : "Always allowed");
}

export async function peopleScreen({ session, query, signal }) {
  const group = query.get("group");
  const belongs = ({ rules }) => !group || rules.groups?.some((name) => name.toLowerCase() === group.toLowerCase());
  let people;
  const search = el("input", {
    type: "search", ariaLabel: "Find a person", placeholder: "Find a person", value: searched,
    oninput() {
      searched = search.value;
      list(pageSize);
    },
  });
  const tiles = el("ul.people");
  const show = keyedList(tiles, (person) => tile(person, session));
  const total = el("p.soft", { role: "status" });
  const more = button("", "Show more", () => list(shown + pageSize));
  const problem = problemNote();

  function list(most) {
    shown = most;
    const words = plain(searched).split(/[\s,]+/);
    const found = people.filter((person) => words.every((word) => plain(person.name).includes(word)));
    show(found.slice(0, shown));
    const everybody = count(people.length, "person", "people");
    say(total, people.length === 0 && !group ? "Nobody is enrolled, so the door lets nobody in."
      : searched ? `${found.length} of ${everybody}` : everybody);
    search.hidden = people.length < searchFrom && !searched;
    more.hidden = found.length <= shown;
  }

  await follow(address("people"), {
    signal,
    interval: 10_000,
    draw(answer) {
      people = answer.people.filter(belongs).sort(byName);
      list(shown);
      say(problem);
    },
    fail: (error) => say(problem, error.message),
  });
  return [
    el("div.row.spread", {}, heading(group ? `People in ${group}` : "People"),
      session.publisher && session.editable && el("div.row", {},
        link("#/import", "Import"), el("a.button.primary", { href: "#/add" }, "Add person"))),
    session.read_only && readOnlyNote(session), problem, search, total, tiles, more,
  ];
}

function tile(person, session) {
  const [photo] = person.photos;
  return el("li", {}, el("a.card.person", { href: `#/people/${encodeURIComponent(person.id)}` },
    portrait(photo && !session.read_only && thumbnail(person, photo), person.name),
    el("div", {},
      el("strong", {}, el("bdi", {}, person.name)),
      el("div.row", {}, accessBadge(person, session), el("span.soft", {}, count(person.photos.length, "photo"))),
      el("span.soft", {}, person.rules.groups?.join(", ")))));
}
