"""How often each instruction of Debian's arm64 build of a workload runs and jumps, by a plugin for qemu-user."""

import collections
import dataclasses
import subprocess
import sys
import tempfile
from pathlib import Path

from shared.exact_counts import ExactCounts
from shared.scores import Code
from shared.timing import ROOT
from shared.workloads import Workload

INSTRUCTION_BYTES = 4


def in_root(root: Path, path: str) -> Path:
    """An unpacked root has no merged /usr."""
    path = (path if path.startswith("/") else f"/usr/bin/{path}").replace("x86_64-linux-gnu", "aarch64-linux-gnu")
    for candidate in (root / path[1:], root / path.removeprefix("/usr")[1:]):
        if candidate.exists():
            return candidate.resolve()
    sys.exit(f"Debian's arm64 packages have no {path}")


def load_bias(maps: list[str], binary: Path) -> int:
    """What was added to the file's addresses."""
    start = min(int(line.partition("-")[0], 16) for line in maps if line.endswith(f" {binary}"))
    with binary.open("rb") as file:
        is_fixed = file.read(18)[16] == 2  # ET_EXEC
    return 0 if is_fixed else start


def run_counted(
    workload: Workload, root: Path, code: Code, repeats: int = 1
) -> tuple[ExactCounts, set[tuple[int, int]]]:
    """Returns the counts, and the distinct jumps that were taken within the binary."""
    with tempfile.TemporaryDirectory() as folder:
        plugin = f"{folder}/count_blocks.so"
        subprocess.run(
            ["cc", "-O2", "-shared", "-fPIC", "-o", plugin, ROOT / "bench/programs/count_blocks.c"], check=True
        )
        emulated = dataclasses.replace(workload, argv=[str(in_root(root, workload.argv[0])), *workload.argv[1:]])
        emulator = ["qemu-aarch64", "-cpu", "neoverse-n1", "-L", str(root), "-plugin", f"{plugin},out={folder}/counts"]
        emulated.run(repeats, emulator)
        lines = Path(folder, "counts").read_text().splitlines()

    bias = load_bias(lines, in_root(root, workload.binary))
    known = set(code.instructions)
    executed: dict[int, float] = collections.defaultdict(float)
    taken: dict[int, float] = collections.defaultdict(float)
    jumps = set()
    for line in (line for line in lines if line.startswith("=")):
        last, start, length, count = map(int, line.split()[1:])
        last, start = last - bias, start - bias
        if start not in known:
            continue
        for address in range(start, start + length * INSTRUCTION_BYTES, INSTRUCTION_BYTES):
            executed[address] += count
        if last in code.jumps and (start != last + INSTRUCTION_BYTES or last not in code.conditional_jumps):
            taken[last] += count
            jumps.add((last, start))
    return ExactCounts(dict(executed), dict(taken)), jumps
