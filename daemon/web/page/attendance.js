// The attendance export.
import { address, download, withQuery } from "./api.js";
import { form } from "./controls.js";
import { el, field, heading } from "./dom.js";
import { doorChooser } from "./history.js";

export function attendanceScreen({ session }) {
  const today = session.time.slice(0, 10);
  const from = el("input", { type: "date", value: `${today.slice(0, 8)}01` });
  const until = el("input", { type: "date", value: today });
  const door = doorChooser(session, "");
  async function save() {
    if (until.value && until.value < from.value) throw new Error("The last day is before the first.");
    await download(withQuery(address("attendance.csv"), { from: from.value, until: until.value, door: door.value }));
  }
  return el("div.stack.narrow", {}, heading("Attendance"),
    form({ style: ".card.inline", label: "Save as CSV", work: save },
      el("p", {}, "One row for each person and day: when they were first and last allowed in, in local time. " +
        "Nobody is recorded as leaving."),
      session.publisher && el("p.soft", {}, "The visits at a door that is offline come once it is back."),
      el("div.pair", {}, field("First day", from), field("Last day", until)),
      session.publisher && field("Door", door)));
}
