"""Checks that each file compiles alone.

The build and clang-tidy both take many files together, where one file's includes can hide those that the next lacks.
"""

import subprocess
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from pathlib import Path

from units import CLANG, Unit, files_read, pass_marker

# Parsing these takes most of a file's time.
COSTLY_HEADERS = """algorithm chrono filesystem functional map memory ranges string vector
    fmt/core.h fmt/format.h tl/expected.hpp catch2/catch.hpp rapidcheck.h""".split()


class PrecompiledHeaders:
    """Gives a unit those costly headers that it reads anyway, so that none can stand in for a missing include."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.built: dict[tuple[str, ...], list[str]] = {}
        self.lock = threading.Lock()

    def options_for(self, unit: Unit) -> list[str]:
        # A macro that the file defines may configure a header.
        if unit.source.suffix != ".cpp" or "#define" in unit.source.read_text().rpartition("#include")[0]:
            return []
        read = {str(path).removeprefix("/usr/include/").removeprefix("c++/") for path in files_read(unit)}
        read |= {name.partition("/")[2] for name in read if name[0].isdigit()}  # below libstdc++'s version
        headers = [name for name in COSTLY_HEADERS if name in read]
        flags = [flag for flag in unit.flags if flag.startswith(("-std", "-O", "-f", "-DCATCH_", "-DFMT_"))]
        with self.lock:
            if (key := (*headers, *flags)) not in self.built:
                header = Path(self.folder, f"{len(self.built)}.h")
                header.write_text("".join(f"#include <{name}>\n" for name in headers))
                command = [CLANG, *flags, "-w", "-fpch-instantiate-templates", "-xc++-header", str(header)]
                subprocess.run([*command, "-o", f"{header}.pch"], check=True)
                self.built[key] = ["-include-pch", f"{header}.pch"]
            return self.built[key]


def errors(unit: Unit, cache: Path, precompiled: PrecompiledHeaders) -> str:
    marker = pass_marker(cache, __file__, unit)
    if marker.exists():
        return ""
    command = [CLANG, *unit.flags, *precompiled.options_for(unit), "-fsyntax-only", "-w", str(unit.source)]
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode != 0:
        return f"{unit.source} does not compile alone:\n{run.stderr}"
    if files_read(unit):
        marker.touch()
    return ""


def check(units: list[Unit], cache: Path, pool: Executor) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        precompiled = PrecompiledHeaders(folder)
        yield from pool.map(lambda unit: errors(unit, cache, precompiled), units)
