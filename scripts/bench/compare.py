"""Times facegate beside its peers and prints a Markdown table. scripts/bench/run sets up what it needs."""

import argparse
import csv
import json
import os
import re
import resource
import select
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import camera

DATA = Path(os.environ["FACEGATE_EVAL_DATA"]).resolve()
MODELS = ["--models", str(DATA / "models")]
MOBILEFACENET = DATA / "embedding/mobilefacenet.onnx"
PEER = [sys.executable, str(DATA / "tools/peer.py"), "mobilefacenet"]
CLIPS = sorted(DATA.glob("data/clips/*/*.mkv"))


def output(*command: object) -> str:
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(done.args)} failed:\n{done.stderr}")
    return done.stdout


def cpu_ms(*command: object) -> float:
    """What a command costs, with its start and its children."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def figure(name: str, text: str) -> float:
    return float(re.findall(rf"\b{name}=([\d.]+)", text)[0])


def ffmpeg(*arguments: object) -> None:
    output("ffmpeg", "-nostdin", "-loglevel", "error", "-y", *arguments)


def peer_ms(work: str, path: Path, python: str = sys.executable) -> float:
    return float(output(python, "-B", Path(__file__).with_name("peers.py"), work, path))


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def cheaper(work: str, ours: float, peer: str, theirs: float) -> None:
    row(work, f"{ours:.2f} ms", f"{peer}: {theirs:.2f} ms", f"{theirs / ours:.1f}x less")


class Comparisons:
    def __init__(self, facegate: str, onnxruntime: str, scratch: Path) -> None:
        self.facegate, self.onnxruntime, self.scratch = facegate, onnxruntime, scratch

    @cached_property
    def gallery_timings(self) -> dict[int, dict[str, float]]:
        """Recognition of 125 of lfw-door's enrolled faces and 125 of its strangers, by size of gallery."""
        with open(DATA / "protocols/lfw-door.csv", newline="") as protocol:
            samples = list(csv.DictReader(protocol))
        for role, folder, count in (("enrol", "lfw", 250), ("probe", "probes", 125), ("stranger", "probes", 125)):
            for sample in [s for s in samples if s["role"] == role][:count]:
                link = self.scratch / folder / sample["person"] / Path(sample["file"]).name
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(DATA / sample["file"])
        folders = ["--gallery", self.scratch / "lfw", "--probes", self.scratch / "probes"]
        timings = json.loads(output(self.facegate, "bench", "--json", "--people", "50,1000,10000", *MODELS, *folders))
        return {timing["people"]: timing for timing in timings if "people" in timing}

    @cached_property
    def run_command(self) -> list[str]:
        """`facegate run` with three of the clips' five people enrolled, each from one clip."""
        for person in ("person-a", "person-b", "person-c"):
            folder = self.scratch / "door" / person
            folder.mkdir(parents=True)
            ffmpeg("-i", next(c for c in CLIPS if c.parent.name == person), "-vf", "fps=3", "-q:v", 2, folder / "%d.jpg")
        output(self.facegate, "train", "--gallery", self.scratch / "door", "--out", self.scratch / "model", *MODELS)
        return [self.facegate, "run", "--model", str(self.scratch / "model"), *MODELS]

    def recognise(self) -> None:
        ours, work = self.gallery_timings[50]["cpu_ms"], "Recognise one face, 50 people x 5 photos"
        cheaper(work, ours, "MobileFaceNet in OpenCV DNN", peer_ms("opencv", MOBILEFACENET))
        cheaper(work, ours, "MobileFaceNet in ONNX Runtime", peer_ms("onnxruntime", MOBILEFACENET, self.onnxruntime))

    def galleries(self) -> None:
        for small, large in ((50, 1000), (1000, 10_000)):
            for key, what, unit, scale in (
                ("cpu_ms", "time per face", "ms", 1),
                ("model_bytes", "model file", "MB", 1e6),
                ("memory_bytes", "gallery in memory", "MB", 1e6),
            ):
                before, after = (self.gallery_timings[size][key] / scale for size in (small, large))
                beside = f"{small:,} people: {before:.2f} {unit}"
                row(f"{large:,} people: {what}", f"{after:.2f} {unit}", beside, f"{after / before:.1f}x as much")

    def identify(self) -> None:
        for suite in ("gt-door", "yale-rotated"):
            score = [self.scratch / "score", "-root", DATA, "-tool"]
            ours = figure("cpu_ms", output(*score, self.facegate, "-flags", " ".join(MODELS), suite))
            theirs = figure("cpu_ms", output(*score, " ".join(PEER), suite))
            cheaper(f"`identify` on {suite}, per picture", ours, "peer.py", theirs)

    def clips(self) -> None:
        listing, video = self.scratch / "clips.txt", self.scratch / "clips.mkv"
        listing.write_text("".join(f"file '{clip}'\n" for clip in CLIPS))
        ffmpeg("-f", "concat", "-safe", 0, "-i", listing, "-c", "copy", video)
        ours = cpu_ms(*self.run_command, "--source", video)
        output(*PEER, "train", "--gallery", self.scratch / "door", "--out", self.scratch / "peer")
        theirs = output(*PEER, "run", "--model", self.scratch / "peer", "--source", video)
        work = "`run` on the clips joined, per frame, its start included"
        cheaper(work, ours / figure("frames", theirs), "peer.py, without its start", figure("cpu_ms_per_frame", theirs))

    def still(self) -> None:
        part, video, length, loops = self.scratch / "part.mp4", self.scratch / "still.mp4", 150, 60
        # A corner of the clips' room, with fresh sensor noise in each frame.
        scene = "crop=213:160:427:0,scale=640:480,loop=-1:1,noise=alls=6:allf=t"
        ffmpeg("-i", CLIPS[0], "-vf", scene, "-frames:v", length, "-r", 30, "-preset", "veryfast", "-b:v", "700k", part)
        ffmpeg("-stream_loop", loops - 1, "-i", part, "-c", "copy", video)
        ours = cpu_ms(*self.run_command, "--source", video) / (length * loops)
        for work, peer in (("read", "decoding alone"), ("grab", "decoding, not even to BGR")):
            theirs = peer_ms(work, video)
            work = "`run` on a still, empty scene, per frame, its start included"
            row(work, f"{ours:.3f} ms", f"{peer}: {theirs:.3f} ms", f"{ours / theirs - 1:+.0%}")

    def footprint(self) -> None:
        ffmpeg("-i", CLIPS[1], "-vf", "fps=15", "-q:v", 4, self.scratch / "frame%03d.jpg")
        with camera.serve([frame.read_bytes() for frame in sorted(self.scratch.glob("frame*.jpg"))], 15) as url:
            command, starts = [*self.run_command, "--source", url], []
            for _ in range(5):
                with camera.start(command, self.scratch) as (_, seconds):
                    starts.append(seconds)
            row("Start to ready, median of 5", f"{statistics.median(starts):.2f} s", "", "")
            with camera.start(command, self.scratch) as (daemon, _):
                assert daemon.stdout
                if not select.select([daemon.stdout], [], [], 30)[0]:
                    raise TimeoutError("no event")
                time.sleep(3)
                row("PSS with one 640x480 camera, after a visit, children included", f"{camera.pss_megabytes(daemon.pid):.0f} MB", "", "")


COMPARISONS: dict[str, Callable[[Comparisons], None]] = {
    c.__name__: c
    for c in (
        Comparisons.recognise,
        Comparisons.galleries,
        Comparisons.identify,
        Comparisons.clips,
        Comparisons.still,
        Comparisons.footprint,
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
    row("Work", "facegate", "Beside", "Ratio")
    row(*["---"] * 4)
    for name in options.names or COMPARISONS:
        COMPARISONS[name](comparisons)


if __name__ == "__main__":
    main()
