// The pictures that wait to be saved, each with what the door has said of it.
import { address } from "./api.js";
import { button } from "./controls.js";
import { el, fill, photoTile } from "./dom.js";
import { sentence } from "./words.js";

// By a result's status. A photo that was added has a reason only if it is in doubt.
const marks = {
  skipped: { tone: "bad", label: "Left out" },
  held: { tone: "warn", label: "Held back" },
  added: { tone: "warn", label: "Saved, but check it" },
  usable: { tone: "warn", label: "Check this" },
};

export function photoTray() {
  const element = el("ul.photos", { ariaLabel: "Pictures to save" });
  let pictures = [];

  function show(changed) {
    for (const gone of pictures) if (!changed.includes(gone)) URL.revokeObjectURL(gone.src);
    pictures = changed;
    fill(element, pictures.map((picture) => photoTile(picture,
      button("", "×", () => show(pictures.filter((other) => other !== picture)),
        { ariaLabel: `Leave out ${picture.name}` }))));
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const add = (part, src, name) => show([...pictures, { part, src, name }]);

  return {
    element,
    parts: () => pictures.map(({ part }) => part),
    addFile: (file) => add(["photo", file], URL.createObjectURL(file), file.name),
    addVisit: (id) => add(["visit", id], address("visits", id, "picture"), "the visit's picture"),
    clear: () => show([]),
    // Marks the pictures by the door's results, and returns a copy of the marked ones for a dialog.
    mark(results = []) {
      for (const picture of pictures) delete picture.mark;
      for (const { index, status, reason } of results) {
        if (reason) pictures[index].mark = { ...marks[status], reason: sentence(reason) };
      }
      show(pictures);
      const marked = pictures.filter(({ mark }) => mark);
      return marked.length > 0 && el("ul.photos", {}, marked.map((picture) => photoTile(picture)));
    },
  };
}
