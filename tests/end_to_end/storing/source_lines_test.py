"""Reports and exports keep a build's lines after the next build has overwritten its debug information."""

import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from storing.database_test import query
from support.exports import GCC, LINES, PROBES, SKEWED
from support.perf_data import Event, Recording
from support.programs import HERE, NOBODY, ProgramTest, SamplingTest, Word, compiled

SOURCE_LINE = "choose(x);"
ANY_COVERAGE = ("--min-measured", "0")


class LinesTest(ProgramTest):
    def build(self, *compiler: str) -> None:
        shutil.copy(SKEWED, self.folder / "app.c")
        self.execute(*compiler, "app.c", "-o", "app")

    def edit_and_rebuild(self) -> None:
        (self.folder / "app.c").write_text("\n\n\n" + SKEWED.read_text())
        self.execute("gcc", "-O1", "-g", "app.c", "-o", "app")

    def output(self, *words: Word) -> bytes:
        self.cfgprof(*words, "-o", "output", "--force")
        return (self.folder / "output").read_bytes()

    def positions(self, *words: Word) -> object:
        return self.json("report", "step", *words)["functions"][0]["source"]

    def functions_with_lines(self, database: Path) -> int:
        return len(query(database, "SELECT * FROM source_lines"))


class Recorded(LinesTest, SamplingTest):
    def test_exports_and_reports_are_the_same_after_a_rebuild(self) -> None:
        for compiler, form, is_stripped in ((GCC, "gcov", False), (LINES, "llvm", True), (PROBES, "llvm", False)):
            with self.subTest(compiler=compiler):
                self.build(*compiler)
                if is_stripped:
                    self.execute("objcopy", "--only-keep-debug", "app", "app.debug")
                    self.execute("strip", "app")
                database = ("--db", f"build{compiler[-1]}.db")
                self.cfgprof("record", *self.collect_options, *database, "--", "./app", "50")
                commands = [("export", "--format", each, *ANY_COVERAGE) for each in (form, "callgrind", "pprof")]
                before = [self.output(*command, *database) for command in commands]
                self.edit_and_rebuild()
                (self.folder / "app.debug").unlink(missing_ok=True)
                for command, expected in zip(commands, before):
                    self.assertEqual(self.output(*command, *database), expected, command)

    def test_a_binary_that_is_deleted_during_the_run_has_them(self) -> None:
        self.become_ordinary_user()
        self.need_source(self.source)
        self.build(*GCC)
        self.assertNotIn("warning", self.record("sh", "-c", "./app 100; sleep 0.3; rm app").stderr)
        self.assertIn(SOURCE_LINE, self.cfgprof("report", "step", "--lines").stdout)

    def test_the_daemon_stores_none(self) -> None:
        daemon = self.start_daemon(self.start(compiled("skewed.c", *GCC), "100000").pid)
        self.wait_until("it has samples", self.samples_kept)
        self.stop_daemon(daemon)
        self.assertEqual(self.functions_with_lines(self.database), 0)


class Imported(LinesTest):
    def import_samples_in(self, function: str, *options: Word, program: str = "app") -> None:
        """The program must not be position-independent."""
        address = int(self.json("estimate", program, "--function", function)["functions"][0]["address"], 16)
        event = Event()
        mapping = event.map(1, 7, 0x400000, 1 << 20, f"/elsewhere/{program}")
        samples = [event.sample(2 + time, 7, address) for time in range(20)]
        (self.folder / "perf.data").write_bytes(Recording().as_file([mapping, *samples]))
        self.cfgprof("import", "--binary", program, *options, "perf.data")

    def test_inline_chains_are_kept(self) -> None:
        for compiler in (("g++",), ("clang++-19", "-fdebug-info-for-profiling", "-gsplit-dwarf")):
            with self.subTest(compiler):
                self.execute(*compiler, "-O2", "-g", "-no-pie", HERE / "programs/inlined.cpp", "-o", "shop")
                expected = self.json("estimate", "shop", "--function", "total")["functions"][0]["source"]
                database = ("--db", f"{compiler[0]}.db")
                self.import_samples_in("total", *database, program="shop")
                for file in self.folder.glob("shop*"):
                    file.unlink()
                self.assertEqual(self.json("report", "total", *database)["functions"][0]["source"], expected)

    def test_missing_split_dwarf_is_not_stored_and_is_stood_in_for(self) -> None:
        self.execute("g++", "-O2", "-g", "-gsplit-dwarf", "-no-pie", HERE / "programs/inlined.cpp", "-o", "shop")
        expected = self.json("estimate", "shop", "--function", "total")["functions"][0]["source"]
        (split,) = self.folder.glob("*.dwo")
        hidden = split.rename(self.folder / "hidden")
        self.import_samples_in("total", program="shop")
        self.assertEqual(self.functions_with_lines(self.database), 0)
        report = ("report", "total", "--binary", "./shop")
        self.assertIn("split DWARF", self.cfgprof(*report).stderr)
        hidden.rename(split)
        self.import_samples_in("total", "--db", "whole.db", program="shop")
        split.unlink()
        self.assertEqual(self.json(*report, "--db", "whole.db")["functions"][0]["source"], expected)
        self.assertNotIn("split DWARF", self.cfgprof(*report, "--db", "whole.db").stderr)

    def test_a_changed_source_file_is_not_shown(self) -> None:
        self.build(*GCC, "-no-pie")
        self.import_samples_in("step")
        shown = self.cfgprof("report", "step", "--lines").stdout
        self.assertIn(SOURCE_LINE, shown)
        (self.folder / "app.c").write_text("\n" + SKEWED.read_text())
        os.utime(self.folder / "app.c", (time.time() + 100,) * 2)
        self.assertIn("app.c has changed since it was recorded", self.cfgprof("report", "step", "--lines").stderr)
        self.edit_and_rebuild()
        for options in ((), ("--source-dir", ".")):
            report = self.cfgprof("report", "step", "--lines", *options)
            self.assertNotIn(";\n", report.stdout)
            self.assertIn("app.c has changed since it was recorded", report.stderr)
        (self.folder / "old").mkdir()
        shutil.copy(SKEWED, self.folder / "old/app.c")
        report = self.cfgprof("report", "step", "--lines", "--source-dir", ".", "--source-dir", "old")
        self.assertEqual((report.stdout, report.stderr), (shown, ""))

    def test_only_sampled_functions_have_them_and_merge_joins_those(self) -> None:
        self.build(*GCC, "-no-pie")
        self.import_samples_in("step", "--db", "step.db")
        self.import_samples_in("often", "--db", "often.db")
        expected = self.positions("--db", "step.db", "--binary", "./app")
        self.edit_and_rebuild()
        refusal = self.cfgprof("report", "step", "--lines", "--db", "often.db", status=1).stderr
        self.assertIn("only for sampled functions", refusal)
        self.cfgprof("merge", "often.db", "step.db", "step.db")
        self.assertEqual(self.functions_with_lines(self.database), 2)
        self.assertEqual(self.positions(), expected)

    def test_another_users_binary_reveals_nothing_of_our_files(self) -> None:
        self.need_root()
        self.build(*GCC, "-no-pie")
        os.chown(self.folder / "app", NOBODY, NOBODY)
        self.import_samples_in("step")
        (self.folder / "app").unlink()
        self.assertTrue(self.positions())
        self.assertNotIn(SOURCE_LINE, self.cfgprof("report", "step", "--lines").stdout)

    def test_damaged_lines_cost_only_themselves(self) -> None:
        self.build(*GCC, "-no-pie")
        self.import_samples_in("step")
        self.edit_and_rebuild()
        with closing(sqlite3.connect(self.database)) as database, database:
            database.execute("UPDATE source_lines SET packed = substr(packed, 1, 40)")
        self.assertTrue(self.json("report", "step")["functions"][0]["blocks"])
        self.assertIn("damaged", self.refusal("merge", "--db", "all.db", self.database))
