// Builds the page's elements. Strings only ever become text nodes, so no name can turn into markup.

// el("a.button.primary", {href}, "text", child): props are DOM properties; children may be nested or falsy.
export function el(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), props);
  element.classList.add(...classes);
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const heading = (text) => el("h1", { tabIndex: -1 }, text);

export const card = (title, ...children) => el("section.card", {}, el("h2", {}, title), children);

export const field = (label, input, hint) => el("label.field", {}, label, input, hint && el("span.soft", {}, hint));

export const problemNote = () => el("p.note.bad", { role: "alert" });

export const portrait = (src, name) => src
  ? el("img.portrait", { src, alt: "", loading: "lazy" })
  : el("span.portrait", { ariaHidden: "true" }, [...(name ?? "?")][0]);

let toastTimer;

export function toast(message) {
  const element = fill(document.querySelector("#toast"), message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), 5000);
}

// Runs work with its button disabled, and hands a failure's message to report.
async function whileBusy(control, work, report) {
  const focused = document.activeElement === control;
  control.disabled = true;
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") report(error.message);
  } finally {
    control.disabled = false;
    if (focused && document.activeElement === document.body) control.focus({ preventScroll: true });
  }
}

export function button(style, label, work, props = {}) {
  const control = el(`button${style}`, { type: "button", ...props }, label);
  control.onclick = () => whileBusy(control, work, toast);
  return control;
}

export function form(style, submitLabel, work, ...children) {
  const problem = problemNote();
  const submit = el("button.primary", {}, submitLabel);
  return el(`form${style}`, {
    onsubmit(event) {
      event.preventDefault();
      fill(problem);
      whileBusy(submit, work, (message) => fill(problem, message));
    },
  }, children, problem, submit);
}

// Shows a dialog, and resolves to whether its action, if it has one, was chosen.
export function ask(title, body, action, decline = action ? "Cancel" : "Close") {
  const dialog = el("dialog", { ariaLabel: title },
    el("form.stack", { method: "dialog" }, el("h2", {}, title), body,
      el("div.pair", {},
        el("button", { value: "no", autofocus: true }, decline),
        action && el("button.danger", { value: "yes" }, action))));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

// Calls step again and again until signal aborts, but not while the page is hidden.
// step returns the milliseconds to wait.
export async function poll(signal, step) {
  while (!signal.aborted) {
    const wait = document.hidden ? 300 : await step();
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}
