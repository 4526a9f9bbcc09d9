// Who changed what, from the audit log.
import { address, get, withQuery } from "./api.js";
import { el, heading } from "./dom.js";
import { dayName, sentence, timeName } from "./words.js";

export async function changesScreen({ session, query, signal }) {
  const filter = { person: query.get("person") };
  const before = query.get("before");
  const { changes, next } = await get(withQuery(address("changes"), { ...filter, before, limit: 50 }), signal, 30_000);
  const pageLink = (label, start) =>
    el("a.button", { href: withQuery("#/changes", { ...filter, before: start }) }, label);
  const none = session.history ? "No changes are on record." : "Changes are not recorded, as the audit log is off.";
  return el("div.stack.narrow", {}, heading(filter.person ? "Changes to one person" : "Changes"),
    el("div.card", {},
      changes.length ? el("ul.lines", {}, changes.map((each) => row(each, session))) : el("p.soft", {}, none),
      el("div.pair", {}, before && pageLink("Newest changes"), next && pageLink("Older changes", next))));
}

function row({ change: { operator, door, person, details }, local_time }, session) {
  return el("li", {},
    person && el("strong", {}, el("bdi", {}, person.name || "Somebody whose name was erased")),
    el("p", {}, sentence(details ?? "changed")),
    el("p.soft", {}, "By ", el("bdi", {}, operator), door !== session.door && ` at the door ${door}`,
      `, ${dayName(local_time)}, ${timeName(local_time)}`));
}
