// The screens that have no tab of their own.
import { el, heading } from "./dom.js";

export function moreScreen({ session }) {
  const entries = [
    !session.read_only && ["groups", "Groups and holidays", "Doors and hours that many people share."],
    !session.read_only && ["import", "Import and export", "Everybody as a spreadsheet."],
    session.history && ["attendance", "Attendance", "When each person was first and last allowed in, by day."],
    session.history && ["changes", "Changes", "Who changed what."],
    ["operators", "Operators", "Who can log in to this page."],
  ];
  return el("div.stack.narrow", {}, heading("More"),
    el("p.soft", {}, "You are logged in as ", el("bdi", {}, session.operator.name),
      session.administrator ? ", an administrator." : ", a viewer, who can change nothing."),
    el("ul.stack", {}, entries.filter(Boolean).map(([section, title, text]) =>
      el("li", {}, el("a.card.person", { href: `#/${section}` },
        el("div", {}, el("strong", {}, el("bdi", {}, title)), el("span.soft", {}, text)))))));
}
