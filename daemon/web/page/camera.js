// Sets a camera's rotation and zone on its live picture.
import { address, call, get } from "./api.js";
import { button, form, toast } from "./controls.js";
import { el, field, heading, say } from "./dom.js";
import { liveView, place } from "./live.js";
import { list } from "./words.js";

const wholePicture = { left: 0, top: 0, right: 1, bottom: 1 };
const sides = Object.keys(wholePicture);
const smallestSide = 0.1; // a shorter drag is taken for a slip

const percent = (fraction) => Math.round(100 * fraction);
const turnedRight = ({ left, top, right, bottom }) => ({ left: 1 - bottom, top: left, right: 1 - top, bottom: right });
const usable = (zone) => Math.min(zone.right - zone.left, zone.bottom - zone.top) > smallestSide - 0.005;

export async function cameraScreen({ session, id, signal }) {
  const url = address("cameras", id, "setup");
  let saved = await get(url, signal);
  let { zone, rotate } = saved;
  const live = liveView(session, signal, { cameras: [id], turn: () => (rotate - saved.rotate + 360) % 360 });
  const outline = el("div.zone");
  const unsaved = el("p.note", { role: "status" });
  const inputs = sides.map((side) => el("input", {
    type: "number", min: 0, max: 100, required: true,
    onchange: ({ target }) => setZone({ ...zone, [side]: target.value / 100 }),
  }));
  const changes = () => [
    rotate !== saved.rotate && "rotation",
    sides.some((side) => percent(zone[side]) !== percent(saved.zone[side])) && "zone",
  ].filter(Boolean);

  function setZone(drawn) {
    if (usable(drawn)) zone = Object.fromEntries(sides.map((side) => [side, percent(drawn[side]) / 100]));
    place(outline, zone);
    sides.forEach((side, i) => (inputs[i].value = percent(zone[side])));
    say(unsaved, changes().length ? `Not saved yet: ${list(changes())}.` : "");
  }

  function turn() {
    rotate = (rotate + 90) % 360;
    setZone(turnedRight(zone));
  }

  async function save() {
    const changed = changes();
    if (changed.length === 0) return toast("Nothing has changed.");
    try {
      saved = await call("PUT", url, { zone, rotate, revision: saved.revision });
    } catch (error) {
      if (error.code === "stale") ({ zone, rotate } = saved = await get(url));
      throw error;
    } finally {
      setZone(zone);
    }
    toast(`Saved the camera's ${list(changed)}.`);
  }

  signal.addEventListener("abort", () => unsaved.textContent && toast("You left before the camera was saved."));
  live.frame.append(outline);
  onDrag(live.frame, (dragged) => place(outline, dragged), setZone);
  setZone(zone);
  return form({
    style: ".stack.narrow", label: "Save", work: save, note: unsaved, failure: () => "The camera was not set up",
  },
  heading(`Camera “${id}”`),
  el("p.soft", {}, "Turn it upright, then drag across the part where faces count."),
  el("div.pair", {},
    button(".repeats", "Turn right", turn), button("", "Whole picture", () => setZone(wholePicture))),
  live.element,
  el("details", {}, el("summary", {}, "Type the zone's edges"),
    el("div.pair", {}, sides.map((side, i) => field(`${side[0].toUpperCase()}${side.slice(1)} (%)`, inputs[i])))));
}

// Calls move during a drag over frame, and drop at its end, with the rectangle in fractions of the frame.
function onDrag(frame, move, drop) {
  const clamp = (fraction) => Math.min(Math.max(fraction, 0), 1);
  let start;
  function rectangle(end) {
    const { x, y, width, height } = frame.getBoundingClientRect();
    const xs = [start, end].map(({ clientX }) => clamp((clientX - x) / width));
    const ys = [start, end].map(({ clientY }) => clamp((clientY - y) / height));
    return { left: Math.min(...xs), top: Math.min(...ys), right: Math.max(...xs), bottom: Math.max(...ys) };
  }
  frame.onpointerdown = (event) => {
    start = event;
    frame.setPointerCapture(event.pointerId);
  };
  frame.onpointermove = (event) => start && move(rectangle(event));
  frame.onpointerup = frame.onpointercancel = (event) => {
    if (start) drop(rectangle(event.type === "pointerup" ? event : start));
    start = undefined;
  };
}
