// What is wrong at the door now, above every screen.
import { address, get, poll } from "./api.js";
import { el, keyedList } from "./dom.js";

const interval = 1500;
const timeout = 3000;

const noAnswer = {
  message: "The door is not answering, so what you see may be out of date.",
  remedy: "Trying again. Check this device's connection, and that the door's computer is on.",
};

let problems = [];

// What the door's last report says will become of a grant, in the fields of a visit.
export function expectedResult(session) {
  const has = (...codes) => problems.some(({ code }) => codes.includes(code));
  if (session.publisher) return { delivery: "unknown" };
  if (session.lock) return { lock: { opened: !has("lock_failing") } };
  return { delivery: has("broker_down", "broker_drops") && "undelivered" };
}

export function showNotices(list) {
  const show = keyedList(list, notice);
  let failures = 0;
  poll(new AbortController().signal, async () => {
    const started = performance.now();
    try {
      ({ problems } = await get(address("health"), undefined, timeout));
      failures = 0;
      show(condensed(problems));
    } catch {
      // A reload of the daemon refuses connections for a moment.
      if (++failures > 1 || performance.now() - started >= timeout / 2) show([noAnswer]);
    }
    document.body.classList.toggle("stale", failures > 0);
    return interval;
  });
}

// A publisher has these once for each door, and a whole site's would fill the screen.
const ofManyDoors = {
  fleet_revocation_pending: "may still let in somebody who has lost access",
  door_offline: "are offline",
  door_degraded: "report a problem",
  door_silent: "do not reply, so their history may have gaps and their cameras cannot be used",
};

const condensed = (all) => all.flatMap((problem) => {
  const alike = all.filter(({ code }) => code === problem.code);
  if (!ofManyDoors[problem.code] || alike.length < 3) return [problem];
  return problem === alike[0] ? [{ ...problem, message: `${alike.length} doors ${ofManyDoors[problem.code]}.` }] : [];
});

const shownUnderDoors = ["fleet_not_published", "fleet_revocation_pending", "door_offline", "door_degraded"];
const solvedBySetUp = ["camera_turned", "faces_too_small"];

// Commands stand between backticks.
const withCommands = (text) => text.split("`").map((part, i) => i % 2 ? el("kbd", {}, part) : part);

// Each can be folded to one line. One that leaves the door working is remembered as folded.
function notice({ code, message, remedy, camera, notice: mild }) {
  const key = `folded ${code} ${camera ?? ""}`;
  const details = el("details", {
    open: !(mild && code !== "alert" && localStorage.getItem(key)),
    ontoggle: () => details.open ? localStorage.removeItem(key) : localStorage.setItem(key, "yes"),
  }, el("summary", {}, message), withCommands(remedy), " ",
  shownUnderDoors.includes(code) && el("a", { href: "#/" }, "See the doors"),
  solvedBySetUp.includes(code) &&
    el("a.changing", { href: `#/camera/${encodeURIComponent(camera)}` }, "Set up the camera"));
  return el(mild ? "li.note.warn" : "li.note.bad", {}, details);
}
