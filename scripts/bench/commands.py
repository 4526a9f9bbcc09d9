"""Runs the programs that the comparisons need."""

import resource
import subprocess
import sys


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


def ffmpeg(*arguments: object) -> None:
    output("ffmpeg", "-nostdin", "-loglevel", "error", "-y", *arguments)
