"""Checks that each file compiles alone.

The build and clang-tidy both take a folder's files together, where one file's includes can hide those that the next
lacks.
"""

import subprocess
from collections.abc import Iterator
from concurrent.futures import Executor
from pathlib import Path

from units import CLANG, Unit, files_read, pass_marker


def errors(unit: Unit, cache: Path) -> str:
    marker = pass_marker(cache, __file__, unit)
    if marker.exists():
        return ""
    # Leaving out the bodies of templates that the file does not use saves time in the system headers.
    command = [CLANG, *unit.flags, "-fsyntax-only", "-fdelayed-template-parsing", "-w", str(unit.source)]
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode != 0:
        return f"{unit.source} does not compile alone:\n{run.stderr}"
    if files_read(unit):
        marker.touch()
    return ""


def check(units: list[Unit], cache: Path, pool: Executor) -> Iterator[str]:
    return pool.map(lambda unit: errors(unit, cache), units)
