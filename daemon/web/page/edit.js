// The one form for a person's name and access. It sends only what was changed, and only if the person
// is still as the form showed them.
import { call, get } from "./api.js";
import { askingFirst, form, guardUnsaved, toast } from "./controls.js";
import { card, el, fill, say } from "./dom.js";
import { differences, fields, valuesOf } from "./fields.js";
import { list } from "./words.js";

const labels = (values) => list(Object.keys(values).map((key) => fields[key].label));
const isEmpty = (values) => Object.keys(values).length === 0;

// Returns the element, and functions by which its screen tells it of changes to the person.
export function personForm(person, { url, session, signal, onSaved }) {
  const body = el("div.stack");
  const unsaved = el("p.note", { role: "status" });
  let base; // the person whom the changes are counted from
  let editors;
  const failure = () => `Your changes to ${base.name} were not saved`;

  function reset(newest, keep = {}) {
    base = newest;
    editors = Object.fromEntries(Object.entries({ ...valuesOf(base), ...keep })
      .map(([key, value]) => [key, fields[key].editor(value, session)]));
    fill(body,
      editors.groups.element,
      card(editors.groups.element ? "Their own limits" : "Access",
        el("p.soft", {}, `What you leave empty sets no limit. The door's clock says ${session.clock}.`),
        el("div.pair", {}, editors.valid_from.element, editors.valid_until.element),
        editors.hours.element, editors.doors.element),
      el("div.card", {}, editors.name.element));
    showUnsaved();
  }

  // A field that is incomplete throws, unless lenient: then it counts as changed.
  function changes(lenient) {
    return differences(valuesOf(base), Object.fromEntries(Object.entries(editors).map(([key, { read }]) => {
      try {
        return [key, read()];
      } catch (error) {
        if (!lenient) throw error;
        return [key, null];
      }
    })));
  }

  function showUnsaved() {
    const changed = changes(true);
    say(unsaved, isEmpty(changed) ? "" : `Not saved yet: ${labels(changed)}.`);
  }

  async function save() {
    const changed = changes();
    if (isEmpty(changed)) return toast("Nothing has changed.");
    const { name, ...rules } = changed;
    const change = { name, rules: isEmpty(rules) ? undefined : rules, revision: base.revision };
    try {
      reset(await askingFirst((flag) => call("PATCH", url, { ...change, ...flag })));
    } catch (error) {
      throw error.code === "stale" ? await catchUp(changed) : error;
    } finally {
      onSaved();
    }
    toast(`Saved the ${labels(changed)} of ${base.name}.`);
  }

  // Shows the person as they are now, with the user's changes on top, and returns an error that says what happened.
  async function catchUp(changed) {
    const newest = await get(url);
    const news = Object.entries(differences(valuesOf(base), valuesOf(newest)))
      .map(([key, value]) => `${fields[key].label}: ${fields[key].describe(value)}`);
    if (newest.rules.disabled !== base.rules.disabled) news.push(`access: ${newest.rules.disabled ? "off" : "on"}`);
    reset(newest, changed);
    return new Error(`Not saved: ${newest.name} was changed elsewhere meanwhile (${news.join("; ") || "and back"}). ` +
      "Check, and save again.");
  }

  reset(person);
  body.oninput = body.onchange = showUnsaved;
  guardUnsaved({ signal, unsaved, save, failure, question: () => `Save your changes to ${base.name}?` });
  return {
    element: form({ style: ".stack.edit", label: "Save changes", work: save, note: unsaved, failure }, body),
    // A form with changes stays as it is, and its save is refused.
    changedElsewhere(newest) {
      if (newest.revision !== base.revision && !unsaved.textContent) reset(newest);
    },
    switchedHere(newest) {
      if (isEmpty(differences(valuesOf(base), valuesOf(newest)))) base = newest;
    },
    discard: () => reset(base),
  };
}
