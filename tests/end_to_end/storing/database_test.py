"""How a database tells builds apart, and that old ones stay readable."""

import contextlib
import hashlib
import os
import shutil
import sqlite3
import struct
from pathlib import Path
from typing import Any

from storing.cpu_names import SIMULATED_CPUS
from support.programs import HERE, ProgramTest, SamplingTest, compiled, new_folder

SAME_BUILD_ID = "-Wl,--build-id=0x0123456789abcdef"
PT_LOAD = 1
PF_X = 1


def query(database: Path, sql: str) -> list[Any]:
    with contextlib.closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(sql).fetchall()


def documented_hash(program: Path, required_flags: int = 0) -> str:
    """As docs/internals/storage.md defines it, for segments that do not overlap."""
    elf = program.read_bytes()
    (count,) = struct.unpack_from("<H", elf, 56)
    headers_end = 64 + 56 * count
    segments = [
        (offset, address, size)
        for kind, flags, offset, address, _, size, _, _ in struct.iter_unpack("<IIQQQQQQ", elf[64:headers_end])
        if kind == PT_LOAD and size > 0 and flags & required_flags == required_flags
    ]
    layout = struct.pack("<Q", len(segments)) + b"".join(struct.pack("<QQQ", *segment) for segment in segments)
    held = b"".join(elf[: offset + size][max(offset, headers_end) :] for offset, _, size in sorted(segments))
    return hashlib.sha256(layout + held).hexdigest()


class Version1(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        with contextlib.closing(sqlite3.connect(self.database)) as connection:
            connection.executescript((HERE.parent / "storage/sqlite/databases/version_1.sql").read_text())

    def test_commands_read_it(self) -> None:
        self.assertEqual([(row["function"], row["samples"]) for row in self.json("top")], [("_start", 146)])
        self.assertEqual(self.json("top", "--label", "version=1")[0]["samples"], 46)
        self.assertEqual(self.json("top", "--since", "2026-01-31T13:00Z")[0]["samples"], 100)
        self.assertIn("imul eax, ecx", self.cfgprof("report").stdout)
        (function,) = self.json("export")["functions"]
        (skip,) = (edge for edge in function["edges"] if (edge["from"], edge["kind"]) == ("0x401008", "taken"))
        self.assertAlmostEqual(skip["probability"], 0.75, delta=0.15)

    def test_a_stored_cpu_name_gives_the_timeline_the_same_cpu_as_before(self) -> None:
        for name, simulated in SIMULATED_CPUS.items():
            query(self.database, f"UPDATE run_facts SET value = '{name}' WHERE name = 'cpu-model'")
            self.assertEqual(self.json("report", "--timeline")["simulated_cpu"], simulated, name)

    def test_code_that_cannot_be_read_is_named(self) -> None:
        query(self.database, "UPDATE code SET bytes = x'00'")
        outcome = self.cfgprof("top")
        self.assertIn("[unknown code]", outcome.stdout)
        self.assertRegex(outcome.stderr, "warning: .*\n  every_fourth: .* is damaged")

    def test_a_reader_finds_the_wal_through_a_symbolic_link(self) -> None:
        links = new_folder()
        (links / "link.db").symlink_to(self.database)
        with contextlib.closing(sqlite3.connect(self.database)) as writer:
            writer.executescript("PRAGMA journal_mode = WAL; UPDATE batches SET kept = 500")
            links.chmod(0o555)
            for path in self.folder.glob("cfgprof.db*"):
                path.chmod(0o644)
            self.become_ordinary_user()
            self.assertEqual(self.json("status", "--db", links / "link.db")["database"]["totals"]["kept"], 1000)
            links.chmod(0o755)


class Identities(ProgramTest):
    def test_hashes_are_those_that_the_docs_define(self) -> None:
        program = compiled("ratios.c", "gcc", "-O2", "-Wl,--build-id=none")
        self.cfgprof("estimate", program, "--db", self.database)
        self.assertEqual(
            query(self.database, "SELECT identity, code_hash, architecture FROM modules"),
            [("content:" + documented_hash(program), documented_hash(program, PF_X), os.uname().machine)],
        )

    def test_a_copy_with_symbols_replaces_a_stripped_one(self) -> None:
        for index, flag in enumerate(("-pie", "-Wl,-z,noseparate-code", "-Wl,--build-id=none", "-fuse-ld=gold")):
            with self.subTest(flag):
                program = compiled("ratios.c", "gcc", "-O2", flag)
                database = ("--db", f"{index}.db")
                self.execute("strip", "-o", "bare", program)
                for copy in ("bare", str(program), "bare"):
                    self.cfgprof("estimate", copy, *database)
                self.assertEqual(len(self.json("list", "builds", *database)), 1)
                self.assertIn("choose_arms", self.cfgprof("report", "choose_arms", *database).stdout)


class Recorded(SamplingTest):
    def test_other_code_under_the_same_build_id_neither_replaces_nor_mixes(self) -> None:
        real = compiled("ratios.c", "gcc", "-O2", SAME_BUILD_ID)
        forged = compiled("ratios.c", "gcc", "-O0", "-g", SAME_BUILD_ID)
        self.assertGreater(forged.stat().st_size, real.stat().st_size)
        self.record(real, "0.2")
        architectures = query(self.database, "SELECT DISTINCT architecture FROM modules WHERE code_hash NOT NULL")
        self.assertEqual(architectures, [(os.uname().machine,)])
        reports = [self.json("report", "choose_arms", "--binary", name) for name in ("01234567", str(real))]
        self.record(forged, "0.2")
        for before, name in zip(reports, ("01234567", str(real))):
            after = self.json("report", "choose_arms", "--binary", name)
            self.assertEqual(after["functions"][0]["blocks"], before["functions"][0]["blocks"])
        self.assertEqual(self.json("export", "--binary", forged)["binary"]["path"], str(forged))

    def test_a_binary_option_prefers_an_identified_build_to_a_provisional_one(self) -> None:
        program = compiled("ratios.c")
        self.cfgprof("record", *self.collect_options, "--label", "run=1", "--", program, "0.2")
        query(
            self.database,
            "UPDATE modules SET identity = 'path:a/8.1/2/3:' || path, build_id = '', code_hash = NULL, file_size = NULL"
            " WHERE path LIKE '%/ratios'",
        )
        self.record(program, "0.2")
        for name in ("ratios", str(program)):
            self.assertRegex(self.cfgprof("export", "--format", "json", "--binary", name).stderr, "left out")
            self.assertNotEqual(self.json("report", "choose_arms", "--binary", name)["binary"]["build_id"], "")
        self.assertEqual(self.json("export", "--binary", program, "--label", "run=1")["binary"]["build_id"], "")

    def test_unparsable_files_that_had_one_path_stay_apart(self) -> None:
        for index, level in enumerate(("-O1", "-O2")):
            program = Path(shutil.copy(compiled("ratios.c", "gcc", level), self.folder / "program"))
            # Its section headers lie past its end, which the loader does not mind.
            os.truncate(program, program.stat().st_size - 64)
            self.record(program, "0.2")
            program.rename(self.folder / f"old{index}")
        identities = query(self.database, "SELECT identity FROM modules WHERE path LIKE '%/program'")
        self.assertEqual(len(identities), 2)
        self.assertRegex(identities[0][0], rf"\Apath:{os.uname().nodename}/\d+\.\d+/\d+/\d+:/.*/program\Z")

    def test_a_run_keeps_facts_of_its_machine(self) -> None:
        self.record("true")
        facts = dict(query(self.database, "SELECT name, value FROM run_facts"))
        self.assertEqual((facts["architecture"], facts["kernel"]), (os.uname().machine, os.uname().release))
        vendor, family, model, stepping = facts["cpu-id"].split(",")
        self.assertIn(
            f"vendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\n"
            f"model name\t: {facts['cpu-model']}\nstepping\t: {stepping}\n",
            Path("/proc/cpuinfo").read_text(),
        )
        self.assertEqual(f"cfgprof {facts['cfgprof-version']}\n", self.cfgprof("--version").stdout)
