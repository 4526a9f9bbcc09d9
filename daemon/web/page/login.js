// The login. It covers the screen without ending it, so that nothing typed or chosen there is lost.
import { address, call } from "./api.js";
import { form } from "./controls.js";
import { el, field, fill, heading } from "./dom.js";

let pending;

// Resolves once the user has logged in. code is that of the refusal.
export function logIn(code) {
  pending ??= new Promise((resolve) => {
    const cover = el("dialog.login", { ariaLabel: "Log in", onclose: () => cover.isConnected && cover.showModal() });
    function done() {
      pending = undefined;
      cover.remove();
      resolve();
    }
    document.body.append(fill(cover, code === "no_password" ? firstRunForm(done) : passwordForm(done)));
    cover.showModal();
  });
  return pending;
}

export async function logOut() {
  await call("DELETE", address("session"));
  location.reload();
}

function passwordForm(done) {
  const name = el("input", { name: "username", autocomplete: "username", autocapitalize: "none" });
  const password = el("input", {
    type: "password", name: "password", autocomplete: "current-password", required: true, autofocus: true,
  });
  const work = () => call("POST", "login", { name: name.value, password: password.value }).then(done);
  return form({ style: ".card", label: "Log in", work },
    heading("Log in"),
    document.querySelector("main h1") && el("p", {}, "Your session has ended. Log in to carry on where you were."),
    field("Your name", name, "Leave it empty to use the owner's password."),
    field("Password", password,
      "Forgotten? Ask an administrator, or run “sudo facegate password” on the computer that runs facegate."));
}

const firstRunForm = (done) => form({ style: ".card", label: "I have set it", work: async () => done() },
  heading("Choose a password"),
  el("p", {}, "This door has no password yet, so nobody can log in. Set one in a terminal on the door's computer:"),
  el("code", {}, "sudo facegate password"),
  el("p.soft", {}, "If you started facegate by hand, use the command that it printed instead."));
