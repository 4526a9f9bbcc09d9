// Says the door's decisions, dates and numbers in plain words.

// reason: [label on the live view, explanation in the list of visits]
const reasons = {
  no_match: ["Not recognised", "The face matches nobody who is enrolled."],
  too_small: ["Too far away", "The face was too small in the picture. Stand closer to the camera."],
  blurred: ["Blurred", "The picture was blurred. Stand still for a moment, or clean the lens."],
  too_dark: ["Too dark", "The face was too dark. Add a light at the door."],
  turned_away: ["Turned away", "The face was turned away. Look at the camera."],
  frozen: ["Picture is frozen", "The camera repeated an old picture. If that goes on, restart the camera."],
  delayed: ["Picture came late", "The camera's pictures came too late to trust. Check its connection."],
  pin_required: ["PIN needed", "They were recognised, but did not give their PIN."],
  cool_down: ["Back too soon"], // only in the live view
  spoof: ["Not a live face", "This looked like a photo or a screen, not a live face."],
  liveness_unchecked: ["Liveness not checked", "The door could not check that this was a live face: " +
    "the picture has no colour, or the liveness models are missing."],
  disabled: ["Access is off", "Their access is switched off."],
  out_of_hours: ["Outside their hours", "They came outside their weekly hours, or on a holiday."],
  expired: ["Access has ended", "Their last day has passed."],
  not_yet_valid: ["Access has not begun", "Their first day has not come."],
  wrong_door: ["Not this door", "They are not allowed through this door."],
  revoked: ["Removed", "They are no longer in the door's access list."],
  list_stale: ["List too old", "The door's access list is missing or too old, so it lets nobody in."],
  clock_unset: ["Clock not set", "Their access depends on the time, and the door's clock is not set yet."],
};

// delivery of a grant: [label, explanation]
const deliveries = {
  unknown: ["Allowed"], // only in a publisher's live view
  undelivered: ["Not delivered", "They were allowed, but the broker did not take the event, so the lock was not told."],
  unconfirmed: ["Not confirmed", "They were allowed, but the broker has not confirmed that it took the event."],
};

const lockFailed = ["Did not open", "They were allowed, but the lock could not be opened."];

// Takes an event or a face of the live view, with the delivery and lock of its visit.
export function verdict({ type, granted, reason, delivery, lock }) {
  if (!type) return { tone: "waiting", label: "Looking…" };
  if (granted) {
    const [label, explanation] = (lock ? !lock.opened && lockFailed : deliveries[delivery]) || ["Let in"];
    return { tone: explanation ? "bad" : "good", outcome: label, label, explanation };
  }
  const [label, explanation] = reasons[reason] ?? ["Refused"];
  return { tone: type === "spoof" ? "bad" : "warn", outcome: "Refused", label, explanation };
}

export const count = (n, one, many = `${one}s`) => `${n} ${n === 1 ? one : many}`;

export const list = (items) => new Intl.ListFormat("en-GB").format(items);

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const sentence = (text) => capital(text) + (/[.?!]$/.test(text) ? "" : ".");

// These take the door's local time, as 2027-01-31T18:00, and show it whatever the browser's time zone.
export const dayName = (local) => new Date(`${local.slice(0, 10)}T00:00Z`)
  .toLocaleDateString([], { weekday: "short", day: "numeric", month: "short", year: "numeric", timeZone: "UTC" });

export const timeName = (local) =>
  new Date(`${local.slice(0, 16)}Z`).toLocaleTimeString([], { timeStyle: "short", timeZone: "UTC" });
