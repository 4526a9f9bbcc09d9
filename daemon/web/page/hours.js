// The editor of weekly hours. Hours that are not touched keep the text in which they were written.
import { button } from "./controls.js";
import { el, field, say } from "./dom.js";
import { capital } from "./words.js";

const days = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

// Returns {element, read}. read throws if the hours are incomplete.
export function hoursEditor(hours, withNone = "They have no weekly hours, so none limit them.") {
  const spans = el("div.stack");
  const none = el("p.soft", {}, withNone);
  function changed() {
    none.hidden = spans.children.length > 0;
    spans.dispatchEvent(new Event("input", { bubbles: true }));
  }
  function add(text) {
    const span = parse(text);
    const { inputs, read } = span ? pickers(span, text) : textField(text);
    const editor = el("fieldset.stack", { ariaLabel: "Weekly hours", read }, inputs,
      button(".quiet", "Remove these hours", () => {
        editor.remove();
        changed();
      }));
    spans.append(editor);
    changed();
    return editor;
  }
  hours.forEach(add);
  return {
    element: el("div.stack", {}, none, spans,
      button("", "Add weekly hours", () => add("mon-fri 08:00-18:00").querySelector("input").focus())),
    read: () => [...spans.children].map((span) => span.read()),
  };
}

export const describeHours = (hours) => hours.map(describeSpan).join("; ") || "any time";

function describeSpan(text) {
  const span = parse(text);
  if (!span) return text;
  const runs = days.map((day) => span.chosen.has(day) ? capital(day) : "").join(" ").trim().split(/ {2,}/)
    .map((run) => run.replace(/ .* /, " to ").replace(/^(\w+) (\w+)$/, "$1, $2"));
  const times = span.times[0] ? span.times.join("–") : "all day";
  return `${span.chosen.size === 7 ? "every day" : runs.join(", ")}, ${times}`;
}

// Reads the forms that person.yaml allows, or returns null. Midnight is 00:00, and a whole day has no times.
function parse(text) {
  const parts = /^(\D*)(?:(\d\d?:\d\d)-(\d\d?:\d\d))?$/.exec(text.trim().toLowerCase().replace(/\s*[-–—]\s*/g, "-"));
  if (!parts) return null;
  const chosen = new Set();
  for (const item of parts[1].replace("daily", "").match(/[^\s,]+/g) ?? ["mon-sun"]) {
    const [first, last = first] = item.split("-").map((name) => days.indexOf(name.slice(0, 3)));
    if (first < 0 || last < 0) return null;
    for (let i = 0; i <= (last - first + 7) % 7; i++) chosen.add(days[(first + i) % 7]);
  }
  const times = parts.slice(2).map((time) => time?.padStart(5, "0").replace("24:00", "00:00") ?? "");
  return { chosen, times: times[0] === times[1] ? ["", ""] : times };
}

function textField(value) {
  const input = el("input", { value, required: true });
  return { inputs: field("Days and times", input), read: () => input.value };
}

function pickers({ chosen, times }, original) {
  const boxes = days.map((value) => el("input.unseen", { type: "checkbox", value, checked: chosen.has(value) }));
  const [start, end] = times.map((value) => el("input", { type: "time", value, oninput: explain }));
  const meaning = el("p.soft", { role: "status" });

  function explain() {
    const overnight = start.value && end.value && end.value < start.value;
    say(meaning, !start.value && !end.value ? "All day."
      : !overnight ? ""
        : end.value === "00:00" ? "Until midnight."
          : "These hours run past midnight: they start on each chosen day, and end on the day after it.");
  }

  function text() {
    const list = boxes.filter((box) => box.checked).map((box) => box.value).join(",");
    if (!list) throw new Error("Choose at least one day for the weekly hours.");
    if (!start.value !== !end.value || start.validity.badInput || end.validity.badInput) {
      throw new Error("Give both times, or neither for the whole day.");
    }
    if (start.value !== end.value) return `${list} ${start.value}-${end.value}`;
    if (start.value > "00:00") throw new Error("The hours start and end at the same time. For all day, clear both.");
    return list;
  }

  explain();
  const untouched = text();
  return {
    inputs: [
      el("div.days", {}, boxes.map((box) => el("label.chip", {}, box, capital(box.value)))),
      el("div.pair", {}, field("From", start), field("To", end)),
      meaning,
    ],
    read: () => text() === untouched ? original : text(),
  };
}
