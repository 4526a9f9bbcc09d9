// Adds a person, or photos to a person. A form that has been begun is kept until it is saved or cleared.
import { address, call, get, jpeg, upload } from "./api.js";
import { ask, askingFirst, button, form, paragraphs, toast } from "./controls.js";
import { card, el, field, fill, heading, problemNote, select } from "./dom.js";
import { groupsEditor } from "./fields.js";
import { liveView } from "./live.js";
import { byName, readOnlyNote } from "./people.js";
import { photoTray } from "./tray.js";
import { count, sentence } from "./words.js";

const drafts = new Map(); // by address

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some(({ begun }) => begun())) event.preventDefault();
});

export async function enrolScreen({ session, query, signal }) {
  if (!session.editable) return el("div.stack.narrow", {}, heading("Add a person"), readOnlyNote(session));
  const key = location.hash;
  if (!drafts.get(key)?.begun()) {
    const person = query.has("person") && await get(address("people", query.get("person")), signal);
    const { people } = query.has("visit") ? await get(address("people"), signal) : { people: [] };
    drafts.set(key, newDraft(session, person, query.get("visit"), people.filter((other) => !other.look_alike)));
  }
  return drafts.get(key).open(signal);
}

function newDraft(session, person, visit, people) {
  const tray = photoTray();
  const name = el("input", { name: "name", required: true, autocomplete: "off" });
  // At a site with groups, somebody new must not get every door by default.
  const groups = groupsEditor([], session, session.groups.length > 0);
  const groupsPart = el("div.stack", {}, !person && groups.element);
  const owner = select([["", "Somebody new"], ...people.sort(byName).map((other) => [other.id, other.name])], "",
    () => (name.disabled = name.parentElement.hidden = groupsPart.hidden = owner.value !== ""));
  const camera = el("div.stack");
  const startAgain = button(".quiet", "Start again", () => {
    name.value = "";
    tray.clear();
    if (visit) tray.addVisit(visit);
  }, { hidden: true });
  const begun = () => name.value !== "" || tray.parts().some(([kind]) => kind === "photo");
  let signal;
  if (visit) tray.addVisit(visit);

  function send(flag) {
    const id = person ? person.id : owner.value;
    const body = new FormData();
    if (!id) body.append("name", name.value);
    if (!id) body.append("rules", JSON.stringify({ groups: groups.read() }));
    for (const part of [...Object.entries(flag), ...tray.parts()]) body.append(...part);
    return upload(id ? address("people", id, "photos") : address("people"), body);
  }

  const showPhotos = (results) => [
    tray.mark(results),
    results.some(({ status }) => status === "held") &&
      el("p", {}, "If you save anyway, whoever a held photo shows is let in under this name."),
  ];

  async function save() {
    if (tray.parts().length === 0) throw new Error("Add at least one picture first.");
    const result = await askingFirst(send, showPhotos).catch((error) => {
      if (error.results) tray.mark(error.results);
      if (error.results && !signal.aborted) tray.element.scrollIntoView({ block: "center" });
      if (signal.aborted) error.message += " The form is kept as you left it.";
      throw error;
    });
    await tellOutcome(result, tray.mark(result.results));
    name.value = "";
    tray.clear();
    if (!signal.aborted) location.replace(`#/people/${encodeURIComponent(result.person.id)}`);
  }

  const useCamera = button("", session.publisher ? "Use a door's camera" : "Use the door camera", async () => {
    if (!camera.firstChild) {
      const { cameras } = await get(address("session"), signal); // a publisher's doors come and go
      if (cameras.length === 0) throw new Error("No door's camera can be reached now. Try again in a moment.");
      fill(camera, cameraPanel({ ...session, cameras }, tray, signal));
    }
    camera.scrollIntoView({ block: "end" });
  });
  const failure = () => person || owner.value ? "The photos were not saved" : `${name.value} was not added`;
  const element = form({ style: ".stack.narrow", label: "Save", work: save, failure },
    el("div.row.spread", {}, heading(person ? `Add photos of ${person.name}` : "Add a person"), startAgain),
    !person && el("div.card", {}, people.length > 0 && field("Who is this?", owner), field("Name", name)),
    groupsPart,
    card("Pictures",
      el("div.pair", {}, (session.publisher || session.cameras.length > 0) && useCamera, fileChooser(tray)),
      camera, tray.element,
      el("p.soft", {}, "Pictures from the door's own camera match best. Each must show this person alone.")));
  element.addEventListener("input", () => (startAgain.hidden = !begun()));

  return {
    begun,
    open(screenSignal) {
      signal = screenSignal;
      fill(camera);
      return element;
    },
  };
}

function fileChooser(tray) {
  const chooser = el("input.unseen", {
    type: "file",
    multiple: true,
    // Many systems know HEIC only by its ending.
    accept: "image/jpeg,image/png,image/webp,image/bmp,.heic,.heif",
    onchange() {
      for (const file of chooser.files) tray.addFile(file);
      chooser.value = "";
      tray.element.scrollIntoView({ block: "nearest" });
    },
  });
  return el("label.button", {}, "Choose photos", chooser);
}

function cameraPanel(session, tray, signal) {
  const live = liveView(session, signal);
  const advice = "Stand alone at the door and look at the camera.";
  const status = el("p.note", { role: "status" }, advice);
  const problem = problemNote();
  return [live.element, status, problem, button(".primary", "Take pictures", async () => {
    fill(problem);
    fill(status, "Taking pictures for a few seconds. Turn your head a little to each side…");
    try {
      const url = address("cameras", live.camera(), "capture");
      const { photos } = await call("POST", url, undefined, { signal, timeout: 60_000 });
      for (const photo of photos) tray.addFile(new File([jpeg(photo)], "camera.jpg"));
      fill(status, `Picked ${count(photos.length, "picture")}. Check that all show the right person, then save.`);
      tray.element.scrollIntoView({ block: "end" });
    } catch (error) {
      fill(status, advice);
      fill(problem, error.message);
      problem.parentElement?.scrollIntoView({ block: "end" });
    }
  })];
}

async function tellOutcome({ person, added, warnings }, marked) {
  const saved = `Saved ${count(added.length, "photo")} of ${person.name}.`;
  if (!marked && warnings.length === 0) return toast(saved);
  await ask(saved, [paragraphs(warnings.map(sentence)), marked]);
}
