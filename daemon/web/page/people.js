// The list of everybody enrolled.
import { address, get, thumbnail } from "./api.js";
import { button, el, fill, heading, portrait } from "./dom.js";
import { count, verdict } from "./words.js";

const pageSize = 60;

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

export const readOnlyNote = () =>
  el("p.note", {}, "This door gets its people from a fleet or a ready-made model, so they cannot be changed here.");

export function accessBadge({ photos, refusal, rules }) {
  if (refusal) return el("span.badge.warn", {}, verdict({ type: "known", reason: refusal }).label);
  if (photos.length === 0) return el("span.badge.warn", {}, "Cannot be recognised");
  return el("span.badge.good", {}, Object.keys(rules).length ? "Allowed now" : "Always allowed");
}

export async function peopleScreen({ session, signal }) {
  const { people } = await get(address("people"), signal);
  people.sort((a, b) => a.name.localeCompare(b.name));
  const search = el("input", { type: "search", ariaLabel: "Find a person", placeholder: "Find a person",
    oninput: () => list(pageSize) });
  const tiles = el("ul.people");
  const total = el("p.soft", { role: "status" });
  const more = button("", "Show more", () => list(tiles.children.length + pageSize));

  function list(most) {
    const found = people.filter((person) => plain(person.name).includes(plain(search.value.trim())));
    fill(tiles, found.slice(0, most).map((person) => tile(person, session)));
    fill(total, people.length ? count(found.length, "person", "people")
      : !session.read_only && "Nobody is enrolled yet, so the door lets nobody in.");
    more.hidden = found.length <= most;
  }
  list(pageSize);

  return [
    heading("People"),
    session.read_only && readOnlyNote(),
    people.length > 6 && search, total, tiles, more,
  ];
}

function tile(person, session) {
  const [photo] = person.photos;
  return el("li", {}, el("a.card.person", { href: `#/people/${person.id}` },
    portrait(photo && !session.read_only && thumbnail(person, photo), person.name),
    el("div", {},
      el("strong", {}, el("bdi", {}, person.name)),
      el("div.row", {}, accessBadge(person), el("span.soft", {}, count(person.photos.length, "photo"))))));
}
