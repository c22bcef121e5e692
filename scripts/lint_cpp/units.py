"""The files that the build compiles, and a cache of the checks that they have passed."""

import functools
import hashlib
import itertools
import json
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Releases before 22 also search every system header for findings, which takes seven times as long.
CLANG = "clang-22"
DATABASES = ("compile_commands.json", "bpf_commands.json")


@dataclass(frozen=True)
class Unit:
    """A source file and the flags it is compiled with."""

    source: Path
    flags: tuple[str, ...]


def read_units(build: Path) -> dict[Path, Unit]:
    units = {}
    for entry in itertools.chain.from_iterable(json.loads((build / name).read_text()) for name in DATABASES):
        words = shlex.split(entry["command"])
        # Compiler warnings are the build's business, and GCC's differ from Clang's.
        flags = tuple(word for word in words[1 : words.index("-o")] if word and not word.startswith("-W"))
        source = Path(entry["file"]).resolve()
        if not source.is_relative_to(build):
            units[source] = Unit(source, flags)
    return units


@functools.cache
def files_read(unit: Unit) -> tuple[Path, ...]:
    """What the preprocessor opens, or nothing if it fails; the checks then say why."""
    run = subprocess.run([CLANG, *unit.flags, "-M", unit.source], capture_output=True, text=True)
    names = re.findall(r"(?:\\ |[^\s\\])+", run.stdout)[1:]
    return tuple(map(real_path, names)) if run.returncode == 0 else ()


@functools.cache
def real_path(name: str) -> Path:
    return Path(name.replace("\\ ", " ")).resolve()


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tool_version() -> str:
    return subprocess.check_output([CLANG, "--version"], text=True)


def pass_marker(cache: Path, check: str, unit: Unit) -> Path:
    """The file whose presence says that the unit passed the check, which is given as the path of its module.

    Its name is a hash of the check, the flags, the configuration and every file that the preprocessor reads. The
    checkout's path is left out, so that all checkouts share one cache.
    """
    configurations = [path for folder in unit.source.parents if (path := folder / ".clang-tidy").exists()]
    files = [Path(check).resolve(), *configurations, *files_read(unit)]
    text = "\n".join([tool_version(), *unit.flags, *(f"{path} {digest(path)}" for path in files)])
    return cache / hashlib.sha256(text.replace(str(ROOT), "").encode()).hexdigest()


def for_arm(unit: Unit) -> Unit:
    """With look-ahead's headers for AArch64."""
    if "--target=bpf" not in unit.flags:
        return Unit(unit.source, (*unit.flags, "-DINTERPRETS_AARCH64"))
    arm = {"-D__x86_64__": "-D__aarch64__", "/usr/include/x86_64-linux-gnu": "/usr/aarch64-linux-gnu/include"}
    return Unit(unit.source, tuple(arm.get(flag, flag) for flag in unit.flags))


def nearest_user(header: Path, units: list[Unit]) -> Unit | None:
    """A unit that includes the header, through which it can be checked."""
    if header.parent.name == "aarch64":
        shared = header.parents[1]
        above = [for_arm(unit) for unit in units if unit.source.parent in (shared, shared / "bpf")]
        if user := next((unit for unit in above if header in files_read(unit)), None):
            return user
    by_distance = sorted(units, key=lambda unit: (unit.source.parent != header.parent, unit.source.stem != header.stem))
    return next((unit for unit in by_distance if header in files_read(unit)), None)
