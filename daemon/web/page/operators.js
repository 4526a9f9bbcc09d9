// Who can log in, and what each may do.
import { address, call, follow } from "./api.js";
import { ask, button, form, paragraphs, toast } from "./controls.js";
import { card, el, field, heading, keyedList, problemNote, say, select } from "./dom.js";
import { capital } from "./words.js";

const roles = {
  viewer: { title: "a viewer", effect: "They can look at everything, but change nothing and open no door." },
  administrator: { title: "an administrator", effect: "They can change everything, including who is let in." },
};

function passwordFields() {
  const [first, again] = [0, 1].map(() =>
    el("input", { type: "password", autocomplete: "new-password", required: true, minLength: 10 }));
  return {
    element: [field("New password", first, "10 characters or more."), field("Once more", again)],
    read() {
      if (first.value !== again.value) throw new Error("The two passwords differ, so nothing was saved.");
      return first.value;
    },
    clear: () => (first.value = again.value = ""),
  };
}

export async function operatorsScreen({ session, signal }) {
  const list = el("ul.lines");
  const problem = problemNote();
  const show = keyedList(list, (operator) => row(operator, session, () => refresh()));
  const refresh = await follow(address("operators"), {
    signal,
    interval: 5000,
    draw({ operators }) {
      show(operators);
      say(problem);
    },
    fail: (error) => say(problem, error.message),
  });
  return el("div.stack.narrow", {}, heading("Operators"), problem, el("div.card", {}, list),
    session.administrator && card("Add an operator", addForm(refresh)));
}

function row({ name, role }, session, refresh) {
  const url = address("operators", name);
  const self = name === session.operator.name;
  const other = role === "viewer" ? "administrator" : "viewer";

  async function changeRole() {
    if (!await ask(`Make ${name} ${roles[other].title}?`, paragraphs([roles[other].effect]), "Change it")) return;
    await call("PATCH", url, { role: other }).finally(refresh);
    toast(`${name} is now ${roles[other].title}.`);
  }

  async function newPassword() {
    const password = passwordFields();
    const body = [password.element, paragraphs([`${self ? "You" : "They"} will have to log in again.`])];
    if (!await ask(`A new password for ${name}`, body, "Set it")) return;
    await call("PATCH", url, { password: password.read() });
    toast(`${name} has a new password.`);
  }

  async function remove() {
    if (!await ask(`Remove the login of ${name}?`, paragraphs(["They are logged out at once."]), "Remove it")) return;
    await call("DELETE", url).finally(refresh);
    toast(`${name} can no longer log in.`);
  }

  const action = (label, work) => button(".quiet", label, work, { ariaLabel: `${label}: ${name}` });
  return el("li", {},
    el("div.row", {}, el("strong", {}, el("bdi", {}, name)), el("span.badge", {}, capital(role)),
      self && el("span.soft", {}, "you")),
    name === "owner" && el("p.soft", {}, "The password that logs in with no name."),
    session.administrator && el("div.row.links", {},
      action("New password", newPassword),
      !self && name !== "owner" && action(`Make ${other}`, changeRole),
      !self && action("Remove", remove)));
}

function addForm(refresh) {
  const name = el("input", { required: true, autocomplete: "off", autocapitalize: "none" });
  const role = select(Object.keys(roles).map((each) => [each, capital(each)]), "viewer", explain);
  const effect = el("p.soft");
  const password = passwordFields();
  function explain() {
    say(effect, roles[role.value].effect);
  }
  async function add() {
    const operator = { name: name.value, role: role.value, password: password.read() };
    await call("POST", address("operators"), operator).finally(refresh);
    name.value = "";
    role.value = "viewer";
    password.clear();
    explain();
    toast(`${operator.name} can now log in, as ${roles[operator.role].title}.`);
  }
  explain();
  return form({ style: ".stack.inline", label: "Add the operator", work: add, failure: () => "Nobody was added" },
    field("Name", name), field("Role", role), effect, password.element);
}
