// "That is not me": reports a wrong name, and says what the door did about it.
import { address, call, sentence, thumbnail } from "./api.js";
import { ask, el, portrait, toast } from "./dom.js";

export async function reportNotMe({ event, picture }, session) {
  const { person } = event;
  const sure = await ask(`Was this somebody other than ${person.name}?`, [
    picture && portrait(address("visits", event.visit, "picture")),
    el("p", {}, picture && !session.read_only
      ? "The door will keep this picture as a look-alike who has no access, and refuse faces that are closer to it." +
        " You can undo that under People."
      : "The door cannot learn from this visit, but it will record the mistake."),
  ], "Report it");
  if (!sure) return;

  const report = await call("POST", address("visits", event.visit, "not-me"));
  const photo = !session.read_only && report.matched_photo;
  const remove = await ask("Reported", [
    report.look_alike
      ? el("p", {}, `This face is now kept as “${report.look_alike.name}”, with no access.`)
      : el("p", {}, `The mistake is on record, but nothing else has changed. ${sentence(report.why_not)}`),
    photo && [
      el("div.row", {}, portrait(thumbnail(person, photo))),
      el("p", {},
        `Of the photos of ${person.name}, this one was the closest. Erase it if it is poor, or shows somebody else.`),
    ],
  ], ...photo ? ["Erase it", "Keep it"] : []);
  if (!remove) return;
  await call("DELETE", address("people", person.id, "photos", photo));
  toast("The photo is erased.");
}
