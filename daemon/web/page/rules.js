// The form for a person's dates, weekly hours and doors. A rule that was written by hand in a
// shape that the pickers cannot show stays a text field, so that saving never changes its meaning.
import { button, el, field, form } from "./dom.js";

const days = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const day = `(?:${days.join("|")})`;
const time = String.raw`(?:[01]\d|2[0-3]):\d\d`;
const pickable = new RegExp(`^(mon-fri|${day}(?:,${day})*)(?: (${time})-(${time}))?$`);

export function rulesForm(rules, session, save) {
  const [from, until] = [rules.valid_from, rules.valid_until].map((value = "") =>
    el("input", { type: /^(\d{4}-\d\d-\d\d)?$/.test(value) ? "date" : "text", value }));
  const doors = el("input", { value: rules.doors?.join(", ") ?? "", autocapitalize: "none", autocomplete: "off" });
  const spans = el("div.stack", {}, rules.hours?.map(spanEditor));
  return form(".stack", "Save access", () => save({
    valid_from: from.value,
    valid_until: until.value,
    hours: [...spans.children].map((span) => span.read()),
    doors: doors.value.split(",").map((door) => door.trim()).filter(Boolean),
  }),
  el("p.soft", {}, `What you leave empty sets no limit. The door's clock says ${session.clock}.`),
  el("div.pair", {}, field("First day", from), field("Last day", until)),
  spans,
  button("", "Add weekly hours", () =>
    spans.appendChild(spanEditor("mon-fri 08:00-18:00")).querySelector("input").focus()),
  field("Doors", doors, `Separate them with commas.${session.door ? ` This one is “${session.door}”.` : ""}`));
}

// Returns an element whose read() gives the span as text.
function spanEditor(text) {
  const parts = pickable.exec(text);
  const { inputs, read } = parts ? spanPickers(...parts.slice(1)) : spanText(text);
  const editor = el("fieldset.stack", { ariaLabel: "Weekly hours", read },
    inputs, button(".quiet", "Remove these hours", () => editor.remove()));
  return editor;
}

function spanText(value) {
  const input = el("input", { value, required: true });
  return { inputs: field("Days and times", input), read: () => input.value };
}

function spanPickers(chosen, ...times) {
  const ticked = chosen === "mon-fri" ? days.slice(0, 5) : chosen.split(",");
  const boxes = days.map((value) => el("input.unseen", { type: "checkbox", value, checked: ticked.includes(value) }));
  const [start, end] = times.map((value = "") => el("input", { type: "time", value }));
  return {
    inputs: [
      el("div.days", {}, boxes.map((box) =>
        el("label.chip", {}, box, box.value[0].toUpperCase() + box.value.slice(1)))),
      el("div.pair", {}, field("From", start), field("To", end)),
    ],
    read() {
      const list = boxes.filter((box) => box.checked).map((box) => box.value).join(",");
      if (!list) throw new Error("Choose at least one day for the weekly hours.");
      if (!start.value !== !end.value) throw new Error("Give both times, or neither for the whole day.");
      return start.value ? `${list} ${start.value}-${end.value}` : list;
    },
  };
}
