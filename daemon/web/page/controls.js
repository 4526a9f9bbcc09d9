// Buttons, forms and dialogs. Each runs its work once at a time, and shows a failure wherever the user is by then.
import { el, fill, problemNote } from "./dom.js";
import { sentence } from "./words.js";

const doubleTapTime = 600;
const doubleTapDistance = 32;
let lastTap = { time: -Infinity };
let toastTimer;

// The second tap of a double tap does nothing, whichever control the first one has put under the finger.
addEventListener("click", (event) => {
  if (event.detail === 0) return; // a key press
  const tap = { time: event.timeStamp, x: event.clientX, y: event.clientY };
  const repeated = tap.time - lastTap.time < doubleTapTime &&
    Math.hypot(tap.x - lastTap.x, tap.y - lastTap.y) < doubleTapDistance;
  lastTap = tap;
  if (!repeated || !event.target.closest("a, button:not(.repeats)")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

export function toast(message) {
  const element = fill(document.querySelector("#toast"), message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), 5000);
}

// Shows a dialog, and resolves to whether its action, if it has one, was chosen.
export function ask(title, body, action, decline = action ? "Cancel" : "Close") {
  const dialog = el("dialog", { ariaLabel: title },
    el("form.stack", { method: "dialog" }, el("h2", {}, title), body,
      el("div.pair.actions", {},
        el("button", { type: "button", autofocus: true, onclick: () => dialog.close("no") }, decline),
        action && el("button.danger", { value: "yes" }, action))));
  document.body.append(dialog);
  dialog.showModal();
  dialog.scrollTop = 0;
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

export const paragraphs = (texts) => texts.filter(Boolean).map((text) => el("p", {}, text));

export function showFailure(error, title = "That did not work") {
  if (error.name !== "AbortError") ask(title, paragraphs([error.message]));
}

async function whileBusy(control, work, fail) {
  if (control.disabled) return;
  const focused = document.activeElement === control;
  control.disabled = true;
  try {
    await work();
  } catch (error) {
    fail(error);
  } finally {
    control.disabled = false;
    if (focused && document.activeElement === document.body) control.focus({ preventScroll: true });
  }
}

export function button(style, label, work, props = {}) {
  const control = el(`button${style}`, { type: "button", ...props }, label);
  control.onclick = () => whileBusy(control, work, showFailure);
  return control;
}

// The button and any refusal stay in sight at the foot of the screen. The fields are locked during work.
// failure returns the title under which a refusal is shown if the form has left the screen.
export function form({ style, label, work, failure, note }, ...children) {
  const problem = problemNote();
  const submit = el("button.primary", {}, label);
  const fields = el("fieldset.stack.plain", {}, children);
  function fail(error) {
    fill(problem, error.message);
    if (!problem.isConnected) showFailure(error, failure?.());
  }
  return el(`form${style}`, {
    oninput: () => fill(problem),
    async onsubmit(event) {
      event.preventDefault();
      fill(problem);
      await whileBusy(submit, () => {
        fields.disabled = true;
        return work().finally(() => (fields.disabled = false));
      }, fail);
    },
  }, fields, el("div.stack.actions", {}, problem, note, submit));
}

// Offers to save when the user leaves a screen while unsaved has a text, unless its form is saving already.
export function guardUnsaved({ signal, unsaved, question, save, failure }) {
  async function offerToSave() {
    if (!unsaved.textContent || unsaved.closest("form").querySelector(".primary:disabled")) return;
    if (await ask(question(), paragraphs([unsaved.textContent]), "Save them", "Discard them")) await save();
  }
  signal.addEventListener("abort", () => offerToSave().catch((error) => showFailure(error, failure())));
  addEventListener("beforeunload", (event) => unsaved.textContent && event.preventDefault(), { signal });
}

// Calls send with {ask: true}. If the door has questions, it puts them, and on a yes calls send with
// {confirm: true}. showPhotos turns the door's results into the dialog's part about photos.
export async function askingFirst(send, showPhotos) {
  try {
    return await send({ ask: true });
  } catch (error) {
    if (error.code !== "unconfirmed") throw error;
    const { questions = [], results = [] } = error;
    const others = questions.filter((question) => !results.some(({ reason }) => reason && question.endsWith(reason)));
    const body = [paragraphs(others.map(sentence)), showPhotos?.(results)];
    if (await ask("Please check", body, "Save anyway", "Go back")) return send({ confirm: true });
    throw new Error("Nothing was saved.");
  }
}
