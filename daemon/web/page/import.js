// Imports a staff list, and exports one. A dry run comes first. Only the changes that it showed are then made, a few
// at a time, and only their photos are sent. The form and its result are kept while the user is on other screens.
import { address, download, upload, withQuery } from "./api.js";
import { ask, button, form, paragraphs, toast } from "./controls.js";
import { card, el, fill, heading, say } from "./dom.js";
import { readOnlyNote } from "./people.js";
import { count, sentence } from "./words.js";

const batchSize = 50; // changes
const batchBytes = 32 << 20;
const largestPhoto = 100 << 20;
const readAtOnce = 20;
let importer;

export function importScreen({ session }) {
  const save = (format) => () => download(withQuery(address("export"), { format }));
  return el("div.stack.narrow", {}, heading("Import and export"),
    session.editable ? (importer ??= newImporter()) : readOnlyNote(session),
    !session.read_only && card("Export",
      el("p.soft", {}, "Everybody, without their photos, in the columns that an import reads."),
      el("div.pair", {}, button("", "Save for Excel", save("xlsx")), button("", "Save as CSV", save("csv")))));
}

function chooser(label, props, chosen) {
  const input = el("input.unseen", {
    type: "file", ...props,
    onchange() {
      chosen([...input.files]);
      input.value = ""; // so that a file that has been corrected can be chosen again
    },
  });
  return el("label.button", {}, label, input);
}

function newImporter() {
  const chosen = el("p.soft", { role: "status" });
  const unlisted = el("input", { type: "checkbox", onchange: () => changed() });
  const result = el("div.stack");
  const status = el("p.soft", { role: "status" });
  const bar = el("progress", { hidden: true, ariaLabel: "Progress" });
  const photos = new Map(); // by name
  let listFile;
  let checked; // what the dry run on show was given, and its report

  function changed() {
    checked = undefined;
    fill(result);
    say(chosen, listFile || photos.size
      ? `${listFile?.name ?? "No list yet"}, with ${count(photos.size, "photo")}.` : "");
    say(element.querySelector(".primary"), "Check the list");
  }

  function progress(text, done, total) {
    say(status, text && `${text} ${done} of ${total}…`);
    Object.assign(bar, { hidden: !text, value: done ?? 0, max: total || 1 });
  }

  function send(fields, files = []) {
    const body = new FormData();
    body.append("list", checked.list);
    const all = { digests: checked.digests, disable_unlisted: unlisted.checked, ...fields };
    for (const [key, value] of Object.entries(all)) body.append(key, JSON.stringify(value));
    for (const file of files) body.append("photo", file);
    return upload(address("import"), body);
  }

  async function check() {
    if (!listFile) throw new Error("Choose the list first.");
    checked = { list: new Blob([await contentOf(listFile)]), digests: [] };
    for (const unread = [...photos.values()]; unread.length > 0;) {
      progress("Reading the photos:", checked.digests.length, photos.size);
      checked.digests.push(...await Promise.all(unread.splice(0, readAtOnce).map(digestOf)));
    }
    const report = await send({ dry_run: true });
    fill(result, reportView(report, true)).scrollIntoView();
    if (report.changes.length === 0) return;
    checked.report = report;
    say(element.querySelector(".primary"), `Make ${count(report.changes.length, "change")}`);
  }

  async function apply() {
    const { changes } = checked.report;
    const leaving = changes.filter(({ line }) => !line).length;
    const question = `Switch access off for ${count(leaving, "person", "people")}?`;
    if (leaving && !await ask(question, paragraphs(["They are not in the list."]), "Go ahead")) return;
    const done = { ...checked.report, changes: [] };
    let sent = 0;
    try {
      for (const { only, files } of batches(changes, photos)) {
        progress("Importing:", sent, changes.length);
        const report = await send({ only }, files);
        sent += only.length;
        done.changes.push(...report.changes);
        for (const key of ["errors", "warnings"]) done[key] = union(done[key], report[key]);
      }
    } catch (error) {
      throw new Error(`The import stopped before its end. ${error.message} Check the list again to see what is left.`);
    } finally {
      changed();
      if (sent) fill(result, reportView(done, false)).scrollIntoView();
    }
    toast(`Made ${count(done.changes.length, "change")}, with ${count(done.errors.length, "error")}.`);
  }

  const work = () => (checked?.report ? apply() : check()).finally(progress);
  const note = [status, bar];
  const element = form({ style: ".stack", label: "Check the list", work, note, failure: () => "The import failed" },
    card("Import",
      el("p.soft", {}, "A CSV or Excel file with the column id, and any of: name, photo, groups, valid from, " +
        "valid until, hours, doors, disabled. An empty cell lifts that limit. Choose the photos that it names too."),
      el("div.pair", {},
        chooser("Choose the list", { name: "list", accept: ".csv,.tsv,.txt,.xlsx" }, ([file]) => {
          listFile = file ?? listFile;
          changed();
        }),
        chooser("Choose photos", { name: "photos", multiple: true, accept: "image/*,.heic,.heif" }, (files) => {
          for (const file of files) photos.set(file.name, file);
          changed();
        })),
      chosen,
      el("label.check", {}, unlisted, "Switch access off for everybody who is not listed")),
    result);
  addEventListener("beforeunload", (event) => bar.hidden || event.preventDefault());
  return element;
}

const contentOf = (file) => file.arrayBuffer().catch(() => {
  throw new Error(`${file.name} has changed or moved since it was chosen. Choose it again.`);
});

async function digestOf(file) {
  if (!crypto.subtle) throw new Error("Photos can be imported only over HTTPS, or on this machine itself.");
  if (file.size > largestPhoto) throw new Error(`${file.name} is too large for a photo. Reload, and leave it out.`);
  const sum = new Uint8Array(await crypto.subtle.digest("SHA-256", await contentOf(file)));
  const sha256 = [...sum].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  return { name: file.name, size: file.size, sha256 };
}

// Changes without photos go first, so that no loss of access waits for an upload.
function* batches(changes, photos) {
  let batch = { only: [], files: [], bytes: 0 };
  for (const change of changes.toSorted((a, b) => Boolean(a.photos) - Boolean(b.photos))) {
    const files = change.photos?.map((name) => photos.get(name)) ?? [];
    const bytes = files.reduce((sum, file) => sum + file.size, 0);
    if (batch.only.length === batchSize || batch.only.length > 0 && batch.bytes + bytes > batchBytes) {
      yield batch;
      batch = { only: [], files: [], bytes: 0 };
    }
    batch.only.push(change);
    batch.files.push(...files);
    batch.bytes += bytes;
  }
  yield batch;
}

const union = (...lists) => [...new Map(lists.flat().map((note) => [JSON.stringify(note), note])).values()]
  .sort((a, b) => a.line - b.line);

const inWords = (text) => sentence(text.replace(/\bvalid_(from|until)\b/g, "valid $1"));

function reportView({ changes, unchanged, errors, warnings, ignored_columns: ignored }, dryRun) {
  const added = changes.filter((change) => change.new).length;
  const notes = (tone, items) => el("ul.stack.tight", {}, items.map(({ line, text }) =>
    el(`li.note.${tone}`, {}, line > 0 && el("strong", {}, `Line ${line}. `), inWords(text))));
  return card(dryRun ? "Checked: nothing is changed yet" : "Imported",
    el("p", {}, `${dryRun ? "To add" : "Added"}: ${added}. ${dryRun ? "To change" : "Changed"}: ` +
      `${changes.length - added}. Unchanged: ${unchanged}. Errors: ${errors.length}.`),
    dryRun && changes.some(({ photos }) => photos) &&
      el("p.soft", {}, "Faces are looked at only during the import, so a photo may still be refused."),
    ignored.length > 0 && el("p.note.warn", {}, `These columns are ignored: ${ignored.join(", ")}.`),
    errors.length > 0 &&
      [el("p", {}, "A line with an error is left out, but can still switch access off."), notes("bad", errors)],
    notes("warn", warnings),
    el("ul.lines", {}, changes.map(({ name, details }) =>
      el("li", {}, el("strong", {}, el("bdi", {}, name)), el("p.soft", {}, inWords(details.join("; ")))))));
}
