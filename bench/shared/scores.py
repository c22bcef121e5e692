"""Compares an exported profile with exact counts. docs/benchmarks.md defines the scores."""

import bisect
import dataclasses
import math
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from shared.exact_counts import ExactCounts

Key = TypeVar("Key")


@dataclasses.dataclass(frozen=True)
class Code:
    """By objdump, since the benchmark must not rely on the decoder that it judges."""

    instructions: list[int]  # ascending
    conditional_jumps: set[int]
    jumps: set[int]  # of every kind


class Scores(NamedTuple):
    block_overlap: float
    edge_overlap: float
    probability_error: float
    scale: float
    coverage: float
    width: float
    count_coverage: float


def disassemble(binary: str | Path, objdump_name: str = "objdump") -> Code:
    """Leaves out the PLT, `.init` and `.fini`, which Callgrind does not count as part of the binary."""
    instruction = re.compile(r" *([0-9a-f]+):\t(?:bnd )?(?:(j(?!mp)|loop|b\.|[ct]bn?z\t)|(jmp|b\t|br\t))?")
    code = Code([], set(), set())
    command = [objdump_name, "--disassemble", "--no-show-raw-insn", "--section=.text", str(binary)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as objdump:
        for match in filter(None, map(instruction.match, objdump.stdout or ())):
            address = int(match[1], 16)
            code.instructions.append(address)
            if match[2]:
                code.conditional_jumps.add(address)
            if match[2] or match[3]:
                code.jumps.add(address)
    if objdump.returncode != 0:
        raise subprocess.CalledProcessError(objdump.returncode, command)
    return code


def overlap(true: Mapping[Key, float], estimated: Mapping[Key, float]) -> float:
    true_total, estimated_total = sum(true.values()), sum(estimated.values())
    if estimated_total == 0:
        return 0
    return sum(min(count / true_total, estimated.get(key, 0) / estimated_total) for key, count in true.items())


def estimated_executions(profile: Any, code: Code) -> dict[int, float]:
    executed = {}
    for function in profile["functions"]:
        for block in function["blocks"]:
            first, last = (bisect.bisect_left(code.instructions, int(block[end], 16)) for end in ("start", "end"))
            executed.update(dict.fromkeys(code.instructions[first:last], block["count"]))
    return executed


def count_coverage(profile: Any, exact: ExactCounts) -> float:
    """The share of the blocks that ran whose interval holds their count. Each weighs the root of that count."""
    held = total = 0.0
    for function in profile["functions"]:
        for block in function["blocks"]:
            count = exact.executed.get(int(block["start"], 16), 0)
            low, high = block.get("count_interval", (0, 0))
            held += math.sqrt(count) * (low <= count <= high)
            total += math.sqrt(count)
    return held / total if total else 0


def score(profile: Any, exact: ExactCounts, code: Code) -> Scores:
    """`profile` is the output of `cfgprof export --format json`. At least one conditional jump must have run."""
    executed = estimated_executions(profile, code)
    edges = {
        (address, edge["kind"]): edge
        for function in profile["functions"]
        for edge in function["edges"]
        if (address := int(edge["from"], 16)) in code.conditional_jumps
    }

    jumps = {address: count for address, count in exact.executed.items() if count and address in code.conditional_jumps}
    all_jumps = sum(jumps.values())
    outcomes = {}
    error = coverage = width = 0.0
    for address, count in jumps.items():
        taken = min(exact.taken.get(address, 0), count)
        outcomes[address, "taken"], outcomes[address, "fallthrough"] = taken, count - taken
        # Where the profile says nothing, it is scored as a coin that claims nothing.
        edge = edges.get((address, "taken"), {})
        low, high = edge.get("interval", (0, 1))
        weight = count / all_jumps
        error += weight * abs(edge.get("probability", 0.5) - taken / count)
        coverage += weight * (low <= taken / count <= high)
        width += weight * (high - low)

    return Scores(
        block_overlap=overlap(exact.executed, executed),
        edge_overlap=overlap(outcomes, {key: edge["count"] for key, edge in edges.items()}),
        probability_error=error,
        scale=sum(executed.values()) / sum(exact.executed.values()),
        coverage=coverage,
        width=width,
        count_coverage=count_coverage(profile, exact),
    )
