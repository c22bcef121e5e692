"""`cfgprof import` on what the installed perf records, with perf's own count as the reference."""

import os
import shutil
import subprocess
from pathlib import Path

from support.imports import ImportTest
from support.programs import Lack, Word, compiled

TIMER = ("-e", "cpu-clock:u")


class InstalledPerf(ImportTest):
    def setUp(self) -> None:
        super().setUp()
        self.program = Path(shutil.copy(compiled("ratios.c"), self.folder))
        self.recording = self.folder / "perf.data"
        # perf keeps its build-id cache in the home folder.
        self.environment = {**os.environ, "HOME": str(self.folder)}
        trial = subprocess.run(self.perf_record(*TIMER, seconds=0), env=self.environment, capture_output=True)
        self.skip_unless(trial.returncode == 0, Lack.PRIVILEGE, f"perf cannot record: {trial.stderr[:200]!r}")

    def perf_record(self, *options: Word, seconds: float = 0.2, output: Word | None = None) -> list[Word]:
        common: list[Word] = ["--no-bpf-event", "-F", "400", "-o", output or self.recording]
        return ["perf", "record", *common, *options, "--", self.program, str(seconds)]

    def check_import(self) -> None:
        listed = self.execute("perf", "script", "-i", self.recording, "-G", "-F", "tid", env=self.environment).stdout
        self.forget_database()
        self.assertEqual(self.import_file(self.recording, env=self.environment), len(listed.split()))
        self.check_hottest()

    def check_hottest(self) -> None:
        self.assertNotRegex(self.messages, "truncated|never finished")
        hottest = self.json("top")[0]
        self.assertEqual((hottest["function"], hottest["binary"]), ("choose_arms", str(self.program)))
        self.assertGreater(hottest["share"], 0.8)

    def test_files_of_every_kind(self) -> None:
        for options in (
            TIMER,
            (*TIMER, "-z"),
            (*TIMER, "-e", "task-clock:u", "-e", "dummy:u"),
            (*TIMER, "-g"),
            (*TIMER, "--call-graph", "dwarf", "-z"),
            (*TIMER, "--buildid-mmap", "--sample-cpu", "--data", "--switch-events", "-k", "monotonic"),
            (*TIMER, "--no-buildid"),
            (*TIMER, "--per-thread"),
            ("-e", "{cpu-clock:u}:S"),
        ):
            with self.subTest(options):
                self.execute(*self.perf_record(*options), env=self.environment)
                self.check_import()

    def test_a_pipe_straight_from_perf(self) -> None:
        for options in (TIMER, (*TIMER, "-z"), (*TIMER, "-e", "task-clock:u", "-g")):
            with self.subTest(options):
                self.forget_database()
                command = self.perf_record(*options, output="-")
                with self.start(
                    *command, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
                ) as perf:
                    self.assertGreater(self.import_file("-", stdin=perf.stdout), 20)
                self.check_hottest()

    def test_a_pipe_with_perfs_own_messages_counts_once_after_a_cut_off_copy(self) -> None:
        # perf writes one CPU after another, so after a move between CPUs the cut could take the mappings with it.
        pinned = f'taskset -c {min(os.sched_getaffinity(0))} "$@" >perf.data 2>&1'
        self.execute("sh", "-c", pinned, "-", *self.perf_record(*TIMER, output="-"), env=self.environment)
        content = self.recording.read_bytes()
        some = self.import_piped(content[:-1500])
        samples = self.import_file(self.recording)
        self.assertRegex(self.messages, r"(?s)bytes that are not records.*replaces the \d+ samples")
        self.assertGreater(samples, some)
        self.assertIn(f"kept {self.json('status')['database']['totals']['kept']} ", self.messages)
        self.check_hottest()

    def test_a_recording_in_several_files_is_read_as_the_refusal_advises(self) -> None:
        self.execute(*self.perf_record(*TIMER, "--threads", output="parts"), env=self.environment)
        self.assertIn("its file `data`", self.refusal("import", "parts"))
        self.assertIn("perf inject -i FOLDER -o -", self.refusal("import", "parts/data"))
        with self.start("perf", "inject", "-i", "parts", "-o", "-", stdout=subprocess.PIPE) as perf:
            self.import_file("-", stdin=perf.stdout)
        self.check_hottest()

    def test_a_deleted_program_is_found_in_perfs_cache(self) -> None:
        self.execute(*self.perf_record(*TIMER), env=self.environment)
        self.program.unlink()
        self.check_import()

    def test_recorded_flags_give_outcomes(self) -> None:
        self.execute(*self.perf_record(*TIMER, "--user-regs=flags", seconds=1), env=self.environment)
        self.check_import()
        self.assertGreater(sum(edge["observed"] for edge in self.json("report")["functions"][0]["edges"]), 0)
