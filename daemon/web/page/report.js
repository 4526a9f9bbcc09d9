// "That is not me": reports a wrong name, says what the door did about it, and takes a report back.
import { address, call, thumbnail } from "./api.js";
import { ask, paragraphs, toast } from "./controls.js";
import { el, link, portrait } from "./dom.js";
import { sentence } from "./words.js";

export async function reportNotMe({ event, person }, refresh) {
  const sure = await ask(`Was this somebody other than ${person.name}?`, [
    portrait(address("visits", event.visit, "picture")),
    el("p", {}, "The door will keep this picture as a look-alike who has no access, " +
      "and refuse faces that are closer to it. You can undo that."),
  ], "Report it");
  if (!sure) return;

  const report = await call("POST", address("visits", event.visit, "not-me")).finally(refresh);
  await ask("Reported", [
    paragraphs([report.look_alike
      ? `This face is now kept as “${report.look_alike.name}”, with no access.`
      : `The mistake is on record, but nothing else has changed. ${sentence(report.why_not)}`]),
    report.matched_photo && [
      el("div.row", {}, portrait(thumbnail(person, report.matched_photo)),
        link(`#/people/${encodeURIComponent(person.id)}`, "See their photos")),
      el("p", {}, `This photo of ${person.name} was the closest. Erase it if it is poor, or shows somebody else.`),
    ],
  ]);
}

export async function undoReport({ event }) {
  const sure = await ask("Undo the report?",
    paragraphs([`The door will forget this face, and may take it for ${event.person.name || "them"} again.`]),
    "Undo it");
  if (!sure) return;
  await call("DELETE", address("visits", event.visit, "not-me"));
  toast("The report is undone.");
}
