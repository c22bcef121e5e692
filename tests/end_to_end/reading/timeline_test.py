"""`report --timeline` draws what llvm-mca simulates."""

import contextlib
import re
import sqlite3
from typing import Any

from support.perf_data import Event, Recording
from support.programs import ProgramTest, Word, compiled

BASE = 0x555555554000


class Timeline(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.program = compiled("pipelines.s", "gcc", "-pie")
        self.cfgprof("estimate", self.program, "--db", self.database)

    def timeline(self, *words: Word) -> Any:
        return self.json("report", "--timeline", *words)

    def sample_chain_on(self, cpu_model: str, cpu_id: str = "") -> None:
        report = self.json("report", "chain")
        address = int(report["functions"][0]["address"], 16)
        recording = Recording(build_ids={str(self.program): report["binary"]["build_id"]})
        event = Event()
        records = [event.exec(1, 1, cpu_id[-15:]), event.map(1, 1, BASE, 1 << 16, str(self.program))]
        records.append(event.sample(2, 1, BASE + address))
        (self.folder / "perf.data").write_bytes(recording.as_file(records))
        self.cfgprof("import", "perf.data")
        with contextlib.closing(sqlite3.connect(self.database)) as database, database:
            facts = [("cpu-model", cpu_model), ("cpu-id", cpu_id)]
            database.executemany("INSERT INTO run_facts SELECT max(id), ?, ? FROM runs", facts)

    def test_a_loop_runs_at_the_pace_of_its_dependency_chain(self) -> None:
        timeline = self.timeline("chain", "--cpu", " Skylake")
        self.assertEqual((timeline["simulated_cpu"], timeline["cpu_origin"]), ("skylake", "chosen"))
        self.assertTrue(timeline["loop"])
        mnemonics = [each["text"].split()[0] for each in timeline["instructions"]]
        self.assertEqual(mnemonics, ["imul", "test", "js", "imul", "dec", "jne"])
        self.assertAlmostEqual(timeline["cycles_per_iteration"], 6, delta=0.1)
        self.assertAlmostEqual(timeline["ipc"], 1, delta=0.02)
        self.assertEqual(self.timeline("chain", "--cpu", "skylake", "--block", "b1"), timeline)

    def test_rows_and_waits_are_those_that_llvm_mca_draws(self) -> None:
        source = "1: imul %rax,%rax; test %rsi,%rsi; js 1b; imul %rax,%rax; dec %rdi; jne 1b\n"
        options = ("-mcpu=skylake", "-timeline", "-timeline-max-iterations=4")
        theirs = self.execute("llvm-mca-19", *options, input=source).stdout
        ours = self.cfgprof("report", "chain", "--timeline", "--cpu", "skylake").stdout
        self.assertIn("simulation, not a measurement", ours)

        row = r"(?m)^(\[\d+,\d+\]) +([. ]*D[=eE-]*R)"
        self.assertEqual(len(re.findall(row, ours)), 24)
        self.assertEqual(re.findall(row, ours), re.findall(row, theirs))
        waits = r"(\d+\.\d) +(\d+\.\d) +(\d+\.\d) "
        our_waits = re.findall(rf"(?m)^ +\d +{waits}", ours)
        their_waits = re.findall(rf"(?m)^\d\. +4 +{waits}", theirs)
        self.assertEqual(len(our_waits), 6)
        for our, their in zip(sum(our_waits, ()), sum(their_waits, ()), strict=True):
            self.assertAlmostEqual(float(our), float(their), delta=0.11)  # halves round differently

    def test_the_cpu_is_that_of_the_latest_run(self) -> None:
        self.assertEqual(self.timeline("chain")["cpu_origin"], "generic")
        for model, cpu_id, name, origin in (
            ("AMD EPYC", "AuthenticAMD,25,1,1", "znver3", "recorded"),
            ("AMD EPYC", "AuthenticAMD,25,17,1", "znver4", "recorded"),
            ("Intel Xeon", "GenuineIntel,6,85,7", "cascadelake", "recorded"),
            ("Intel Xeon", "GenuineIntel,6,85,11", "cooperlake", "recorded"),
            ("Intel Xeon", "GenuineIntel,6,173,1", "graniterapids", "recorded"),
            ("Abacus \x1b[2J", "GenuineIntel,6,x", "x86-64-v4", "generic"),
        ):
            self.sample_chain_on(model, cpu_id)
            timeline = self.timeline()
            self.assertEqual((timeline["simulated_cpu"], timeline["cpu_origin"]), (name, origin))
        self.assertIn(r"'Abacus \x1b[2J' names no known model", self.cfgprof("report", "--timeline").stdout)

    def test_a_long_block_is_cut(self) -> None:
        timeline = self.timeline("straight")
        self.assertEqual((timeline["loop"], len(timeline["instructions"]), timeline["left_out"]), (False, 200, 51))
        self.assertRegex(self.cfgprof("report", "straight", "--timeline").stdout, r"300 of 4\d\d cycles are drawn")

    def test_all_kinds_of_instruction_are_read_and_names_are_not(self) -> None:
        timeline = self.timeline("assorted")
        self.assertEqual((len(timeline["instructions"]), timeline["left_out"]), (11, 0))
        self.assertIn("; .err", timeline["instructions"][5]["text"])
        self.assertIn("the work of 2 calls", self.cfgprof("report", "assorted", "--timeline").stdout)

    def test_an_old_or_broken_llvm_mca(self) -> None:
        self.sample_chain_on("Abacus")
        stand_in = self.folder / "llvm-mca"
        for script, message in (
            ("echo 'Unknown command line argument' >&2; exit 1", "this one is older"),
            ('echo \'{"TotalCycles": 5, "CycleReady": 1}\'', "not the timeline of these 6 instructions"),
            ("echo '{'", "not the timeline"),
        ):
            stand_in.write_text(f"#!/bin/sh\n{script}\n")
            stand_in.chmod(0o755)
            self.assertIn(message, self.refusal("report", "--timeline", env={"PATH": str(self.folder)}))

    def test_bad_options_are_refused(self) -> None:
        self.sample_chain_on("Abacus")
        timeline = ("report", "--timeline")
        self.assertIn("apt install llvm-19", self.refusal(*timeline, env={"PATH": str(self.folder)}))
        self.assertIn("no model of a CPU 'abacus'", self.refusal(*timeline, "--cpu", "abacus"))
        self.assertIn("no model of a CPU 'i386'", self.refusal(*timeline, "--cpu", "i386"))
        self.assertIn("newer CPU", self.cfgprof(*timeline, "assorted", "--cpu", "znver2", status=1).stderr)
        self.assertIn("its last is B3", self.refusal(*timeline, "--block", "4"))
        self.assertIn("text or json", self.refusal(*timeline, "--format", "svg", status=2))
        self.assertIn("go with --timeline", self.refusal("report", "--cpu", "skylake", status=2))
