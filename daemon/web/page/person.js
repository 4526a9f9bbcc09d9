// One person: their photos, access and name.
import { address, call, get, sentence, thumbnail } from "./api.js";
import { ask, button, card, el, field, fill, form, heading, toast } from "./dom.js";
import { accessBadge, readOnlyNote } from "./people.js";
import { rulesForm } from "./rules.js";
import { count } from "./words.js";

export async function personScreen({ session, id, signal }) {
  const url = address("people", id);
  let person = await get(url, signal);
  const title = heading();
  const status = el("div.row");
  const photos = el("div.stack");
  const toggle = button("", "", () => change({ rules: { disabled: !person.rules.disabled } }));

  async function change(patch) {
    person = await call("PATCH", url, patch);
    draw();
    toast("Saved.");
  }

  async function removePhoto(file) {
    const last = person.photos.length === 1 && person.photos[0] === file;
    if (!await ask("Erase this photo?",
      el("p", {}, last ? "It is the only one: the door will no longer recognise them." : file), "Erase")) return;
    person = await call("DELETE", address("people", id, "photos", file));
    draw();
  }

  async function remove() {
    if (!await ask(`Remove ${person.name}?`,
      el("p", {}, "Their photos, templates and snapshots will be erased. This cannot be undone."), "Remove")) return;
    await call("DELETE", url);
    toast(`${person.name} is removed.`);
    location.hash = "#/people";
  }

  function draw() {
    fill(title, person.name);
    fill(status, accessBadge(person), el("span.soft", {}, count(person.photos.length, "photo")));
    fill(toggle, person.rules.disabled ? "Switch access on" : "Switch access off");
    fill(photos, photoGrid(person, removePhoto), person.skipped.map(({ file, reason }) =>
      el("div.row.spread.note.warn", {}, `${file} is not used: ${reason}`,
        button("", "Erase", () => removePhoto(file)))));
  }
  draw();

  const top = el("div.stack", {}, title, status);
  if (session.read_only) return el("div.stack.narrow", {}, top, readOnlyNote());
  const name = el("input", { value: person.name, required: true, autocomplete: "off" });
  return [
    el("div.row.spread", {}, top, toggle),
    person.problem && el("p.note.bad", {}, sentence(person.problem)),
    el("div.columns", {},
      el("div.stack", {},
        card("Photos", photos, el("a.button", { href: `#/add?person=${id}` }, "Add photos")),
        card("Access", rulesForm(person.rules, session, (rules) => change({ rules })))),
      el("div.stack", {},
        card("Name", form(".stack", "Rename", () => change({ name: name.value }),
          field("Shown here and in events", name))),
        card("Remove",
          el("p.soft", {}, "Erases their photos, templates and snapshots. To pause access, switch it off instead."),
          button(".danger", "Remove this person", remove)))),
  ];
}

const photoGrid = (person, remove) => el("ul.photos", {}, person.photos.map((file) => el("li", {},
  el("img", { src: thumbnail(person, file), alt: file, loading: "lazy" }),
  button("", "×", () => remove(file), { ariaLabel: `Erase ${file}` }))));
