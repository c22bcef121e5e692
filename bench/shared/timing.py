"""The cost of a command, and verdicts on targets."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CFGPROF = str(ROOT / "build/cfgprof")
COST_HEADING = f"{'':<32}{'wall s':>8}{'CPU s':>8}{'peak MB':>10}"


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float  # the peak of the largest process


def measure(*command: str) -> Cost:
    start = time.monotonic()
    with tempfile.TemporaryFile("w+") as messages:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            messages.seek(0)
            sys.exit(f"{messages.read()}{' '.join(command)} ended with status {process.returncode}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def compare(commands: dict[str, list[str]], runs: int) -> dict[str, Cost]:
    """Median times and the worst memory. The commands take turns, so that a change of load hits them alike."""
    rounds = [{name: measure(*command) for name, command in commands.items()} for _ in range(runs)]
    costs = {}
    for name in commands:
        own = [each[name] for each in rounds]
        costs[name] = cost = Cost(
            statistics.median(run.wall for run in own),
            statistics.median(run.cpu for run in own),
            max(run.megabytes for run in own),
        )
        print(f"{name:<32}{cost.wall:>8.2f}{cost.cpu:>8.2f}{cost.megabytes:>10.0f}", flush=True)
    return costs


def conclude(verdicts: dict[str, bool]) -> int:
    """Says of each target whether it was met, and returns the exit status."""
    print()
    for text, met in verdicts.items():
        print(f"{'met' if met else 'MISSED':<8}{text}")
    return 0 if all(verdicts.values()) else 1
