"""Estimates a visit's cost on a Raspberry Pi: each stage's NEON instructions, times how often a visit runs it."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from commands import output

# qemu's name for the processor, and its clock in GHz.
BOARDS = {"Pi 4": ("cortex-a72", 1.8), "Pi 5": ("cortex-a76", 2.4)}


@dataclass(frozen=True)
class Stage:
    name: str
    package: str
    benchmark: str  # whose iteration is one run of the stage
    # A statement that only this stage executes, as a file and a pattern, and how often one run executes it.
    file: str
    statement: str
    per_run: int = 1


STAGES = (
    # Inputs of other sizes count by their area.
    Stage("YuNet, 160x128", "network", "Run/models/yunet/160x128", "network/operators.go", r"copy\(dst\[x\*", 400),
    Stage("Descriptor", "descriptor", "Describe", "descriptor/descriptor.go", r"face\.SampleFine"),
    Stage("Verifier", "verifier", "Embed", "verifier/verifier.go", r"out\.Whole = "),
    Stage("A liveness network", "network", "Run/models/V1SE", "network/float.go", r"copy\(dst, activation\.Bias"),
    Stage("Matching among 50 people, with a descriptor run", "", "Match/=50$", "match.go", r"\.Decide\("),
)


def executions(run_flags: list[str], visits: list[Path], scratch: Path) -> Counter[tuple[str, int]]:
    """How often the visits execute each line of the recogniser, by Go's coverage counters."""
    binary, counters, profile = scratch / "counting", scratch / "counters", scratch / "profile"
    counters.mkdir()
    packages = "./cmd/facegate,./recognize/..."
    output("go", "build", "-covermode=count", f"-coverpkg={packages}", "-o", binary, "./cmd/facegate")
    for clip in visits:
        output("env", f"GOCOVERDIR={counters}", binary, *run_flags, "--source", clip)
    output("go", "tool", "covdata", "textfmt", f"-i={counters}", f"-o={profile}")
    counts: Counter[tuple[str, int]] = Counter()
    for file, first, last, count in re.findall(r"recognize/(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)", profile.read_text()):
        for line in range(int(first), int(last) + 1):
            counts[file, line] = max(counts[file, line], int(count))
    return counts


def runs(stage: Stage, counts: Counter[tuple[str, int]]) -> float:
    lines = Path("recognize", stage.file).read_text().splitlines()
    matching = [number for number, line in enumerate(lines, 1) if re.search(stage.statement, line)]
    if len(matching) != 1:
        raise SystemExit(f"recognize/{stage.file} must have one line that matches {stage.statement}")
    return counts[stage.file, matching[0]] / stage.per_run


def estimate(run_flags: list[str], visits: list[Path], scratch: Path) -> None:
    counts = executions(run_flags, visits, scratch)
    print("\n| Stage | Runs in a visit |", *(f"{board}: million instructions a run |" for board in BOARDS))
    print("| --- | --: |" + " --: |" * len(BOARDS))
    totals = dict.fromkeys(BOARDS, 0.0)
    for stage in STAGES:
        per_visit = runs(stage, counts) / len(visits)
        cells = []
        for board, (cpu, _) in BOARDS.items():
            counter = Path(__file__).with_name("arm-instructions")
            millions = int(output(counter, cpu, f"./recognize/{stage.package}", stage.benchmark)) / 1e6
            totals[board] += per_visit * millions
            cells.append(f"{millions:.1f} |")
        print(f"| {stage.name} | {per_visit:.1f} |", *cells, flush=True)
    print("| **A whole visit** | |", *(f"{total:.0f} |" for total in totals.values()))
    times = (f"{totals[board] / ghz:.0f} ms at {ghz} GHz |" for board, (_, ghz) in BOARDS.items())
    print("| At one instruction a cycle | |", *times)
