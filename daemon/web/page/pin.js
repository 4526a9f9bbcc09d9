// A person's PIN. It is never shown again once it is set.
import { call } from "./api.js";
import { ask, button, form, paragraphs, toast } from "./controls.js";
import { card, el, field, say } from "./dom.js";

// draw shows a person's newest state.
export function pinCard(url, refresh) {
  const state = el("p.soft");
  const [pin, again] = [0, 1].map(() =>
    el("input", { type: "password", inputMode: "numeric", autocomplete: "new-password", required: true }));
  let name;

  async function save() {
    if (!/^\d{4,12}$/.test(pin.value)) throw new Error("A PIN is 4 to 12 digits.");
    if (pin.value !== again.value) throw new Error("The two differ, so the PIN was not saved.");
    await call("PATCH", url, { pin: pin.value }).finally(refresh);
    pin.value = again.value = "";
    setter.open = false;
    toast(`Saved the PIN of ${name}.`);
  }

  const remove = button(".quiet", "Remove the PIN", async () => {
    const effect = paragraphs(["They cannot pass where a PIN is required until they have a new one."]);
    if (!await ask(`Remove the PIN of ${name}?`, effect, "Remove it")) return;
    await call("PATCH", url, { pin: "" }).finally(refresh);
    toast(`${name} has no PIN.`);
  });
  const setter = el("details", {}, el("summary", {}, "Set a new PIN"),
    form({ style: ".stack.inline", label: "Save the PIN", work: save, failure: () => "The PIN was not saved" },
      el("div.pair", {}, field("New PIN", pin), field("Once more", again))));
  return {
    element: card("PIN", el("div.row.spread", {}, state, remove), setter),
    draw(person) {
      name = person.name;
      say(state, `They have ${person.has_pin ? "a PIN" : "none"}. Only a door that is set to do so asks for one.`);
      remove.hidden = !person.has_pin;
    },
  };
}
