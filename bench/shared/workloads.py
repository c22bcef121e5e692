"""Reads a folder's workloads.json, and runs its programs. docs/internals/development.md describes the format."""

import dataclasses
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from shared.client import send_requests
from shared.timing import ROOT

WORKLOADS = ROOT / "bench/workloads"
TEXT_BYTES = 2_000_000

# Valgrind's CPU lacks these features, so with them glibc would choose other string functions natively than under it.
TUNABLES = "glibc.cpu.hwcaps=-AVX512F,-AVX512CD,-AVX512BW,-AVX512DQ,-AVX512VL,-RTM"


@dataclasses.dataclass(frozen=True)
class Workload:
    name: str
    package: str
    binary: str
    argv: list[str]
    each: list[str] = dataclasses.field(default_factory=list)
    last: list[str] = dataclasses.field(default_factory=list)
    requests: list[str] = dataclasses.field(default_factory=list)
    env: dict[str, str] = dataclasses.field(default_factory=dict)
    flat: bool = False

    @property
    def repeats_by_restarting(self) -> bool:
        return not self.each and not self.requests

    def command(self, repeats: int) -> list[str]:
        words = self.argv + self.each * repeats + self.last
        if self.repeats_by_restarting and repeats > 1:
            return ["sh", "-ec", f'for i in $(seq {repeats}); do "$@"; done', "sh", *words]
        return words

    def run(self, repeats: int, under: Sequence[str] = ()) -> float:
        """Runs in an empty folder, under a tool if one is given. Returns the CPU seconds of both."""
        environment = {"PATH": os.environ["PATH"], "GLIBC_TUNABLES": TUNABLES} | self.env
        before = children_cpu_seconds()
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+", errors="replace") as messages:
            with subprocess.Popen(
                [*under, *self.command(repeats)],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=messages,
            ) as process:
                problem = self.load_and_stop(process, Path(folder), repeats) if self.requests else None
            stopped = (-signal.SIGTERM, 128 + signal.SIGTERM) if self.requests else ()
            if process.returncode not in (0, *stopped):
                problem = f"{[*under, *self.argv][0]} ended with status {process.returncode}"
            if problem:
                messages.seek(0)
                sys.exit(f"{messages.read()}{self.name}: {problem}")
        return children_cpu_seconds() - before

    def load_and_stop(self, server: "subprocess.Popen[bytes]", folder: Path, repeats: int) -> str | None:
        """Returns what went wrong, if anything."""
        try:
            send_requests(folder / "socket", self.requests, repeats, lambda: server.poll() is None)
        except OSError as error:
            return f"the server did not answer: {error}"
        finally:
            server.terminate()
        return None

    def repeats_for(self, seconds: float) -> int:
        """How many repeats take that much CPU time. Trials double until the start-up no longer hides their cost."""
        repeats, taken = 1, self.run(1)
        while repeats < 1 << 14:
            longer = self.run(2 * repeats)
            if longer - taken >= min(seconds / 10, 0.5):
                return max(1, round(seconds * repeats / (longer - taken)))
            repeats, taken = 2 * repeats, longer
        sys.exit(f"{self.name}: more repeats take no more time")


def require_programs(workloads: Sequence[Workload]) -> None:
    missing = {each.package for each in workloads if not (os.path.exists(each.binary) and shutil.which(each.argv[0]))}
    if missing:
        sys.exit(f"install the packages {' '.join(sorted(missing))}")


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def read_workloads(folder: Path, scratch: Path) -> dict[str, Workload]:
    """Writes the file that `{text}` stands for into `scratch`."""
    text = scratch / "text"
    text.write_bytes(b"".join(map(Path.read_bytes, sorted(Path("/usr/include/linux").glob("*.h"))))[:TEXT_BYTES])

    def filled(word: str) -> str:
        return word.replace("{here}", str(folder.resolve())).replace("{text}", str(text))

    listing = folder / "workloads.json"
    try:
        return {
            name: Workload(
                name, **spec | {key: list(map(filled, spec.get(key, []))) for key in ("argv", "each", "last")}
            )
            for name, spec in json.loads(
                listing.read_text().replace("x86_64-linux", f"{os.uname().machine}-linux")
            ).items()
        }
    except (OSError, ValueError, TypeError) as error:
        sys.exit(f"cannot read {listing}: {error}")
