// Says whether a person may pass a door at a time, and why.
import { address, get, withQuery } from "./api.js";
import { form } from "./controls.js";
import { card, el, field, fill, select } from "./dom.js";
import { sentence } from "./words.js";

// clear takes away an answer that may no longer hold.
export function whyCard(id, session) {
  const door = select(session.doors.map((each) => [each, each]), session.door);
  const when = el("input", { type: "datetime-local" });
  const answer = el("div.stack", { role: "status" });
  const clear = () => fill(answer);
  async function check() {
    clear();
    const query = { door: door.value, at: when.value.replace("T", " ") };
    const { granted, why } = await get(withQuery(address("people", id, "why"), query));
    fill(answer, el(granted ? "p.note.good" : "p.note.warn", {},
      el("strong", {}, granted ? "Allowed. " : "Refused. "), sentence(why)));
  }
  const element = session.doors.length > 0 && card("May they pass?",
    form({ style: ".stack.inline", label: "Check", work: check, note: answer },
      el("div.pair", { oninput: clear }, field("At the door", door), field("When", when, "Empty means now.")),
      el("p.soft", {}, "This goes by what is saved.")));
  return { element, clear };
}
