"""Seeded recordings of programs/service.c, with chosen times and branch odds."""

import json
import random
import re
import subprocess
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from support.perf_data import Branch, Event, Recording
from support.programs import BUILD
from support.walk_recording import BASE, PID, edges_by_block

# The samples of each function in a run.
TIMES = {"parse": 1500, "route": 1200, "query": 1000, "render": 800, "reply": 500}
# The odds of each jump's first arm, by that arm's multiplier.
ODDS = {0x1101: 0.5, 0x1104: 0.9, 0x1201: 0.3, 0x1204: 0.2, 0x1207: 0.6, 0x1301: 0.05, 0x1401: 0.7, 0x1501: 0.4}


class Service:
    def __init__(self, program: Path) -> None:
        self.program = program
        profile = json.loads(subprocess.check_output([BUILD / "cfgprof", "estimate", program, "--format", "json"]))
        self.build_id: str = profile["binary"]["build_id"]
        self.functions = {function["name"]: function for function in profile["functions"]}
        listing = subprocess.check_output(["objdump", "--disassemble", "--no-show-raw-insn", program], text=True)
        self.arms = {int(mark, 16): int(at, 16) for at, mark in re.findall(r"(\w+):\timul +\$(\w+),", listing)}

    def edge_into(self, arm: int) -> Any:
        """The edge of a conditional jump that leads to the arm with this multiplier."""
        edges = (edge for function in self.functions.values() for edge in function["edges"])
        (edge,) = (each for each in edges if each["to"] == hex(self.arms[arm]))
        return edge

    def walk(self, name: str, odds: Mapping[int, float], chance: random.Random) -> Iterator[Branch]:
        edges = edges_by_block(self.functions[name])
        arm_odds = {self.arms[arm]: probability for arm, probability in odds.items()}
        at = int(self.functions[name]["address"], 16)
        while True:
            first, *others = sorted(edges[at], key=lambda each: int(each["to"], 16) not in arm_odds)
            edge = others[0] if others and chance.random() >= arm_odds.get(int(first["to"], 16), 0.5) else first
            at = int(edge["to"], 16)
            if edge["kind"] != "fallthrough":
                yield BASE + int(edge["from"], 16), BASE + at

    def recording(
        self,
        seed: int,
        times: Mapping[str, float] = TIMES,
        odds: Mapping[int, float] = ODDS,
        period: int = 1000,
        depth: int = 8,
        path: Path | None = None,
    ) -> bytes:
        """Samples arrive as a Poisson process. `path` is a copy of the program, which may have other symbols."""
        chance = random.Random(seed)
        event = Event(period=period)
        file = str(path or self.program)
        records = [event.exec(1, PID, "service"), event.map(2, PID, BASE, self.program.stat().st_size, file)]
        for name, time in times.items():
            branches = self.walk(name, odds, chance)
            while (time := time - chance.expovariate(1000 / period)) > 0:
                stack = list(islice(branches, depth))[::-1]
                records.append(event.sample(len(records) + 1, PID, stack[0][1], stack))
        return Recording([event], {file: self.build_id}).as_file(records)
