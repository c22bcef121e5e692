"""Writes a large recording of branch stacks, from random walks through a real binary's functions."""

import argparse
import json
import random
import subprocess
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from support.perf_data import END_OF_ROUND, MISPREDICTED, PREDICTED, Branch, Event, Recording, words
from support.programs import BUILD

BASE = 0x555555554000
PID = 100
DEPTH = 32
CPUS = 4
SAMPLES_PER_RING = 300
TIME_FIELD = slice(32, 40)


def edges_by_block(function: Any) -> dict[int, list[Any]]:
    blocks = [range(int(block["start"], 16), int(block["end"], 16)) for block in function["blocks"]]
    starts = {address: block.start for block in blocks for address in block}
    edges: dict[int, list[Any]] = {}
    for edge in function["edges"]:
        if edge["to"] and edge["probability"] > 0:
            edges.setdefault(starts[int(edge["from"], 16)], []).append(edge)
    return edges


def taken_branches(functions: list[Any], chance: random.Random) -> Iterator[Branch]:
    """Follows the static probabilities. The Nth function is entered in proportion to 1/N, by a jump from the last."""
    graphs = [(int(function["address"], 16), edges_by_block(function)) for function in functions]
    chance.shuffle(graphs)
    at = graphs[0][0]
    while True:
        entry, edges = graphs[int(len(graphs) ** chance.random()) - 1]
        yield BASE + at, BASE + entry, PREDICTED
        at = entry
        for _ in range(200):
            if at not in edges:
                break
            (edge,) = chance.choices(edges[at], [each["probability"] for each in edges[at]])
            at = int(edge["to"], 16)
            if edge["kind"] != "fallthrough":
                yield BASE + int(edge["from"], 16), BASE + at, MISPREDICTED if chance.random() < 0.03 else PREDICTED


def write(binary: Path, output: Path, size: int, distinct_stacks: int = 20_000) -> None:
    """The binary's addresses must equal its file offsets, as those of Debian's position-independent programs do."""
    profile = json.loads(subprocess.check_output([BUILD / "cfgprof", "estimate", binary, "--format", "json"]))
    chance = random.Random(1)
    branches = taken_branches(profile["functions"], chance)
    event = Event()
    stacks = (list(islice(branches, DEPTH))[::-1] for _ in range(distinct_stacks))
    samples = [event.sample(0, PID, stack[0][1], stack) for stack in stacks]

    recording = Recording([event], {str(binary): profile["binary"]["build_id"]})
    with output.open("wb") as file:
        file.write(recording.before(0))
        written = file.write(event.exec(1, PID, binary.name))
        written += file.write(event.map(2, PID, BASE, binary.stat().st_size, str(binary)))
        while written < size:
            # As in perf's files, a round holds one CPU's samples after another's, so their times interleave.
            start = written
            for cpu in range(CPUS):
                for place, sample in enumerate(chance.choices(samples, k=SAMPLES_PER_RING)):
                    time = words(start + place * CPUS + cpu)
                    written += file.write(sample[: TIME_FIELD.start] + time + sample[TIME_FIELD.stop :])
            written += file.write(END_OF_ROUND)
        file.write(recording.after(written))
        file.seek(0)
        file.write(recording.before(written))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("megabytes", type=int)
    options = parser.parse_args()
    write(options.binary, options.output, options.megabytes * 10**6)
