// The site's groups and holidays.
import { address, call, follow, withQuery } from "./api.js";
import { ask, button, form, paragraphs, toast } from "./controls.js";
import { card, el, field, heading, keyedList, problemNote, say } from "./dom.js";
import { describeAccess } from "./group.js";
import { readOnlyNote } from "./people.js";
import { count, dayName, sentence } from "./words.js";

const holidayName = (holiday) => holiday.split("..").map((day) => dayName(day.trim())).join(" to ");

export async function groupsScreen({ session, signal }) {
  const groups = el("ul.people");
  const holidays = el("ul.lines");
  const noGroups = el("p.soft");
  const closed = el("p.soft");
  const problem = problemNote();
  const showGroups = keyedList(groups, tile);
  const showHolidays = keyedList(holidays, (holiday) => el("li.row.spread", {}, holidayName(holiday),
    session.editable &&
      button(".quiet", "Remove", () => remove(holiday), { ariaLabel: `Remove ${holidayName(holiday)}` })));

  async function remove(holiday) {
    const effect = paragraphs([`Every group has its usual hours again on ${holidayName(holiday)}.`]);
    if (!await ask("Remove this holiday?", effect, "Remove it")) return;
    await call("PATCH", address("holidays"), { remove: [holiday] }).finally(refresh);
    toast("The holiday is removed.");
  }

  const refresh = await follow(address("groups"), {
    signal,
    interval: 5000,
    draw(answer) {
      const shut = answer.groups.filter((group) => group.closed_on_holidays).map(({ name }) => name);
      showGroups(answer.groups);
      showHolidays(answer.holidays);
      say(noGroups, answer.groups.length ? "" : "There are none yet. A group gives doors and hours to many people.");
      say(closed, shut.length ? `Closed on holidays: ${shut.join(", ")}.`
        : "No group is closed on holidays, so they keep nobody out.");
      say(problem);
    },
    fail: (error) => say(problem, error.message),
  });
  return [
    el("div.row.spread", {}, heading("Groups"),
      session.editable && el("a.button.primary", { href: "#/groups?new" }, "Add a group")),
    session.read_only && readOnlyNote(session), problem, noGroups, groups,
    !session.read_only && el("div.columns", {},
      card("Holidays", closed, holidays, session.editable && holidayForm(refresh))),
  ];
}

function tile(group) {
  return el("li", {}, el("a.card.person", { href: withQuery("#/groups", { name: group.name }) },
    el("div", {},
      el("div.row", {}, el("strong", {}, el("bdi", {}, group.name)),
        el("span.soft", {}, count(group.members, "member"))),
      group.problem ? el("p.note.bad", {}, "Its file is damaged, so it grants nothing.")
        : describeAccess(group.access).map((line) => el("p.soft", {}, line)),
      group.warnings?.map((warning) => el("p.note.warn", {}, sentence(warning))))));
}

function holidayForm(refresh) {
  const first = el("input", { type: "date", required: true });
  const last = el("input", { type: "date" });
  async function add() {
    if (last.value && last.value < first.value) throw new Error("The holiday would end before it begins.");
    const holiday = last.value > first.value ? `${first.value}..${last.value}` : first.value;
    await call("PATCH", address("holidays"), { add: [holiday] }).finally(refresh);
    first.value = last.value = "";
    toast(`Added the holiday ${holidayName(holiday)}.`);
  }
  return form({ style: ".stack.inline", label: "Add the holiday", work: add },
    el("div.pair", {}, field("Holiday", first), field("Until, if longer", last)));
}
