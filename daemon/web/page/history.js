// Every visit in the audit log, a page at a time. The filters are in the address, so Back keeps them.
import { address, get, withQuery } from "./api.js";
import { el, field, fill, heading, link, select } from "./dom.js";
import { byName } from "./people.js";
import { visitList } from "./visits.js";

const pageSize = 50;
const outcomes = [
  ["", "Any"], ["granted", "Let in"], ["refused", "Refused"], ["undelivered", "Not delivered"],
  ["unknown", "Not recognised"], ["spoof", "Not a live face"],
];

export const doorChooser = (session, door, onchange) => select(
  [["", "Every door"], ...[...new Set([...session.doors, door])].filter(Boolean).map((each) => [each, each])],
  door, onchange);

export async function historyScreen({ session, query, signal }) {
  const filter = Object.fromEntries(["day", "door", "person", "outcome"].map((key) => [key, query.get(key) ?? ""]));
  const { people } = await get(address("people"), signal);
  const names = people.sort(byName).map(({ id, name }) => [id, name]);
  if (filter.person && !people.some(({ id }) => id === filter.person)) names.push([filter.person, "Somebody removed"]);
  const results = el("div.card");
  const csv = el("a.button", { download: "", hidden: !session.history }, "Save as CSV");
  let listing = new AbortController();
  signal.addEventListener("abort", () => listing.abort());

  function showResults(before) {
    listing.abort();
    listing = new AbortController();
    const pages = el("div.pair");
    const pageLink = (label, start) =>
      el("a.button", { href: withQuery("#/history", { ...filter, before: start }) }, label);
    const visits = visitList({ ...filter, before, limit: pageSize }, {
      session, signal: listing.signal, interval: 10_000,
      onPage: ({ next }) => fill(pages, before && pageLink("Newest visits"), next && pageLink("Older visits", next)),
    });
    csv.href = withQuery(address("visits.csv"), filter);
    fill(results, visits.element, pages);
    return visits.loaded;
  }

  const filterBy = (key) => ({ target }) => {
    filter[key] = target.value;
    history.replaceState(history.state, "", withQuery("#/history", filter));
    showResults();
  };

  await showResults(query.get("before"));
  return el("div.stack.narrow", {},
    el("div.row.spread", {}, heading("History"), session.publisher && link("#/attendance", "Attendance")),
    el("div.pair", {},
      field("Day", el("input", { type: "date", value: filter.day, onchange: filterBy("day") })),
      session.publisher && field("Door", doorChooser(session, filter.door, filterBy("door"))),
      field("Outcome", select(outcomes, filter.outcome, filterBy("outcome"))),
      field("Person", select([["", "Anybody"], ...names], filter.person, filterBy("person"))),
      csv),
    results);
}
