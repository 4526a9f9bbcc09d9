// The live view. It asks for one frame at a time, so a slow phone gets fewer frames, never late ones.
import { address, get, jpeg, poll } from "./api.js";
import { el, field, fill, say, select } from "./dom.js";
import { expectedResult } from "./notices.js";
import { verdict } from "./words.js";

const frameInterval = 80;
const frameLife = 2500; // an older picture is taken off the screen
const timeout = 4000;

// turn returns degrees by which to turn the picture clockwise. findVisit looks up a visit by its id.
export function liveView(session, signal, { cameras = session.cameras, turn = () => 0, findVisit } = {}) {
  const chooser = select(cameras.map((name) => [name, name]), cameras[0], () => blank("Waiting for the camera…"));
  const canvas = el("canvas", { role: "img", ariaLabel: "Live picture from the door" });
  const boxes = el("div");
  const status = el("p", { role: "status" }, "Waiting for the camera…");
  const frame = el("div.live", {}, canvas, boxes, status);
  let expiry;

  function blank(message) {
    canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
    fill(boxes);
    say(status, message);
  }

  function show(view, picture) {
    drawTurned(canvas, picture, turn());
    frame.style.aspectRatio = `${canvas.width} / ${canvas.height}`;
    frame.style.setProperty("--ratio", canvas.width / canvas.height);
    fill(boxes, turn() === 0 && view.faces.map((face) => {
      const { lock, delivery } = findVisit?.(face.visit) ?? expectedResult(session);
      return box({ ...face, lock, delivery }, view);
    }));
    fill(status);
    clearTimeout(expiry);
    expiry = setTimeout(() => status.textContent || blank("No new picture has come. Trying again…"), frameLife);
  }

  poll(signal, async () => {
    const started = performance.now();
    const camera = chooser.value;
    try {
      const view = await get(address("cameras", camera, "view"), signal, timeout);
      const picture = await createImageBitmap(jpeg(view.jpeg));
      if (camera === chooser.value) show(view, picture);
      picture.close();
      return frameInterval - (performance.now() - started);
    } catch (error) {
      blank(`${error.message} Trying again…`);
      return 1000;
    }
  });
  return {
    frame,
    element: el("div.stack", {}, (cameras.length > 1 || session.publisher) && field("Camera", chooser), frame),
    camera: () => chooser.value,
  };
}

function drawTurned(canvas, picture, degrees) {
  const { width, height } = picture;
  Object.assign(canvas, degrees % 180 ? { width: height, height: width } : { width, height });
  const context = canvas.getContext("2d");
  context.translate(canvas.width / 2, canvas.height / 2);
  context.rotate(degrees * Math.PI / 180);
  context.drawImage(picture, -width / 2, -height / 2);
  context.resetTransform();
}

// Places an element on the picture, by fractions of its width and height.
export function place(element, { left, top, right, bottom }) {
  element.style.inset = [top, 1 - right, 1 - bottom, left].map((part) => `${100 * part}%`).join(" ");
  return element;
}

function box(face, view) {
  const [x, y, width, height] = face.box;
  const edges = {
    left: x / view.width, top: y / view.height, right: (x + width) / view.width, bottom: (y + height) / view.height,
  };
  const { tone, label } = verdict(face);
  const caption = el(`div.caption.${tone}`, {},
    face.name && el("bdi", {}, face.name), el("span", {}, face.name && " · ", label));
  // Shifted by as much of its own width as it lies along the picture, a caption never leaves it.
  const along = 100 * Math.min(Math.max((edges.left + edges.right) / 2, 0), 1);
  Object.assign(caption.style, {
    left: `${along}%`, translate: `-${along}%`, top: `max(0%, ${100 * edges.top}% - 1.9rem)`,
  });
  return [place(el(`div.box.${tone}`), edges), caption];
}
