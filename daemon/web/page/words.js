// Says the door's decisions in plain words.

// reason: [label on the live view, explanation in the list of visits]
const reasons = {
  no_match: ["Not recognised", "The face matches nobody who is enrolled."],
  too_small: ["Too far away", "The face was too small in the picture. Stand closer to the camera."],
  blurred: ["Blurred", "The picture was blurred. Stand still for a moment, or clean the lens."],
  too_dark: ["Too dark", "The face was too dark. Add a light at the door."],
  turned_away: ["Turned away", "The face was turned away. Look at the camera."],
  spoof: ["Not a live face", "This looked like a photo or a screen, not a live face."],
  liveness_unchecked: ["Liveness not checked",
    "The door could not check that this was a live face: the picture has no colour, " +
    "or the liveness models are missing (facegate doctor tells which)."],
  disabled: ["Access is off", "Their access is switched off."],
  out_of_hours: ["Outside their hours", "They came outside their weekly hours."],
  expired: ["Outside their dates", "Their access has ended or has not begun."],
  wrong_door: ["Not this door", "They are not allowed through this door."],
  clock_unset: ["Clock not set", "Their access depends on the time, and the door's clock is not set yet."],
};

// Takes an event, or a face of the live view.
export function verdict({ type, granted, reason }) {
  if (!type) return { tone: "waiting", label: "Looking…" };
  if (granted) return { tone: "good", label: "Let in" };
  const [label, explanation] = reasons[reason] ?? ["Refused", `Reason: ${reason?.replaceAll("_", " ")}.`];
  return { tone: type === "spoof" ? "bad" : "warn", label, explanation };
}

export const count = (n, one, many = `${one}s`) => `${n} ${n === 1 ? one : many}`;

export function when(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], { dateStyle: today ? undefined : "medium", timeStyle: "short" });
}
