"""`cfgprof import` on recordings that are written here, so that every count is known."""

import gzip
import os
import random
import re
import shutil
import signal
import struct
import subprocess
from collections.abc import Iterable
from pathlib import Path

from support.imports import Edges, ImportTest
from support.perf_data import (
    ANY_CALL,
    CALL_STACK,
    END_OF_ROUND,
    KERNEL_MODE,
    WRONG_PATH,
    Event,
    Recording,
    compressed,
    record,
    words,
)
from support.programs import compiled, product

EVENT = Event()
PID = 100
BASE = 0x7F0000000000
KERNEL = 0xFFFFFFFF81000000


def mapped(time: int, path: str, pid: int = PID) -> bytes:
    return EVENT.map(time, pid, BASE, 0x10000, path)


def jump(time: int, pid: int = PID, event: Event = EVENT) -> bytes:
    """A sample with one branch, from 0x20 to 0x10."""
    return event.sample(time, pid, BASE + 0x10, [(BASE + 0x20, BASE + 0x10)])


def jumps(**counts: int) -> Edges:
    return Edges({(f"/{name}", 0x20, 0x10): count for name, count in counts.items()})


TEN_JUMPS = [mapped(1, "/a"), *(jump(time) for time in range(2, 12))]


class WrittenTest(ImportTest):
    def write(self, content: bytes) -> Path:
        path = self.folder / "perf.data"
        path.write_bytes(content)
        return path

    def import_records(self, records: Iterable[bytes], recording: Recording = Recording()) -> int:
        return self.import_file(self.write(recording.as_file(records)))


class Forms(WrittenTest):
    def test_files_and_pipes_plain_and_compressed_agree(self) -> None:
        for form in (Recording().as_file, Recording().as_pipe):
            for records in (TEN_JUMPS, compressed(TEN_JUMPS, 7, False), compressed(TEN_JUMPS, 13, True)):
                self.forget_database()
                self.assertEqual(self.import_piped(form(records)), 10)
                self.assertEqual(self.edges(), jumps(a=10))

    def test_a_second_import_adds_nothing_but_another_recording_does(self) -> None:
        self.import_records(TEN_JUMPS)
        self.assertEqual(self.import_records(TEN_JUMPS), 10)
        self.assertIn("none added", self.messages)
        self.assertEqual(self.edges(), jumps(a=10))
        self.import_records([*TEN_JUMPS, jump(20)])
        self.assertEqual(self.edges(), jumps(a=21))

    def test_labels_and_events_select_samples(self) -> None:
        instructions = Event(id=2, config=1)
        records = [*TEN_JUMPS, jump(20, event=instructions), jump(21, event=Event(id=3))]
        self.import_file("--label", "version=2", self.write(Recording([EVENT, instructions]).as_file(records)))
        self.assertEqual(self.dropped_samples(), {"unknown-event": 1})
        self.assertEqual(self.edges("--label", "version=2"), jumps(a=11))
        self.assertEqual(self.edges("--label", "event=instructions"), jumps(a=1))

    def test_simpleperf_names_more_ids_as_it_goes(self) -> None:
        records = [mapped(1, "/a"), record(32774, words(1, 1, 77)), jump(2, event=Event(id=77))]
        self.import_records(records, Recording([EVENT, Event(id=2, config=1)]))
        self.assertEqual(self.edges(), jumps(a=1))

    def test_payloads_and_unknown_records_are_passed_over(self) -> None:
        trace = record(71, words(len(jump(5)), 0, 0, 0, 0)) + jump(5)
        tracing_data = record(66, words(len(jump(5)))) + jump(5)
        simpleperfs = [record(66, words(8, 0)), struct.pack("<IHH", 32769, 1, 8) + bytes(1 << 16)]
        others = [trace, tracing_data, *simpleperfs, record(99, words(1)), EVENT.lost(30, 4)]
        self.assertEqual(self.import_records([*others, *TEN_JUMPS]), 10)
        self.assertIn("4 more were lost", self.messages)

    def test_rows_beyond_one_batch_are_all_kept_once(self) -> None:
        size = 1 << 24
        records = [EVENT.map(1, PID, BASE, size, "/a")]
        for start in range(0, 300_000 * 16, 1600):
            stack = [(BASE + at, BASE + at + 8) for at in reversed(range(start, start + 1600, 16))]
            records.append(EVENT.sample(2 + start, PID, BASE, stack))
        for _ in range(2):
            self.import_records(records)
        self.assertEqual(self.edges(), Edges(("/a", at, at + 8) for at in range(0, 300_000 * 16, 16)))

    def test_an_interrupt_leaves_the_pipe_to_be_read_to_its_end(self) -> None:
        command = ("env", "--default-signal=INT", product("cfgprof"), "import", "-")
        importer = self.start(*command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.wait_until("the import has begun", self.database.exists)
        importer.send_signal(signal.SIGINT)
        importer.communicate(Recording().as_pipe(TEN_JUMPS))
        self.assertEqual(self.edges(), jumps(a=10))

    def test_two_builds_at_one_path_are_listed_apart(self) -> None:
        for time, build_id in enumerate(("aa" * 20, "bb" * 20), 20):
            self.import_records([*TEN_JUMPS, jump(time)], Recording(build_ids={"/a": build_id}))
        self.assertEqual(self.edges(), jumps(**{"a@" + "aa" * 20: 11, "a@" + "bb" * 20: 11}))

    def test_a_path_stays_one_field(self) -> None:
        self.import_records([mapped(1, "/a\tb\n\x1b[2J"), jump(2)])
        self.assertNotIn("\x1b", self.messages)
        ((module, _, _),) = self.edges()
        self.assertTrue(module.isprintable(), module)


class Attribution(WrittenTest):
    def test_a_reused_address_belongs_to_what_was_mapped_at_the_time(self) -> None:
        # The second CPU's records are stored a round late.
        first_cpu = [mapped(1, "/a"), jump(2), jump(4), jump(5), jump(7)]
        self.import_records([*first_cpu, END_OF_ROUND, mapped(3, "/b"), mapped(6, "/a"), END_OF_ROUND])
        self.assertEqual(self.edges(), jumps(a=2, b=2))

    def test_order_holds_across_many_large_rounds(self) -> None:
        padding = [record(30, bytes(60_000) + words(0, 0, EVENT.id))] * 40
        records = []
        for time in range(10, 130, 10):
            path = "/a" if time % 20 else "/b"
            records += [jump(time + 1), *padding, END_OF_ROUND, mapped(time, path), jump(time + 2)]
        self.import_records(records)
        self.assertEqual(self.edges(), jumps(a=12, b=12))

    def test_a_child_runs_its_parents_code_until_it_execs(self) -> None:
        child = PID + 1
        records = [mapped(1, "/a"), EVENT.fork(2, child, PID), jump(3, child), EVENT.exec(4, child, "b")]
        self.import_records([*records, jump(5, child), mapped(6, "/b", child), jump(7, child), jump(8)])
        self.assertEqual(self.edges(), jumps(a=2, b=1))
        self.assertEqual(self.dropped_samples(), {"unknown-process": 1})

    def test_a_process_is_known_just_after_its_exit_but_not_once_its_pid_is_reused(self) -> None:
        self.import_records([mapped(1, "/a"), EVENT.exit(2, PID), jump(3), EVENT.fork(4, PID, 1), jump(5)])
        self.assertEqual(self.edges(), jumps(a=1))

    def test_bogus_entries_are_dropped_with_one_warning(self) -> None:
        stack = [
            (BASE + 0x40, BASE + 0x80),
            (BASE + 0x40, BASE + 0x80),
            (BASE + 0x38, BASE + 0x90, WRONG_PATH),
            (BASE + 0x20, BASE + 0x50),
            (KERNEL, BASE + 0x10),
            (0x1000, 0x2000),
            (0, 0),
        ]
        self.import_records([mapped(1, "/a"), EVENT.sample(2, PID, KERNEL, stack, KERNEL_MODE)])
        self.assertEqual(self.edges(), {("/a", 0x40, 0x80): 1, ("/a", 0x20, 0x50): 1})
        reasons = "doubled-newest wrong-path backward-range kernel-end no-mapping zero-entry"
        self.assertEqual(self.dropped_parts(), dict.fromkeys(reasons.split(), 1))
        self.assertEqual(self.messages.count("dropped"), 1)

    def test_stacks_of_calls_are_not_counts(self) -> None:
        for branch_filter, dropped in ((CALL_STACK, {}), (ANY_CALL, {"filtered-stack": 10})):
            self.forget_database()
            self.import_records(TEN_JUMPS, Recording([Event(branch_filter=branch_filter)]))
            self.assertEqual(self.dropped_parts(), dropped)
            self.assertIn("kept 10 ", self.messages)
            self.assertEqual(self.edges(), Edges())


class Damage(WrittenTest):
    def test_a_truncated_recording_yields_its_whole_records(self) -> None:
        for content in (Recording().as_file(TEN_JUMPS), Recording().as_pipe(TEN_JUMPS)):
            start, size = content.index(TEN_JUMPS[1]), len(TEN_JUMPS[1])
            for length in range(1, 10 * size, 97):
                self.forget_database()
                self.assertEqual(self.import_file(self.write(content[: start + length])), length // size)
                self.assertIn("is truncated", self.messages)
                self.assertEqual(self.edges().total(), length // size)

    def test_a_cut_within_compressed_records_is_noticed(self) -> None:
        pieces = compressed(TEN_JUMPS[:5], 1000, False) + compressed(TEN_JUMPS[5:], 1000, False)
        self.assertEqual(self.import_file(self.write(Recording().as_pipe(pieces)[:-3])), 4)
        self.assertIn("is truncated", self.messages)

    def test_the_file_of_a_killed_perf_is_read_to_its_end(self) -> None:
        self.assertEqual(self.import_file(self.write(Recording().before(0) + b"".join(TEN_JUMPS))), 10)
        self.assertIn("never finished", self.messages)

    def test_text_around_piped_records_is_left_out_and_named(self) -> None:
        message = b"[ perf record: Woken up 1 times to write data ]\n"
        clean = Recording().as_pipe(TEN_JUMPS)
        for place in (len(clean), 0, 16, clean.index(TEN_JUMPS[0]), clean.index(TEN_JUMPS[5])):
            for text in (message, b"\r\n", "\x1b[1mgr\u00fcn\t".encode() * 999):
                with self.subTest(place=place, text=text[:20]):
                    self.forget_database()
                    self.assertEqual(self.import_piped(clean[:place] + text + clean[place:]), 10)
                    self.assertIn(
                        f"{len(text)} bytes that are not records, the first at offset {place} ", self.messages
                    )
                    self.assertNotIn("\x1b", self.messages)
                    self.assertEqual(self.edges(), jumps(a=10))
        self.import_file(self.write(message + clean + message))
        self.assertIn(message.decode().strip(), self.messages)
        self.assertIn("none added", self.messages)

    def test_any_tail_without_samples_is_left_out(self) -> None:
        for clean in (Recording().as_pipe(TEN_JUMPS), Recording().before(0) + b"".join(TEN_JUMPS)):
            for tail in (bytes(3), bytes(200_000), b"Killed\n" + bytes(9), random.Random(1).randbytes(70_000)):
                self.forget_database()
                self.assertEqual(self.import_file(self.write(clean + tail)), 10)
                self.assertIn(
                    f"{len(tail)} bytes that are not records, the first at offset {len(clean)}", self.messages
                )

    def test_corruption_is_refused_with_its_offset_and_changes_nothing(self) -> None:
        self.import_records(TEN_JUMPS)
        before = self.database.read_bytes()
        too_many_branches = jump(20)[:48] + words(1 << 61) + jump(20)[56:]
        bad_records = (struct.pack("<IHH", 9, 0, 0), b"\xff" * 8, too_many_branches, record(81, b"not zstd"))
        for form in (Recording().as_file, Recording().as_pipe):
            for bad in bad_records:
                content = form([*TEN_JUMPS, bad, jump(30)])
                offset = content.index(TEN_JUMPS[-1]) + len(TEN_JUMPS[-1])
                self.assertIn(f"is corrupt at offset {offset} ", self.refusal("import", self.write(content)))
                self.assertEqual(self.database.read_bytes(), before)
        self.assertEqual(self.edges(), jumps(a=10))

    def test_what_is_no_recording_is_named_and_leaves_no_database(self) -> None:
        good = Recording().as_file(TEN_JUMPS)
        causes = {
            b"": "is empty",
            b"some text, long enough\n": "is not a perf.data file",
            b"2ELIFREP" + good[8:]: "big-endian",
            b"\x7fELF": "--binary",
            gzip.compress(good): "zcat",
            good[:50]: "is truncated",
            good[:16] + words(3) + good[24:]: "is corrupt at offset 16 ",
        }
        for content, cause in causes.items():
            self.assertIn(cause, self.refusal("import", self.write(content)))
        self.assertIn("No such file", self.refusal("import", "absent"))
        self.assertIn("is a folder", self.refusal("import", "."))
        self.assertEqual(list(self.folder.glob("cfgprof.db*")), [])


class Binaries(WrittenTest):
    """The program is linked so that its addresses, file offsets and mapping offsets all differ."""

    def setUp(self) -> None:
        super().setUp()
        self.program = compiled("ratios.c", "gcc", "-O2", "-fuse-ld=lld", "-Wl,--build-id=fast,-z,max-page-size=65536")
        self.other_build = compiled("ratios.c")
        self.place = self.folder / "ratios"
        (self.build_id,) = re.findall(r"Build ID: (\w+)", self.execute("readelf", "-n", self.program).stdout)
        listing = self.execute("objdump", "-dF", "--disassemble=choose_arms", self.program).stdout
        address, offset = re.findall(r"(\w+) <choose_arms> \(File Offset: 0x(\w+)\):", listing)[0]
        self.shift = int(address, 16) - int(offset, 16)
        self.assertGreater(self.shift, 0)
        self.source, self.target = (int(end, 16) for end in re.findall(r"(\w+):\t.*\tj[^m]\w* +(\w+) ", listing)[0])

    def recording(self, with_build_id: bool = True, inode: int = 0) -> Path:
        branch = (BASE + self.source - self.shift, BASE + self.target - self.shift)
        records = [EVENT.map(1, PID, BASE, 0x10000, str(self.place), inode=inode)]
        records += [EVENT.sample(time, PID, branch[1], [branch]) for time in range(2, 7)]
        build_ids = {str(self.place): self.build_id} if with_build_id else {}
        return self.write(Recording(build_ids=build_ids).as_file(records))

    def check_code_is_known(self, *options: str | Path) -> None:
        self.assertEqual(self.edges(*options), {(str(self.place), self.source, self.target): 5})
        self.assertEqual(self.json("report", *options)["functions"][0]["name"], "choose_arms")

    def check_code_is_missing(self) -> None:
        self.assertRegex(self.messages, f"(?s)were not found.*{self.place}")
        self.assertEqual(self.edges(), {(str(self.place), self.source - self.shift, self.target - self.shift): 5})
        self.assertIn("--binary", self.refusal("report"))

    def test_found_at_the_recorded_path_and_stored(self) -> None:
        shutil.copy(self.program, self.place)
        self.import_file(self.recording())
        self.place.unlink()
        self.check_code_is_known()

    def test_found_in_the_build_id_cache_when_replaced(self) -> None:
        shutil.copy(self.other_build, self.place)
        entry = self.folder / ".debug/.build-id" / self.build_id[:2] / self.build_id[2:]
        entry.mkdir(parents=True)
        shutil.copy(self.program, entry / "elf")
        self.import_file(self.recording(), env={**os.environ, "HOME": str(self.folder)})
        self.check_code_is_known()

    def test_given_under_any_name(self) -> None:
        self.import_file("--binary", shutil.copy(self.program, self.folder / "renamed"), self.recording())
        self.check_code_is_known()

    def test_another_build_is_never_taken(self) -> None:
        shutil.copy(self.other_build, self.place)
        self.import_file("--binary", self.other_build, self.recording())
        self.assertRegex(self.messages, f"is not used: .* recorded with {self.build_id}")
        self.check_code_is_missing()

    def test_supplied_later_to_a_report_or_a_second_import(self) -> None:
        for with_build_id in (True, False):
            self.forget_database()
            recording = self.recording(with_build_id)
            self.import_file(recording)
            self.check_code_is_missing()
            self.check_code_is_known("--binary", self.program)
            self.import_file("--binary", self.program, recording)
            self.check_code_is_known()

    def test_without_a_build_id_a_file_that_was_written_later_is_not_trusted(self) -> None:
        shutil.copy(self.program, self.place)
        recording = self.recording(with_build_id=False, inode=self.place.stat().st_ino)
        os.utime(recording, (1000, 1000))
        self.import_file(recording)
        self.check_code_is_missing()

    def test_a_given_file_must_hold_code(self) -> None:
        self.execute("objcopy", "--only-keep-debug", self.program, "split")
        self.assertIn("no code", self.refusal("import", "--binary", "split", self.recording()))
