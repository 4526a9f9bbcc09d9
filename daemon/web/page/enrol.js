// Adds a person, or photos to a person. Pictures from any source wait in a tray until they are saved.
import { address, call, get, jpeg } from "./api.js";
import { ask, button, card, el, field, fill, form, heading, problemNote, toast } from "./dom.js";
import { liveView } from "./live.js";
import { readOnlyNote } from "./people.js";
import { count } from "./words.js";

export async function enrolScreen({ session, query, signal }) {
  if (session.read_only) return el("div.stack.narrow", {}, heading("Add a person"), readOnlyNote());
  const person = query.has("person") && await get(address("people", query.get("person")), signal);
  const tray = photoTray(signal);
  const name = el("input", { name: "name", required: true, autocomplete: "off" });
  const owner = el("select", { onchange: () => (name.disabled = name.parentElement.hidden = owner.value !== "") },
    el("option", { value: "" }, "Somebody new"));

  if (query.has("visit")) {
    tray.addVisit(query.get("visit"));
    const { people } = await get(address("people"), signal);
    for (const other of people) owner.append(el("option", { value: other.id }, other.name));
  }

  async function save() {
    if (tray.parts().length === 0) throw new Error("Add at least one picture first.");
    const id = person ? person.id : owner.value;
    const body = new FormData();
    if (!id) body.append("name", name.value);
    for (const part of tray.parts()) body.append(...part);
    const result = await call("POST", id ? address("people", id, "photos") : address("people"), body);
    await report(result);
    if (!signal.aborted) location.hash = `#/people/${result.person.id}`;
  }

  return form(".stack.narrow", "Save", save,
    heading(person ? `Add photos of ${person.name}` : "Add a person"),
    !person && el("div.card", {}, owner.length > 1 && field("Who is this?", owner), field("Name", name)),
    card("Pictures",
      el("p.soft", {},
        "Pictures from the door's own camera match best. About five, each of this person alone, are enough."),
      sources(session, tray, signal),
      tray.element));
}

function photoTray(signal) {
  const element = el("ul.photos", { ariaLabel: "Pictures to save" });
  function show(part, src, alt) {
    const item = el("li", { formPart: part }, el("img", { src, alt }),
      button("", "×", () => item.remove(), { ariaLabel: `Leave out ${alt}` }));
    element.append(item);
  }
  return {
    element,
    parts: () => [...element.children].map((item) => item.formPart),
    addVisit: (id) => show(["visit", id], address("visits", id, "picture"), "the visit's picture"),
    add(file) {
      const src = URL.createObjectURL(file);
      signal.addEventListener("abort", () => URL.revokeObjectURL(src));
      show(["photo", file], src, file.name);
    },
  };
}

function sources(session, tray, signal) {
  const camera = el("div.stack");
  const chooser = el("input.unseen", {
    type: "file",
    multiple: true,
    // Naming the formats makes an iPhone convert its HEIC photos.
    accept: "image/jpeg,image/png,image/webp,image/bmp",
    onchange() {
      for (const file of chooser.files) tray.add(file);
      chooser.value = "";
    },
  });
  const useCamera = button("", "Use the door camera", () => {
    if (!camera.firstChild) fill(camera, cameraPanel(session.cameras, tray, signal));
  });
  return [el("div.pair", {}, session.cameras.length > 0 && useCamera,
    el("label.button", {}, "Choose photos", chooser)), camera];
}

function cameraPanel(cameras, tray, signal) {
  const live = liveView(cameras, signal);
  const advice = "Stand alone at the door and look at the camera.";
  const status = el("p.note", { role: "status" }, advice);
  const problem = problemNote();
  return [live.element, status, problem, button(".primary", "Take pictures", async () => {
    fill(problem);
    fill(status, "Taking pictures for a few seconds. Turn your head a little to each side…");
    try {
      const { photos } = await call("POST", address("cameras", live.camera(), "capture"), undefined, signal);
      for (const photo of photos) tray.add(new File([jpeg(photo)], "camera.jpg"));
      fill(status, `Picked ${count(photos.length, "picture")}. Check that all show the right person, then save.`);
      tray.element.closest("form").scrollIntoView({ block: "end" });
    } catch (error) {
      fill(status, advice);
      fill(problem, error.message);
    }
  })];
}

async function report({ person, added, skipped, warnings }) {
  const saved = `Saved ${count(added.length, "photo")} of ${person.name}.`;
  const notes = [...warnings, ...skipped.map(({ file, reason }) => `${file} was left out: ${reason}`)];
  if (notes.length === 0) return toast(saved);
  await ask(saved, notes.map((note) => el("p.note.warn", {}, note)));
}
