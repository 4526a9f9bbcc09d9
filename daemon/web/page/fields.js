// The fields of a person that their form edits: the name, groups, dates, weekly hours and doors.
import { card, el, field, select } from "./dom.js";
import { describeHours, hoursEditor } from "./hours.js";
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
  groups: { label: "groups", editor: groupsEditor, describe: (groups) => groups.join(", ") || "none" },
  valid_from: { label: "first day", editor: (value) => dateEditor("First day", value), describe: momentName },
  valid_until: { label: "last day", editor: (value) => dateEditor("Last day", value), describe: momentName },
  hours: { label: "weekly hours", editor: (hours) => hoursEditor(hours), describe: describeHours },
  doors: { label: "doors", editor: doorsEditor, describe: (doors) => doors.join(", ") || "every door" },
};

export const valuesOf = ({ name, rules: { groups = [], valid_from = "", valid_until = "", hours = [], doors = [] } }) =>
  ({ name, groups, valid_from, valid_until, hours, doors });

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
export function doorsEditor(doors, session, limited = doors.length > 0) {
  const other = el("input", { autocapitalize: "none", autocomplete: "off" });
  return tickList({
    label: "Doors", unlimited: "Every door", some: "Only some doors", one: "door",
    ticked: doors, offered: session.doors, limited, other,
    remark: (door) => door === session.door && !session.publisher && "this door",
    after: field("A door that is not listed", other),
  });
}

// Having no group is likewise a choice of its own, as it lifts the groups' limits. A site with none has no element.
export function groupsEditor(groups, session, limited = groups.length > 0) {
  const has = (names, name) => names.some((each) => each.toLowerCase() === name.toLowerCase());
  const { element, read } = tickList({
    label: "Who decides", unlimited: "No group: only their own limits", some: "Their groups", one: "group",
    ticked: groups, offered: session.groups.filter((name) => !has(groups, name)), limited,
    remark: (name) => !has(session.groups, name) && "missing, so it grants nothing",
    after: el("p.soft", {}, "They may pass only where and when one of these allows it."),
  });
  return { element: groups.length + session.groups.length > 0 && card("Groups", element), read };
}

function tickList({ label, unlimited, some, one, ticked, offered, limited, other, remark, after }) {
  const boxes = [...new Set([...ticked, ...offered])]
    .map((value) => el("input", { type: "checkbox", value, checked: ticked.includes(value) }));
  const choices = el("div", { hidden: !limited },
    el("div.ticks", {},
      boxes.map((box) => el("label.check", {}, box, box.value, el("span.soft", {}, remark(box.value))))),
    after);
  const scope = select([["", unlimited], ["some", some]], limited ? "some" : "", () => (choices.hidden = !scope.value));
  return {
    element: el("div.stack", {}, field(label, scope), choices),
    read() {
      if (!scope.value) return [];
      const chosen = [...boxes.filter((box) => box.checked), other].map((box) => box?.value.trim()).filter(Boolean);
      if (chosen.length === 0) throw new Error(`Tick at least one ${one}, or choose “${unlimited}”.`);
      return [...new Set(chosen)];
    },
  };
}
