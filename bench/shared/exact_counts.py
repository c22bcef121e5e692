"""How often each instruction of a workload's binary runs and jumps, by Valgrind's Callgrind."""

import collections
import dataclasses
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from shared import client, workloads
from shared.workloads import Workload

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cfgprof/callgrind"
CALLGRIND = (
    "valgrind --quiet --tool=callgrind --dump-instr=yes --collect-jumps=yes "
    "--skip-plt=no "  # or a stub's instruction would be charged to the call
    "--dump-line=no --compress-pos=no --compress-strings=no"
).split()
SHORT_RUN, LONG_RUN = 1, 3  # in repeats


@dataclasses.dataclass(frozen=True)
class ExactCounts:
    """By ELF address."""

    executed: dict[int, float]
    taken: dict[int, float]


def parse_callgrind(lines: Iterable[str], binary: str) -> ExactCounts:
    executed: dict[int, float] = collections.defaultdict(float)
    taken: dict[int, float] = collections.defaultdict(float)
    in_binary = False
    transfer: list[str] = []  # a jump or call, as its kind, count and target; the next line has its source
    for line in lines:
        if line.startswith("ob="):
            in_binary = line[3:].rstrip("\n") == binary
        elif not in_binary:
            continue
        elif line.startswith(("jump=", "jcnd=", "calls=")):
            transfer = line.replace("=", " ").split()
        elif line.startswith("0x"):
            position, *costs = line.split()
            address = int(position, 16)
            if not transfer:
                executed[address] += sum(map(int, costs))
                continue
            kind, counts, target = transfer
            count = int(counts.partition("/")[0])
            if kind == "jcnd" and target == position:
                executed[address] -= count  # Valgrind runs a `rep` instruction as a loop
            else:
                taken[address] += count  # a jump into another function is listed as a call
            transfer = []
    return ExactCounts(dict(executed), dict(taken))


def extrapolated(short: dict[int, float], long: dict[int, float], repeats: int) -> dict[int, float]:
    """The line through both runs, on which start-up and exit count once however many repeats there are."""
    steps = (repeats - SHORT_RUN) / (LONG_RUN - SHORT_RUN)
    return {
        address: max(0, short.get(address, 0) * (1 - steps) + long.get(address, 0) * steps)
        for address in short.keys() | long.keys()
    }


def fingerprint(workload: Workload, folder: Path) -> str:
    """Of all that decides the counts. The input text goes in by content, since its path differs from run to run."""
    digest = hashlib.sha256(
        repr((CALLGRIND, workloads.TUNABLES, client.NUMBERS, workload.env, workload.requests)).encode()
    )
    # The folder's other files too, since a script or a configuration may name them.
    inputs = sorted(str(path) for path in folder.iterdir() if path.is_file() and path.name != "workloads.json")
    program = shutil.which(workload.argv[0]) or workload.argv[0]
    for word in (workload.binary, program, *workload.command(LONG_RUN), *inputs):
        is_file = os.path.isabs(word) and os.path.isfile(word)
        digest.update(Path(word).read_bytes() if is_file else word.encode() + b"\0")
    return digest.hexdigest()[:16]


def counts_of_run(workload: Workload, repeats: int, key: str) -> ExactCounts:
    path = CACHE / f"{workload.name}-{key}-{repeats}"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        # Only a whole run enters the cache. A forked child writes a file of its own.
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            workload.run(repeats, [*CALLGRIND, f"--callgrind-out-file={folder}/%p"])
            whole = Path(folder, "all")
            whole.write_bytes(b"".join([each.read_bytes() for each in Path(folder).iterdir()]))
            whole.rename(path)
    with path.open(errors="replace") as lines:
        counts = parse_callgrind(lines, os.path.realpath(workload.binary))
    if not counts.executed:
        sys.exit(f"{workload.name}: Callgrind saw no code of {workload.binary} run")
    return counts


def exact_counts(workload: Workload, folder: Path, repeats: int) -> ExactCounts:
    """Callgrind is some 50 times slower than the CPU, so this scales up short runs. `folder` holds the workload."""
    key = fingerprint(workload, folder)
    short = counts_of_run(workload, SHORT_RUN, key)
    if workload.repeats_by_restarting:
        return ExactCounts(*({at: n * repeats for at, n in each.items()} for each in (short.executed, short.taken)))
    long = counts_of_run(workload, LONG_RUN, key)
    return ExactCounts(
        extrapolated(short.executed, long.executed, repeats), extrapolated(short.taken, long.taken, repeats)
    )
