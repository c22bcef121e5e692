#!/usr/bin/python3
"""Runs clang-tidy for scripts/lint, in parallel, and remembers which inputs were clean.

An input is named by the content of every file that the preprocessor reads for it, with the flags, the configuration
and the tool's version. The checkout's path is left out, so that all checkouts share one cache.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Releases before 22 also search every system header for findings, which takes seven times as long.
CLANG = "clang-22"
CLANG_TIDY = "clang-tidy-22"


@dataclass(frozen=True)
class Unit:
    """A source file and the flags it is compiled with."""

    source: Path
    flags: tuple[str, ...]


def read_units(build: Path) -> dict[Path, Unit]:
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        # Compiler warnings are the build's business, and GCC's differ from Clang's.
        flags = tuple(word for word in words[1 : words.index("-o")] if not word.startswith("-W"))
        source = Path(entry["file"]).resolve()
        if not source.is_relative_to(build):
            units[source] = Unit(source, flags)
    return units


@functools.cache
def files_read(unit: Unit) -> tuple[Path, ...]:
    """What the preprocessor opens, or nothing if it fails; clang-tidy then says why."""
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
    return subprocess.check_output([CLANG_TIDY, "--version"], text=True)


def cache_key(unit: Unit) -> str:
    configurations = [path for folder in unit.source.parents if (path := folder / ".clang-tidy").exists()]
    files = [Path(__file__).resolve(), *configurations, *files_read(unit)]
    text = "\n".join([tool_version(), *unit.flags, *(f"{path} {digest(path)}" for path in files)])
    return hashlib.sha256(text.replace(str(ROOT), "").encode()).hexdigest()


def findings(unit: Unit, cache: Path) -> str:
    marker = cache / cache_key(unit)
    if marker.exists():
        return ""
    run = subprocess.run([CLANG_TIDY, "--quiet", unit.source, "--", *unit.flags], capture_output=True, text=True)
    if run.returncode != 0:
        return run.stdout or run.stderr or f"{unit.source}: {CLANG_TIDY} ended with status {run.returncode}\n"
    if files_read(unit):  # Otherwise the key says nothing of the content.
        marker.touch()
    return ""


def nearest_user(header: Path, units: list[Unit]) -> Unit | None:
    """A unit that includes the header, through which it can be checked."""
    by_distance = sorted(units, key=lambda unit: (unit.source.parent != header.parent, unit.source.stem != header.stem))
    return next((unit for unit in by_distance if header in files_read(unit)), None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder with compile_commands.json")
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)

    units = read_units(options.build.resolve())
    files = [path.resolve() for path in options.files]
    chosen = [units[path] for path in files if path in units]
    unused = [path for path in files if path.suffix != ".h" and path not in units]
    with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))) as pool:
        covered = set().union(*pool.map(files_read, chosen))
        for header in (path for path in files if path.suffix == ".h" and path not in covered):
            if user := nearest_user(header, list(units.values())):
                chosen.append(user)
                covered.update(files_read(user))
            else:
                unused.append(header)
        for path in unused:
            print(f"{path}: error: the build does not use this file", flush=True)
        clean = not unused
        for text in pool.map(lambda unit: findings(unit, options.cache), chosen):
            print(
                re.sub(r"build/layers/\w+/", "lib/", text).replace("lib/support/", "tests/support/"), end="", flush=True
            )
            clean = clean and not text
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
