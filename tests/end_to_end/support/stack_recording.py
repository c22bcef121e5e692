"""Recordings of programs/layers.c that hold chosen call stacks."""

import random
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from support.perf_data import IDENTIFIER, IP, KERNEL_MODE, PERIOD, TID, TIME, USER_MODE, Event, Recording, record, words
from support.programs import ProgramTest, compiled
from support.walk_recording import BASE, PID

CALLCHAIN = 1 << 5
IN_KERNEL, IN_USER_MODE = (1 << 64) - 128, (1 << 64) - 512
KERNEL_FUNCTIONS = {"sys_write": 0xFFFFFFFF81000100, "tcp_send": 0xFFFFFFFF81000200, "_etext": 0xFFFFFFFF81000300}
ANONYMOUS_CODE = 0x7000_0000_0000

# The samples of each stack. `checksum` is inlined into `parse`, and a stack without `_start` is truncated.
STACKS = {
    "_start main serve parse": 300,
    "_start main serve checksum": 400,
    "_start main serve checksum copy": 100,
    "_start main serve route query copy": 600,
    "_start main serve route route copy": 200,
    "_start main render sys_write tcp_send": 240,
    "_start main render anonymous": 57,
    "query": 100,
    "_start main query": 3,
}


@dataclass(frozen=True)
class Clock(Event):
    """cpu-clock with call chains. Each sample stands for a millisecond."""

    period: int = 1_000_000

    def attr(self) -> bytes:
        software, fields = 1, IP | TID | TIME | PERIOD | CALLCHAIN | IDENTIFIER
        plain = super().attr()
        return bytes([software]) + plain[1:24] + words(fields) + plain[32:72] + bytes(56)

    def stack_sample(self, time: int, addresses: list[int]) -> bytes:
        """`addresses` has the outermost first."""
        chain = []
        for marker, is_kernel in ((IN_KERNEL, True), (IN_USER_MODE, False)):
            own = [each for each in reversed(addresses) if (each >> 63 == 1) == is_kernel]
            chain += [marker, own[0], *(each + 1 for each in own[1:])] if own else []
        mode = KERNEL_MODE if chain[0] == IN_KERNEL else USER_MODE
        return record(9, words(self.id, chain[1], PID << 32 | PID, time, self.period, len(chain), *chain), mode)


def layers(*options: str) -> Path:
    return compiled("layers.c", "gcc", "-O1", "-g", "-fPIE", "-pie", *options)


def addresses_in(program: Path) -> dict[str, int]:
    listing = subprocess.check_output(["objdump", "--disassemble", "--no-show-raw-insn", program], text=True)
    found = {name: int(at, 16) for at, name in re.findall(r"(?m)^(\w+) <(\w+)>:", listing)}
    found["_start"] += 4  # its unwind rules say that it has no caller only after its first instructions
    found["checksum"] = int(re.findall(r"(\w+):\timul +\$0x1234", listing)[0], 16)
    return {name: BASE + at for name, at in found.items()} | KERNEL_FUNCTIONS | {"anonymous": ANONYMOUS_CODE}


def with_noise(stacks: Mapping[str, float], seed: int) -> dict[str, int]:
    """The counts of a Poisson process with these means."""
    chance = random.Random(seed)
    counts = dict.fromkeys(stacks, 0)
    for stack, mean in stacks.items():
        while (mean := mean - chance.expovariate(1)) > 0:
            counts[stack] += 1
    return counts


def import_stacks(
    test: ProgramTest,
    stacks: Mapping[str, int] = STACKS,
    *options: str,
    program: Path | None = None,
    copy: Path | None = None,
) -> None:
    """`copy` is a copy of the program, which may have other symbols."""
    program = program or layers()
    path, event, addresses = str(copy or program), Clock(), addresses_in(program)
    records = [
        event.exec(1, PID, "layers"),
        event.map(2, PID, BASE, program.stat().st_size, path),
        event.map(3, PID, ANONYMOUS_CODE, 4096, "//anon"),
    ]
    for stack, count in stacks.items():
        frames = [addresses[name] for name in stack.split()]
        records += [event.stack_sample(len(records) + 1 + each, frames) for each in range(count)]
    build_id = re.findall(r"Build ID: (\w+)", subprocess.check_output(["readelf", "-n", program], text=True))[0]
    (test.folder / "stacks.data").write_bytes(Recording([event], {path: build_id}).as_file(records))
    (test.folder / "kallsyms").write_text("".join(f"{at:x} T {name}\n" for name, at in KERNEL_FUNCTIONS.items()))
    test.cfgprof("import", "--kallsyms", "kallsyms", *options, "stacks.data")
