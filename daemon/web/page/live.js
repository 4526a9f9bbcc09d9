// The live view. It asks for one frame at a time, so a slow phone gets fewer frames, never late ones.
import { address, get, jpeg } from "./api.js";
import { el, field, fill, poll } from "./dom.js";
import { verdict } from "./words.js";

const frameInterval = 80;

export function liveView(cameras, signal) {
  const chooser = el("select", {}, cameras.map((name) => el("option", { value: name }, name)));
  const canvas = el("canvas", { role: "img", ariaLabel: "Live picture from the door" });
  const boxes = el("div");
  const status = el("p", { role: "status" }, "Waiting for the camera…");
  const frame = el("div.live", {}, canvas, boxes, status);

  poll(signal, async () => {
    const started = performance.now();
    try {
      const view = await get(address("cameras", chooser.value, "view"), signal);
      const picture = await createImageBitmap(jpeg(view.jpeg));
      Object.assign(canvas, { width: picture.width, height: picture.height }).getContext("2d").drawImage(picture, 0, 0);
      picture.close();
      frame.style.aspectRatio = `${view.width} / ${view.height}`;
      frame.style.maxWidth = `${65 * view.width / view.height}vh`;
      fill(boxes, view.faces.map((face) => box(face, view)));
      fill(status);
      return frameInterval - (performance.now() - started);
    } catch (error) {
      fill(boxes);
      if (status.textContent !== error.message) fill(status, error.message);
      return 1000;
    }
  });
  return { element: el("div.stack", {}, cameras.length > 1 && field("Camera", chooser), frame),
    camera: () => chooser.value };
}

function box(face, view) {
  const [x, y, width, height] = face.box;
  const { tone, label } = verdict(face);
  const element = el(`div.box.${tone}`, {}, el("span", {}, face.name && [el("bdi", {}, face.name), " · "], label));
  element.classList.toggle("high", y < view.height / 8);
  Object.assign(element.style, {
    left: `${100 * x / view.width}%`,
    top: `${100 * y / view.height}%`,
    width: `${100 * width / view.width}%`,
    height: `${100 * height / view.height}%`,
  });
  return element;
}
