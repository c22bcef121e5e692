#!/usr/bin/python3
"""Runs clang-tidy for scripts/lint, in parallel, and remembers which inputs were clean.

An input is named by the content of every file that the preprocessor reads for it, with the flags, the configuration
and the tool's version. The checkout's path is left out, so that all checkouts share one cache.

Most of a file's time goes to the system headers, so the files of a folder are joined and checked as one. That can only
clear them: a file with a finding, or with a private name that another also has, is checked again alone.
"""

import argparse
import bisect
import functools
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Releases before 22 also search every system header for findings, which takes seven times as long.
CLANG = "clang-22"
CLANG_TIDY = "clang-tidy-22"
MAX_JOINED = 16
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


def run_tidy(source: Path, flags: tuple[str, ...], *options: str) -> str:
    """The findings, or nothing if there are none."""
    run = subprocess.run([CLANG_TIDY, "--quiet", *options, source, "--", *flags], capture_output=True, text=True)
    if run.returncode == 0:
        return ""
    return run.stdout or run.stderr or f"{source}: {CLANG_TIDY} ended with status {run.returncode}\n"


def suspects(units: list[Unit]) -> list[Unit]:
    """Checks units of one folder as one file, and gives those to blame for its findings: all, if that is not clear."""
    texts = [unit.source.read_bytes() + b"\n" for unit in units]
    # It seems to lie in their folder, where its includes and its configuration are found.
    joined = units[0].source.parent / "joined-for-lint.cpp"
    with tempfile.TemporaryDirectory() as folder:
        content, overlay = Path(folder, "content"), Path(folder, "overlay")
        content.write_bytes(b"".join(texts))
        entry = {"type": "file", "name": str(joined), "external-contents": str(content)}
        overlay.write_text(json.dumps({"version": 0, "use-external-names": False, "roots": [entry]}))
        flags = (*units[0].flags, "-ferror-limit=0")
        text = run_tidy(joined, flags, f"--vfsoverlay={overlay}", "--checks=-readability-duplicate-include")
    if not text:
        return []
    last_lines = list(itertools.accumulate(each.count(b"\n") for each in texts))
    lines = re.findall(rf"^{re.escape(str(joined))}:(\d+):\d+: error", text, re.MULTILINE)
    return [units[i] for i in sorted({bisect.bisect_left(last_lines, int(line)) for line in lines})] or units


def findings(units: list[Unit], cache: Path) -> str:
    # Named first, so that a file that is edited meanwhile is not taken for clean. Unread files say nothing in a key.
    markers = {unit: cache / cache_key(unit) for unit in units if files_read(unit)}
    alone: list[Unit] = []
    while len(units) > 1 and (blamed := suspects(units)):
        alone += blamed
        units = [unit for unit in units if unit not in blamed]
    texts = dict.fromkeys(units, "")
    texts |= {unit: run_tidy(unit.source, unit.flags) for unit in alone + (units if len(units) == 1 else [])}
    for unit, marker in markers.items():
        if not texts[unit]:
            marker.touch()
    return "".join(texts.values())


def joinable(units: list[Unit]) -> list[list[Unit]]:
    """Groups that share a folder and flags, the largest first."""
    alike: dict[tuple[Path, tuple[str, ...]], list[Unit]] = {}
    for unit in units:
        alike.setdefault((unit.source.parent, unit.flags), []).append(unit)
    groups = [group[i : i + MAX_JOINED] for group in alike.values() for i in range(0, len(group), MAX_JOINED)]
    return sorted(groups, key=len, reverse=True)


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
        pending = [unit for unit in chosen if not (options.cache / cache_key(unit)).exists()]
        for text in pool.map(lambda group: findings(group, options.cache), joinable(pending)):
            print(
                re.sub(r"\S+/layers/[^\s:]+", lambda path: str(real_path(path[0])), text), end="", flush=True
            )
            clean = clean and not text
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
