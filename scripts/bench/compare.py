"""Times facegate beside its peers and prints a Markdown table. scripts/bench/run sets up what it needs."""

import argparse
import bisect
import csv
import json
import os
import re
import select
import statistics
import sys
import time
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import camera
import pi
from commands import cpu_ms, ffmpeg, output

DATA = Path(os.environ["FACEGATE_EVAL_DATA"])
MODELS = ["--models", str(DATA / "models")]
MBF = DATA / "embedding/mbf.onnx"
PEER = [sys.executable, str(DATA / "tools/peer.py"), "mbf"]
CLIPS = sorted(DATA.glob("data/clips/*/*.mkv"))
CLIP_RATE = 30  # frames a second
# Three of the clips' five people are enrolled, each from their first clip. Their other clips are visits.
RESIDENTS = {name: [c for c in CLIPS if c.parent.name == name] for name in ("person-a", "person-b", "person-c")}
VISITS = [clip for clips in RESIDENTS.values() for clip in clips[1:]]


def figure(name: str, text: str) -> float:
    return float(re.findall(rf"\b{name}=([\d.]+)", text)[0])


def peer_ms(work: str, path: Path, python: str = sys.executable) -> float:
    return float(output(python, "-B", Path(__file__).with_name("peers.py"), work, path))


def row(work: str, ours: str, beside: str = "", ratio: str = "", goal: str = "") -> None:
    print(f"| {work} | {ours} | {beside} | {ratio} | {goal} |", flush=True)


def cheaper(work: str, ours: float, peer: str, theirs: float, goal: str = "") -> None:
    row(work, f"{ours:.2f} ms", f"{peer}: {theirs:.2f} ms", f"{theirs / ours:.1f}x less", goal)


def link(folder: Path, person: str, photo: Path) -> None:
    (folder / person).mkdir(parents=True, exist_ok=True)
    (folder / person / photo.name).symlink_to(photo)


class Comparisons:
    def __init__(self, facegate: str, onnxruntime: str, scratch: Path) -> None:
        self.facegate = facegate
        self.onnxruntime = onnxruntime
        self.scratch = scratch

    def stages(self, *flags: object, godebug: str = "") -> Any:
        return json.loads(output("env", f"GODEBUG={godebug}", self.facegate, "bench", "--json", *MODELS, *flags))

    @cached_property
    def run_flags(self) -> list[str]:
        for person, clips in RESIDENTS.items():
            folder = self.scratch / "door" / person
            folder.mkdir(parents=True)
            ffmpeg("-i", clips[0], "-vf", "fps=3", "-q:v", 2, folder / "%d.jpg")
        output(self.facegate, "train", "--gallery", self.scratch / "door", "--out", self.scratch / "model", *MODELS)
        return ["run", "--model", str(self.scratch / "model"), *MODELS]

    @property
    def run_command(self) -> list[str]:
        return [self.facegate, *self.run_flags]

    def network(self) -> None:
        def verifier_ms(godebug: str) -> float:
            """The best of five batches, as for the peer."""
            batches = (self.stages("--people", 1, "--each", "60ms", godebug=godebug) for _ in range(5))
            return float(min(t["cpu_ms"] for timings in batches for t in timings if t["stage"] == "run the verifier"))

        ours = verifier_ms("")
        peers = {form: peer_ms(form, MBF, self.onnxruntime) for form in ("quantised", "float")}
        for form, theirs in peers.items():
            goal = "2x" if theirs == min(peers.values()) else ""
            cheaper("One pass of MBF", ours, f"ONNX Runtime, {form}", theirs, goal)
        if "avx512_vnni" in Path("/proc/cpuinfo").read_text():
            row("One pass of MBF, held to AVX2", f"{verifier_ms('cpu.avx512dq=off'):.2f} ms")

    def clips(self) -> None:
        listing, video = self.scratch / "clips.txt", self.scratch / "clips.mkv"
        listing.write_text("".join(f"file '{clip}'\n" for clip in CLIPS))
        ffmpeg("-f", "concat", "-safe", 0, "-i", listing, "-c", "copy", video)
        ours = statistics.median(cpu_ms(*self.run_command, "--source", video) for _ in range(3))
        output(*PEER, "train", "--gallery", self.scratch / "door", "--out", self.scratch / "peer")
        theirs = output(*PEER, "run", "--model", self.scratch / "peer", "--source", video)
        work, peer = "`run` on the clips joined, per frame, with its start", "`peer.py mbf`, without its start"
        cheaper(work, ours / figure("frames", theirs), peer, figure("cpu_ms_per_frame", theirs), "12x")

    def identify(self) -> None:
        for suite in ("gt-door", "yale-rotated"):
            score = [self.scratch / "score", "-root", DATA, "-tool"]
            ours = figure("cpu_ms", output(*score, self.facegate, "-flags", " ".join(MODELS), suite))
            theirs = figure("cpu_ms", output(*score, " ".join(PEER), suite))
            cheaper(f"`identify` on {suite}, per picture", ours, "`peer.py mbf`", theirs, "2.5x")

    def galleries(self) -> None:
        """Recognition of 125 of lfw-door's enrolled faces and 125 of its strangers, by size of gallery."""
        with open(DATA / "protocols/lfw-door.csv", newline="") as protocol:
            samples = list(csv.DictReader(protocol))
        gallery, probes = self.scratch / "lfw", self.scratch / "probes"
        for role, folder, count in (("enrol", gallery, 250), ("probe", probes, 125), ("stranger", probes, 125)):
            for sample in [s for s in samples if s["role"] == role][:count]:
                link(folder, sample["person"], DATA / sample["file"])
        timings = self.stages("--people", "50,1000,10000", "--gallery", gallery, "--probes", probes)
        galleries = [timing for timing in timings if "people" in timing]
        for timing in galleries:
            work = (
                f"A face among {timing['people']:,} people x 5 photos "
                f"(model {timing['model_bytes'] / 1e6:.1f} MB, in memory {timing['memory_bytes'] / 1e6:.1f} MB)"
            )
            ours, least = timing["cpu_ms"], galleries[0]["cpu_ms"]
            beside = () if timing is galleries[0] else (f"Among 50: {least:.2f} ms", f"{ours / least:.1f}x as much")
            row(work, f"{ours:.2f} ms", *beside, *(["3x at most"] if timing is galleries[-1] else []))

    def grants(self, clip: Path, frames: int) -> bool:
        start = self.scratch / "start.mkv"
        ffmpeg("-i", clip, "-frames:v", frames, "-c", "copy", start)
        return any(json.loads(line)["granted"] for line in output(*self.run_command, "--source", start).splitlines())

    def grant(self) -> None:
        """The shortest start of each visit that gives a grant. The face is in view from the first frame."""
        lengths = range(3, 2 * CLIP_RATE + 1, 3)
        found = [bisect.bisect_left(lengths, True, key=partial(self.grants, clip)) for clip in VISITS]
        seconds = [lengths[i] / CLIP_RATE if i < len(lengths) else float("inf") for i in found]
        work = f"From a face's first frame to its grant, in video time, over {len(VISITS)} visits"
        row(work, f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s", goal="1 s at most")

    def enrol(self) -> None:
        count, gallery = 1000, self.scratch / "thousand"
        for photo in sorted(DATA.glob("data/lfw-test/*/*.jpg"))[:count]:
            link(gallery, photo.parent.name, photo)
        flags = ["train", "--gallery", gallery, "--out", self.scratch / "enrolled"]
        ours, theirs = cpu_ms(self.facegate, *flags, *MODELS), cpu_ms(*PEER, *flags)
        cheaper(f"`train` on {count:,} photos, per photo", ours / count, "`peer.py mbf`", theirs / count)

    def still(self) -> None:
        part, video = self.scratch / "part.mp4", self.scratch / "still.mp4"
        length, loops = 150, 60
        # A corner of the clips' room, with fresh sensor noise in each frame.
        scene = "crop=213:160:427:0,scale=640:480,loop=-1:1,noise=alls=6:allf=t"
        encoding = ["-r", 30, "-preset", "veryfast", "-b:v", "700k"]
        ffmpeg("-i", CLIPS[0], "-vf", scene, "-frames:v", length, *encoding, part)
        ffmpeg("-stream_loop", loops - 1, "-i", part, "-c", "copy", video)
        ours = cpu_ms(*self.run_command, "--source", video) / (length * loops)
        for work, peer in (("read", "Decoding alone"), ("grab", "Decoding, not even to BGR")):
            theirs = peer_ms(work, video)
            work = "`run` on a still, empty scene, per frame, with its start"
            row(work, f"{ours:.3f} ms", f"{peer}: {theirs:.3f} ms", f"{ours / theirs - 1:+.0%}")

    def footprint(self) -> None:
        ffmpeg("-i", CLIPS[1], "-vf", "fps=15", "-q:v", 4, self.scratch / "frame%03d.jpg")
        with camera.serve([frame.read_bytes() for frame in sorted(self.scratch.glob("frame*.jpg"))], 15) as url:
            command = [*self.run_command, "--source", url]
            starts = []
            for _ in range(5):
                with camera.start(command, self.scratch) as (_, seconds):
                    starts.append(seconds)
            row("Start to ready, median of 5", f"{statistics.median(starts):.2f} s")
            with camera.start(command, self.scratch) as (daemon, _):
                assert daemon.stdout
                if not select.select([daemon.stdout], [], [], 30)[0]:
                    raise TimeoutError("no event")
                time.sleep(3)
                megabytes = camera.pss_megabytes(daemon.pid)
                row("PSS with one 640x480 camera, after a visit, children included", f"{megabytes:.0f} MB")

    def pi(self) -> None:
        pi.estimate(self.run_flags, VISITS, self.scratch)


COMPARISONS: dict[str, Callable[[Comparisons], None]] = {
    c.__name__: c
    for c in (
        Comparisons.network,
        Comparisons.clips,
        Comparisons.identify,
        Comparisons.galleries,
        Comparisons.grant,
        Comparisons.enrol,
        Comparisons.still,
        Comparisons.footprint,
        Comparisons.pi,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facegate", required=True, help="the built command")
    parser.add_argument("--onnxruntime", required=True, help="a Python that has ONNX Runtime")
    parser.add_argument("--scratch", type=Path, required=True, help="a folder that holds only the built scorer")
    parser.add_argument("names", nargs="*", help=", ".join(COMPARISONS))
    options = parser.parse_args()
    if unknown := set(options.names) - set(COMPARISONS):
        parser.error(f"no comparison is called {unknown.pop()}; there are {', '.join(COMPARISONS)}")
    comparisons = Comparisons(options.facegate, options.onnxruntime, options.scratch)
    names = [name for name in COMPARISONS if name in options.names or not options.names]
    if names != ["pi"]:
        row("Work", "facegate", "Beside", "Ratio", "Goal")
        row("---", "--:", "---", "--:", "--:")
    for name in names:
        COMPARISONS[name](comparisons)


if __name__ == "__main__":
    main()
