"""Runs clang-tidy.

Most of a file's time goes to the system headers, so the files of a folder are joined and checked as one. That can only
clear them: a file with a finding, or with a private name that another also has, is checked again alone.
"""

import bisect
import itertools
import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import Executor
from pathlib import Path

from units import Unit, files_read, pass_marker

CLANG_TIDY = "clang-tidy-22"
MAX_JOINED = 20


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
    markers = {unit: pass_marker(cache, __file__, unit) for unit in units if files_read(unit)}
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


def check(units: list[Unit], cache: Path, pool: Executor) -> Iterator[str]:
    pending = [unit for unit in units if not pass_marker(cache, __file__, unit).exists()]
    return pool.map(lambda group: findings(group, cache), joinable(pending))
