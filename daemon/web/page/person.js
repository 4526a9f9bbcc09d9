// One person: their state, photos and removal, around the form of edit.js.
import { address, call, follow, thumbnail, withQuery } from "./api.js";
import { ask, button, paragraphs, toast } from "./controls.js";
import { card, el, fill, heading, keyedList, link, photoTile, picture, problemNote, say } from "./dom.js";
import { personForm } from "./edit.js";
import { fields, valuesOf } from "./fields.js";
import { accessBadge, readOnlyNote } from "./people.js";
import { pinCard } from "./pin.js";
import { whyCard } from "./why.js";
import { capital, count, sentence } from "./words.js";

export async function personScreen({ session, id, signal }) {
  const url = address("people", id);
  const title = heading();
  const status = el("div.row");
  const problem = problemNote();
  const notes = el("div.stack");
  const photos = el("ul.photos");
  const showPhotos = keyedList(photos, (photo) => tile(photo));
  const toggle = button("", "", switchAccess);
  const pin = pinCard(url, () => refresh());
  const why = whyCard(id, session);
  const limits = el("div");
  let person, editor;

  function draw(newest) {
    person = newest;
    say(title, person.name);
    fill(status, accessBadge(person, session), el("span.soft", {}, count(person.photos.length, "photo")));
    say(toggle, person.rules.disabled ? "Switch access on" : "Switch access off");
    say(problem, person.problem ? sentence(person.problem) : "");
    fill(notes, [person.look_alike && lookAlikeNote, ...(person.warnings ?? []).map(sentence)]
      .map((text) => text && el("p.note.warn", {}, text)));
    showPhotos(photosOf(person));
    fill(limits, Object.entries(valuesOf(person)).map(([key, value]) =>
      key !== "name" && el("p", {}, `${capital(fields[key].label)}: ${fields[key].describe(value)}`)));
    pin.draw(person);
    why.clear();
    editor?.changedElsewhere(person);
  }

  // Switching off is never refused as stale. Switching on is asked about, and may be.
  async function switchAccess() {
    const { name, revision, rules: { disabled: wasOff } } = person;
    const effect = paragraphs(["The door will let them in again, within their dates, hours and doors."]);
    if (wasOff && !await ask(`Switch access on for ${name}?`, effect, "Switch it on")) return;
    const change = wasOff ? { rules: { disabled: false }, revision } : { rules: { disabled: true } };
    await call("PATCH", url, change).then(editor.switchedHere).finally(refresh);
    toast(`Access is ${wasOff ? "on" : "off"} for ${name}.`);
  }

  const askAboutPhoto = (question, file, text, action) =>
    ask(question, [picture(".photo.large", thumbnail(person, file), file, file), paragraphs([text])], action);

  async function erasePhoto(file) {
    const only = person.photos.length === 1 && person.photos[0] === file;
    const text = only ? "It is the only one: the door will no longer recognise them." : file;
    if (!await askAboutPhoto("Erase this photo?", file, text, "Erase")) return;
    await call("DELETE", address("people", id, "photos", file)).finally(refresh);
    toast("The photo is erased.");
  }

  async function confirmPhoto(file) {
    const text = `Whoever it shows will be let in as ${person.name}.`;
    if (!await askAboutPhoto(`Is this ${person.name}?`, file, text, "Yes, use it")) return;
    await call("POST", address("people", id, "photos", file, "confirm")).finally(refresh);
    toast("The photo is in use.");
  }

  function tile({ file, mark, held }) {
    const element = photoTile({ src: thumbnail(person, file), name: file, mark },
      session.editable && button("", "×", () => erasePhoto(file), { ariaLabel: `Erase ${file}` }));
    if (held && session.editable) element.lastChild.append(button(".quiet", "Use this photo", () => confirmPhoto(file)));
    return element;
  }

  async function remove() {
    const eraseName = el("input", { type: "checkbox" });
    const { name } = person;
    const sure = await ask(`Remove ${name}?`, [
      paragraphs([`Their photos${session.publisher ? "" : " and the door's pictures of them"} will be erased. ` +
        "This cannot be undone."]),
      session.history && el("label.check", {}, eraseName, "Also take their name out of the history"),
    ], "Remove");
    if (!sure) return;
    const removal = withQuery(url, { report: true, erase_name: eraseName.checked });
    const { erased, kept } = await call("DELETE", removal, undefined, { timeout: 120_000 }); // it reads every snapshot
    editor.discard();
    if (!signal.aborted) {
      location.replace("#/people");
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
    }
    await ask(`${name} is removed`, [titledList("Erased", erased), titledList("Kept", kept)]);
  }

  const refresh = await follow(url, {
    signal, interval: 3000, draw,
    fail(error) {
      fill(status);
      say(problem, error.message);
    },
  });
  const top = el("div.stack", {}, title, status);
  const visits = session.history && [
    link(withQuery("#/history", { person: id }), "Their visits"),
    link(withQuery("#/changes", { person: id }), "Changes"),
  ];
  if (!session.editable) {
    return el("div.stack.narrow", {}, el("div.row.spread", {}, top, el("div.row", {}, visits)), readOnlyNote(session),
      problem, notes, !session.read_only && card("Photos", photos), card("Access", limits), why.element);
  }
  editor = personForm(person, { url, session, signal, onSaved: refresh });
  return el("div.stack.narrow", {},
    el("div.row.spread", {}, top, el("div.row", {}, toggle, visits)),
    problem, notes,
    card("Photos", photos, el("a.button", { href: withQuery("#/add", { person: id }) }, "Add photos")),
    editor.element, why.element, pin.element,
    card("Remove",
      el("p.soft", {}, "Erases their photos for good. To pause access, switch it off instead."),
      button(".danger", "Remove this person", remove)));
}

const lookAlikeNote = "This face was reported with “That is not me”, and is kept so that the door refuses it. " +
  "Remove this entry to undo the report. To let them in, add them under their own name.";

const titledList = (title, items) => items?.length > 0 &&
  el("div", {}, el("strong", {}, title), el("ul.bullets", {}, items.map((item) => el("li", {}, sentence(item)))));

function photosOf({ photos, doubts, skipped }) {
  const mark = (tone, label, reason) => reason && { tone, label, reason: sentence(reason) };
  return [
    ...photos.map((file) => ({ file, mark: mark("warn", "Check this", doubts?.find((d) => d.file === file)?.reason) })),
    ...skipped.map(({ file, reason, held }) =>
      ({ file, held, mark: held ? mark("warn", "Held back", reason) : mark("bad", "Not used", reason) })),
  ];
}
