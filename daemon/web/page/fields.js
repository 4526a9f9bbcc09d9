// The fields of a person that their form edits: the name, dates, weekly hours and doors.
import { el, field, select } from "./dom.js";
import { hoursEditor } from "./hours.js";
import { dayName, timeName } from "./words.js";

const localMoment = /^\d{4}-\d\d-\d\d(?:[ T](\d\d:\d\d))?$/;

function momentName(value) {
  const parts = localMoment.exec(value);
  if (!parts) return value || "none";
  return parts[1] ? `${dayName(value)}, ${timeName(value.replace(" ", "T"))}` : dayName(value);
}

// By their key in the API. editor returns {element, read}, and describe puts a value in words.
export const fields = {
  name: { label: "name", editor: nameEditor, describe: (name) => name },
  valid_from: { label: "first day", editor: (value) => dateEditor("First day", value), describe: momentName },
  valid_until: { label: "last day", editor: (value) => dateEditor("Last day", value), describe: momentName },
  hours: { label: "weekly hours", editor: hoursEditor, describe: (hours) => hours.join("; ") || "any time" },
  doors: { label: "doors", editor: doorsEditor, describe: (doors) => doors.join(", ") || "every door" },
};

export const valuesOf = ({ name, rules: { valid_from = "", valid_until = "", hours = [], doors = [] } }) =>
  ({ name, valid_from, valid_until, hours, doors });

// The entries of after that differ from before.
export const differences = (before, after) =>
  Object.fromEntries(Object.entries(after)
    .filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(before[key])));

function nameEditor(value) {
  const input = el("input", { value, required: true, autocomplete: "off" });
  return { element: field("Name", input), read: () => input.value };
}

// A moment that was written by hand in a form that no picker can show stays text.
function dateEditor(label, value) {
  const parts = localMoment.exec(value);
  const type = parts?.[1] ? "datetime-local" : parts || !value ? "date" : "text";
  const input = el("input", { type, value });
  const untouched = input.value;
  return {
    element: field(label, input),
    read() {
      if (input.validity.badInput) throw new Error(`The ${label.toLowerCase()} is not a whole date.`);
      return input.value === untouched ? value : input.value;
    },
  };
}

// "Every door" is a choice of its own, so that clearing the last tick does not open them all.
function doorsEditor(doors, session) {
  const boxes = [...new Set([...doors, ...session.doors])]
    .map((value) => el("input", { type: "checkbox", value, checked: doors.includes(value) }));
  const other = el("input", { autocapitalize: "none", autocomplete: "off" });
  const choices = el("div", { hidden: doors.length === 0 },
    boxes.map((box) => el("label.check", {}, box, box.value,
      box.value === session.door && el("span.soft", {}, "this door"))),
    field("A door that is not listed", other));
  const scope = select([["", "Every door"], ["some", "Only some doors"]], doors.length ? "some" : "",
    () => (choices.hidden = !scope.value));
  return {
    element: el("div.stack", {}, field("Doors", scope), choices),
    read() {
      if (!scope.value) return [];
      const chosen = [...boxes.filter((box) => box.checked), other].map(({ value }) => value.trim()).filter(Boolean);
      if (chosen.length === 0) throw new Error("Tick at least one door, or choose “Every door”.");
      return [...new Set(chosen)];
    },
  };
}
