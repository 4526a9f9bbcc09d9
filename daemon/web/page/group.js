// One group: its doors and hours. It saves only if the group is still as the form showed it.
import { address, call, get, withQuery } from "./api.js";
import { ask, askingFirst, button, form, guardUnsaved, paragraphs, toast } from "./controls.js";
import { card, el, field, fill, heading, link, say } from "./dom.js";
import { differences, doorsEditor } from "./fields.js";
import { describeHours, hoursEditor } from "./hours.js";
import { readOnlyNote } from "./people.js";
import { count, list, sentence } from "./words.js";

const allDoors = "all";
const labels = { access: "doors and hours", closed_on_holidays: "holiday setting" };

export const describeAccess = (access) => access?.length
  ? access.map(({ doors, hours }) =>
    `${doors.includes(allDoors) ? "Every door" : doors.join(", ")}: ${describeHours(hours)}`)
  : ["No doors"];

const describe = (group) => [...describeAccess(group.access), group.closed_on_holidays && "Closed on holidays"];

async function load(name, signal) {
  const { groups } = await get(address("groups"), signal);
  const group = groups.find((each) => each.name === name);
  if (!group) throw new Error(`There is no longer a group “${name}”.`);
  return group;
}

export async function groupScreen({ session, query, signal }) {
  const group = query.has("name") ? await load(query.get("name"), signal) : undefined;
  const top = [
    el("div.row.spread", {}, heading(group?.name ?? "Add a group"),
      group && link(withQuery("#/people", { group: group.name }), count(group.members, "member"))),
    group?.problem && el("p.note.bad", {}, `Its file is damaged, so it grants nothing. ${sentence(group.problem)}`),
  ];
  if (!session.editable) {
    return el("div.stack.narrow", {}, top, readOnlyNote(session), group && card("Access", paragraphs(describe(group))));
  }
  const editor = groupForm(group, session, signal);

  async function remove() {
    const effect = `Its ${count(group.members, "member")} will keep only what their other groups allow.`;
    if (!await ask(`Remove the group ${group.name}?`, paragraphs([effect]), "Remove")) return;
    await call("DELETE", address("groups", group.name));
    editor.discard();
    toast(`The group ${group.name} is removed.`);
    if (!signal.aborted) location.replace("#/groups");
  }
  return el("div.stack.narrow", {}, top, editor.element, group && button(".danger", "Remove this group", remove));
}

function groupForm(base, session, signal) {
  const name = el("input", { required: true, autocomplete: "off", maxLength: 100 });
  const holidays = el("input", { type: "checkbox", checked: base?.closed_on_holidays });
  const windows = el("div.stack");
  const unsaved = el("p.note", { role: "status" });
  const title = () => base?.name ?? name.value.trim();
  const failure = () => `The group ${title()} was not saved`;

  function addWindow(window) {
    const { element, read } = windowEditor(window, session);
    const part = el("div.card", { read }, element, button(".quiet", "Remove these doors", () => {
      part.remove();
      showUnsaved();
    }));
    windows.append(part);
  }

  function changes() {
    const values = { access: [...windows.children].map((part) => part.read()), closed_on_holidays: holidays.checked };
    return base && !base.problem ? differences({ ...base, access: base.access ?? [] }, values) : values;
  }

  function showUnsaved() {
    let changed = true;
    try {
      changed = Object.keys(changes()).length > 0;
    } catch { /* what is incomplete has been changed */ }
    say(unsaved, (base ? changed : name.value) ? "Not saved yet." : "");
  }

  async function save() {
    const changed = changes();
    if (Object.keys(changed).length === 0) return toast("Nothing has changed.");
    if (/^\.|^$/.test(title())) throw new Error("Give the group a name that does not start with a full stop.");
    const condition = base ? { revision: base.revision } : { new: true };
    const send = (flag) => call("PATCH", address("groups", title()), { ...changed, ...condition, ...flag });
    const saved = await askingFirst(send).catch(async (error) => {
      throw error.code === "stale" ? await catchUp(changed) : error;
    });
    say(unsaved);
    toast(base ? `Saved the ${list(Object.keys(changed).map((key) => labels[key]))} of ${saved.name}.`
      : `Added the group ${saved.name}.`);
    if (!signal.aborted) location.replace("#/groups");
  }

  // Shows the group as it is now, with the user's changes on top, and returns an error that says what happened.
  async function catchUp(changed) {
    base = await load(base.name);
    if (!("closed_on_holidays" in changed)) holidays.checked = base.closed_on_holidays;
    if (!changed.access) {
      fill(windows);
      base.access?.forEach(addWindow);
    }
    return new Error(`Not saved: ${base.name} was changed elsewhere meanwhile ` +
      `(now ${describe(base).filter(Boolean).join("; ")}). Check, and save again.`);
  }

  (base ? base.access ?? [] : [undefined]).forEach((window) => addWindow(window));
  const body = el("div.stack", { oninput: showUnsaved, onchange: showUnsaved },
    !base && el("div.card", {}, field("Name", name)),
    windows,
    button("", "Add doors with other hours", () => {
      addWindow();
      showUnsaved();
    }),
    el("label.check", {}, holidays, "Closed on holidays"));
  guardUnsaved({ signal, unsaved, save, failure, question: () => `Save your changes to the group ${title()}?` });
  return {
    element: form({ style: ".stack", label: "Save the group", work: save, note: unsaved, failure }, body),
    discard: () => say(unsaved),
  };
}

// A new window starts with no door ticked. Having no hours is an error, so that removing the last opens nothing.
function windowEditor({ doors, hours } = { doors: [], hours: ["mon-fri 08:00-18:00"] }, session) {
  const everyDoor = doors.includes(allDoors);
  const where = doorsEditor(everyDoor ? [] : doors, session, !everyDoor);
  const when = hoursEditor(hours, "These doors have no hours yet.");
  return {
    element: [where.element, when.element],
    read() {
      const window = { doors: where.read(), hours: when.read() };
      if (window.hours.length === 0) throw new Error("Add weekly hours for each set of doors, or remove those doors.");
      if (window.doors.length === 0) window.doors = everyDoor ? doors : [allDoors];
      return window;
    },
  };
}
