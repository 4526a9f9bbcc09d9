"""Trains facegate's descriptor by distillation, with no labels. docs/descriptor.md has the method."""

import argparse
import os
import time
from pathlib import Path

import augment
import faces
import network
import torch
from teacher import Teacher
from torch import Tensor, nn
from torch.nn import functional

HELD_OUT = 256


class Pool:
    """Recent faces with the teacher's descriptors. Each is used several times, as the teacher is costly."""

    def __init__(self, capacity: int, device: str) -> None:
        self.faces = torch.empty(capacity, 1, faces.SIDE, faces.SIDE, dtype=torch.uint8, device=device)
        self.targets = torch.empty(capacity, network.SIZE, device=device)
        self.added = 0

    def add(self, pictures: Tensor, targets: Tensor) -> None:
        places = torch.arange(self.added, self.added + len(pictures)) % len(self.faces)
        self.faces[places], self.targets[places] = (pictures * 255).round().byte(), targets
        self.added += len(pictures)

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        places = torch.randint(min(self.added, len(self.faces)), (count,))
        return self.faces[places] / 255, self.targets[places]


@torch.no_grad()
def validate(student: nn.Module, pictures: Tensor, targets: Tensor) -> str:
    """How well the student imitates the teacher on faces that it was not trained on in this run."""
    cosines = functional.normalize(student.eval()(network.standardise(augment.frame(pictures)))) @ targets.T
    matched = cosines.argmax(1) == torch.arange(len(targets), device=targets.device)
    return f"held-out loss {1 - cosines.diag().mean():.3f}, nearest to own target {matched.float().mean():.1%}"


def train(student: nn.Module, options: argparse.Namespace) -> None:
    teacher = Teacher(options.teacher, options.device)
    aligned = faces.read_aligned(options.faces).to(options.device)
    tiles = faces.read_tiles(options.tiles).to(options.device)
    held_out, aligned = aligned[:HELD_OUT] / 255, aligned[HELD_OUT:]
    held_out_targets = teacher(held_out)

    student.to(options.device, memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(student.parameters(), lr=options.rate, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, options.steps)
    pool = Pool(options.pool, options.device)
    losses = []
    print(f"step 0: {validate(student, held_out, held_out_targets)}", flush=True)
    for step in range(1, options.steps + 1):
        if (step - 1) % options.reuse == 0:
            made = faces.fresh(aligned, tiles, options.batch)
            pool.add(made, teacher(made))
        pictures, targets = pool.draw(options.batch)
        answers = student.train()(network.standardise(augment.degrade(pictures)))
        loss = 1 - functional.cosine_similarity(answers, targets).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.detach())
        if step == options.steps or step % options.report == 0:
            result = f"loss {torch.stack(losses).mean():.3f}, {validate(student, held_out, held_out_targets)}"
            print(f"step {step}: {result}, {time.process_time():.0f} CPU seconds", flush=True)
            losses.clear()


def parse() -> argparse.Namespace:
    data = Path(os.environ.get("FACEGATE_EVAL_DATA", "."))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("--out", type=Path, required=True, help="folder for descriptor.pt and descriptor.onnx")
    add("--start", type=Path, help="weights to start from, in place of random ones")
    add("--teacher", type=Path, default=data / "embedding/mobilefacenet.onnx", help="MobileFaceNet")
    add("--faces", type=Path, default=data / "data/unlabelled/lfw-112.tar.gz", help="aligned 112x112 faces")
    add("--tiles", type=Path, default=data / "data/unlabelled/fairface-32.jpg", help="a sheet of 32x32 faces")
    add("--steps", type=int, default=54_000, help="0 only exports the starting weights")
    add("--batch", type=int, default=1024, help="faces in a step")
    add("--rate", type=float, default=0.004, help="first learning rate; it falls linearly to 0")
    add("--reuse", type=int, default=6, help="steps to each batch of fresh faces")
    add("--pool", type=int, default=65_000, help="faces kept for reuse")
    add("--report", type=int, default=500, help="steps between reports")
    add("--seed", type=int, default=1, help="of everything random")
    add("--device", default="cuda" if torch.cuda.is_available() else "cpu", help="a PyTorch device")
    options = parser.parse_args()
    if options.steps < 0 or min(options.reuse, options.report) < 1 or not 2 <= options.batch <= options.pool:
        parser.error("--steps must be 0 or more, --reuse and --report 1 or more, and --batch from 2 to --pool")
    needed = [options.start, *([options.teacher, options.faces, options.tiles] if options.steps else [])]
    for path in needed:
        if path and not path.is_file():
            parser.error(f"there is no file {path}")
    return options


def main() -> None:
    options = parse()
    options.out.mkdir(parents=True, exist_ok=True)  # fails now, not after hours
    torch.manual_seed(options.seed)
    student = network.build(options.start)
    if options.steps:
        train(student, options)
    network.save(student, options.out)


if __name__ == "__main__":
    main()
