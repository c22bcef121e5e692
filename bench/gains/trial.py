"""What an optimiser's module is given, and what it hands back."""

import dataclasses
import functools
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from shared.timing import ROOT

PROGRAMS = ROOT / "bench/programs"
OURS = "cfgprof"
SECOND = "cfgprof, second generation"


def run(*words: str | Path, folder: str | Path = ".", env: Mapping[str, str] | None = None) -> str:
    outcome = subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True)
    if outcome.returncode != 0:
        sys.exit(f"{outcome.stderr}{' '.join(map(str, words))} ended with status {outcome.returncode}")
    return outcome.stdout + outcome.stderr


def fetch_compiler(name: str) -> Path:
    """The folder of a compiler that is newer than Debian's."""
    return Path(run(ROOT / "scripts/test-compiler", name).splitlines()[0])


@dataclasses.dataclass(frozen=True)
class Settings:
    cfgprof: str
    seconds: int  # of each recording
    aligns_jumps: bool


@dataclasses.dataclass(frozen=True)
class Workload:
    """A program's arguments, but for the last, which is a number of rounds. Its output must depend on its work."""

    training: list[str]
    timed: list[str]
    rounds_a_second: int

    def train(self, binary: str, seconds: int = 2, under: Sequence[str] = ()) -> None:
        run(*under, binary, *self.training, str(seconds * self.rounds_a_second))

    def profile(self, binary: str, form: str, settings: Settings) -> str:
        """Records the training input, and returns the path of the export."""
        database, output = f"{binary}.db", f"{Path.cwd()}/{binary}.{form}"
        record = [settings.cfgprof, "record", "--db", database, "--source", "lookahead", "--overhead", "10", "--"]
        self.train(binary, settings.seconds, record)
        messages = run(settings.cfgprof, "export", "--db", database, "--binary", binary, "--format", form, "-o", output)
        print(f"  {binary}: {messages}", end="", flush=True)
        return output


# Gives the path of a build's binary in the layout of that number.
Build = Callable[[int], str]


def lazy(make: Callable[[], Build]) -> Build:
    """Puts off the work until the build is used, since a run may leave it out."""
    made = functools.cache(make)
    return lambda layout: made()(layout)


@dataclasses.dataclass(frozen=True)
class Builds:
    workload: Workload
    plain: Build
    optimised: dict[str, Build]  # The first is the reference: it has the optimiser's own kind of profile.
    targets: dict[str, float]  # The least share of the reference's gain, for the builds that have a target.


@dataclasses.dataclass(frozen=True)
class Trial:
    tool: str
    program: str
    build: Callable[[Settings], Builds]  # Runs in an empty working directory.
