"""Writes perf.data files, after linux/perf_event.h and perf's perf.data-file-format.txt."""

import struct
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

IP, TID, TIME, PERIOD, BRANCH_STACK, IDENTIFIER = 1, 1 << 1, 1 << 2, 1 << 8, 1 << 11, 1 << 16
CALL_CHAIN, USER_REGISTERS = 1 << 5, 1 << 12
ANY_BRANCH, ANY_CALL, CALL_STACK = 1 << 3, 1 << 4, 1 << 11
KERNEL_MODE, USER_MODE = 1, 2
MISPREDICTED, PREDICTED, WRONG_PATH = 1, 2, 1 << 24

# From, to and, if not PREDICTED, the flags.
Branch = tuple[int, ...]


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def text(value: str) -> bytes:
    plain = value.encode()
    return plain + bytes(8 - len(plain) % 8)


def record(kind: int, body: bytes = b"", misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


END_OF_ROUND = record(68)


@dataclass(frozen=True)
class Event:
    """Cycles unless told otherwise. Its methods make its records."""

    id: int = 1
    config: int = 0
    branch_filter: int = ANY_BRANCH
    period: int = 1000

    def attr(self) -> bytes:
        fields = IP | TID | TIME | PERIOD | BRANCH_STACK | IDENTIFIER
        sample_id_all = 1 << 18
        start = struct.pack("<II", 0, 128) + words(self.config, self.period, fields, 0, sample_id_all)
        return (start.ljust(72, b"\0") + words(self.branch_filter)).ljust(128, b"\0")

    def sample(self, time: int, pid: int, ip: int, stack: Sequence[Branch] = (), mode: int = USER_MODE) -> bytes:
        """`stack` has its newest entry first."""
        entries = b"".join(words(*(*entry, PREDICTED)[:3]) for entry in stack)
        return record(9, words(self.id, ip, pid << 32 | pid, time, self.period, len(stack)) + entries, mode)

    def map(self, time: int, pid: int, start: int, size: int, path: str, offset: int = 0, inode: int = 0) -> bytes:
        read_and_execute = 5
        body = words(pid << 32 | pid, start, size, offset, 0, inode, 0, read_and_execute) + text(path)
        return record(10, body + self._trailer(time, pid), USER_MODE)

    def exec(self, time: int, pid: int, command: str) -> bytes:
        return record(3, words(pid << 32 | pid) + text(command) + self._trailer(time, pid), 1 << 13)

    def fork(self, time: int, pid: int, parent: int, tid: int | None = None) -> bytes:
        return record(7, struct.pack("<IIIIQ", pid, parent, tid or pid, parent, time) + self._trailer(time, pid))

    def exit(self, time: int, pid: int) -> bytes:
        return record(4, struct.pack("<IIIIQ", pid, 1, pid, 1, time) + self._trailer(time, pid))

    def lost(self, time: int, count: int) -> bytes:
        return record(2, words(self.id, count) + self._trailer(time, 0))

    def _trailer(self, time: int, pid: int) -> bytes:
        return words(pid << 32 | pid, time, self.id)


@dataclass(frozen=True)
class ArmChainEvent(Event):
    """As `perf record -g` on Arm: a chain of frame pointers, and the link register."""

    def attr(self) -> bytes:
        plain, link_register = super().attr(), 1 << 30
        fields = IP | TID | TIME | PERIOD | CALL_CHAIN | USER_REGISTERS | IDENTIFIER
        return plain[:24] + words(fields) + plain[32:72] + words(0, link_register) + plain[88:]

    def chain(self, time: int, pid: int, chain: Sequence[int], link: int) -> bytes:
        user_marker, abi_64 = 2**64 - 512, 2
        start = words(self.id, chain[0], pid << 32 | pid, time, self.period)
        return record(9, start + words(1 + len(chain), user_marker, *chain, abi_64, link), USER_MODE)


def architecture(name: str) -> bytes:
    """The record that says so in a pipe."""
    return record(80, words(6) + struct.pack("<I", len(text(name)) + 4) + text(name) + bytes(4))


@dataclass(frozen=True)
class Recording:
    """All that surrounds the records."""

    events: Sequence[Event] = (Event(),)
    build_ids: dict[str, str] = field(default_factory=dict)  # by path

    def as_file(self, records: Iterable[bytes]) -> bytes:
        data = b"".join(records)
        return self.before(len(data)) + data + self.after(len(data))

    def as_pipe(self, records: Iterable[bytes]) -> bytes:
        attrs = [record(64, event.attr() + words(event.id)) for event in self.events]
        return b"".join([b"PERFILE2", words(16), *attrs, *records, self._build_id_records()])

    def before(self, data_size: int) -> bytes:
        """What a file has before that many bytes of records."""
        ids = words(*(event.id for event in self.events))
        attrs = b"".join(event.attr() + words(104 + 8 * place, 8) for place, event in enumerate(self.events))
        sections = words(104 + len(ids), len(attrs), 104 + len(ids) + len(attrs), data_size, 0, 0)
        has_build_ids = 1 << 2
        return b"PERFILE2" + words(104, 144) + sections + words(has_build_ids, 0, 0, 0) + ids + attrs

    def after(self, data_size: int) -> bytes:
        listed = self._build_id_records()
        return words(len(self.before(data_size)) + data_size + 16, len(listed)) + listed

    def _build_id_records(self) -> bytes:
        return b"".join(
            record(67, struct.pack("<i24s", -1, bytes.fromhex(build_id)) + text(path), USER_MODE)
            for path, build_id in self.build_ids.items()
        )


def compressed(records: Iterable[bytes], piece_size: int, second_form: bool) -> list[bytes]:
    """One zstd stream, cut into COMPRESSED or COMPRESSED2 records with no regard for what is inside."""
    stream = subprocess.run(["zstd", "-c"], input=b"".join(records), capture_output=True, check=True).stdout
    pieces = [stream[start : start + piece_size] for start in range(0, len(stream), piece_size)]
    if second_form:
        return [record(83, words(len(piece)) + piece + bytes(-len(piece) % 8)) for piece in pieces]
    return [record(81, piece) for piece in pieces]
