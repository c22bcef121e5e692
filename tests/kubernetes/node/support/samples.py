"""Reads a daemon's database from the node."""

import contextlib
import json
import sqlite3
from pathlib import Path
from typing import Any

from node.support.commands import INPUTS, run


def cfgprof(database: Path, *arguments: str) -> Any:
    return json.loads(run(INPUTS / "bin/cfgprof", *arguments, "--db", database, "--format", "json"))


def rows(database: Path, **labels: str) -> list[tuple[dict[str, str], float]]:
    """The labels and the CPU seconds of what has those labels."""
    with contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        found = connection.execute("SELECT labels, sum(cpu_seconds) FROM binary_time GROUP BY 1").fetchall()
    every = [(json.loads(text), seconds) for text, seconds in found]
    return [row for row in every if labels.items() <= row[0].items()]


def seconds(database: Path, **labels: str) -> float:
    return sum(time for _, time in rows(database, **labels))
