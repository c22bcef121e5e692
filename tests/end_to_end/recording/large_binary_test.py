"""What a large binary costs the collector, and that its code is stored all the same."""

import contextlib
import os
import pty
import re
import resource
import shutil
import subprocess
from pathlib import Path

from storing.database_test import query
from support.programs import HERE, TIMEOUT_SECONDS, SamplingTest, compiled, product


def large_program() -> Path:
    """With no build-id, so that all of it is hashed."""
    return compiled("ratios.c", "gcc", "-O2", "-Wl,--build-id=none", str(HERE / "programs/ballast.c"))


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def analyser_peak_bytes(collector: int) -> int:
    children = " ".join(each.read_text() for each in Path(f"/proc/{collector}/task").glob("*/children")).split()
    (child,) = (each for each in children if "cfgprof-analyser" in Path(f"/proc/{each}/cmdline").read_text())
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{child}/status").read_text())[0])


class LargeBinary(SamplingTest):
    def setUp(self) -> None:
        super().setUp()
        self.collect_options = ("--source", self.source, "--overhead", "1")

    def code_stored(self, name: str) -> bool:
        return bool(next(each["code_stored"] for each in self.json("list", "builds") if each["path"].endswith(name)))

    def start_sampling(self, program: Path) -> tuple[subprocess.Popen[bytes], subprocess.Popen[bytes]]:
        """The target and its daemon, once that has stored samples."""
        before = self.samples_kept()
        target = self.start(program, str(TIMEOUT_SECONDS))
        daemon = self.start_daemon(target.pid)
        self.wait_until("it has stored samples", lambda: self.samples_kept() > before + 10)
        return target, daemon

    def test_the_stored_overhead_counts_the_analyser_and_the_final_copy(self) -> None:
        program, collector = large_program(), product("cfgprof")
        before = children_cpu_seconds()
        self.execute(collector, "record", *self.collect_options, "--", "bash", "-c", f"{program} 0.3; times >times")
        spent = children_cpu_seconds() - before
        command = sum(map(float, re.findall(r"m([0-9.]+)s", (self.folder / "times").read_text().replace(",", "."))))
        # Loading and leaving the program are all that it cannot see. An empty command shows how much that is.
        before = children_cpu_seconds()
        self.execute(collector, "--version")
        unseen = children_cpu_seconds() - before
        added = self.json("status")["database"]["totals"]["added_cpu_seconds"]
        self.assertAlmostEqual(added / (spent - command - unseen), 1, delta=0.25)
        self.assertTrue(self.code_stored("ratios"))

    def test_the_analyser_does_not_grow_with_the_binary(self) -> None:
        peaks = []
        for program in (compiled("ratios.c"), large_program()):
            target, daemon = self.start_sampling(program)
            peaks.append(analyser_peak_bytes(daemon.pid))
            self.stop_daemon(daemon)
            target.kill()
        self.assertLess(peaks[1] - peaks[0], large_program().stat().st_size / 4)

    def test_the_daemon_spreads_the_copy_and_finishes_it_for_a_deleted_file_when_stopped(self) -> None:
        program = Path(shutil.copy(large_program(), self.folder / "gone"))
        _, daemon = self.start_sampling(program)
        self.assertFalse(self.code_stored("gone"))
        program.unlink()
        self.stop_daemon(daemon)
        self.assertTrue(self.code_stored("gone"))
        self.assertEqual(self.json("report")["functions"][0]["name"], "choose_arms")

    def test_record_shows_its_progress_only_on_a_terminal(self) -> None:
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        words = (product("cfgprof"), "record", *self.collect_options, "--db", "shown.db", "--", large_program(), "0.5")
        recorder = self.start(*words, stderr=theirs, env=os.environ | {"TERM": "xterm"})
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # as a terminal ends
            while text := os.read(ours, 4096):
                shown += text
        self.assertEqual(recorder.wait(), 0)
        self.assertRegex(shown.decode(), r"storing code, megabytes: \d+ of \d+\r.*\x1b\[Kcfgprof: \d+ samples")
        self.assertNotIn("storing code", self.record(large_program(), "0.5").stderr)

    def test_a_nearly_full_disk_keeps_the_samples_and_says_that_code_is_missing(self) -> None:
        self.need_root()
        (self.folder / "disk").mkdir()
        script = 'mount -t tmpfs -o size=4M none disk && { "$@"; status=$?; cp disk/cfgprof.db .; exit $status; }'
        words = ("record", *self.collect_options, "--db", "disk/cfgprof.db", "--", large_program(), "0.3")
        outcome = self.execute("unshare", "--mount", "sh", "-c", script, "sh", product("cfgprof"), *words, status=1)
        self.assertRegex(outcome.stderr, rf"(?s)code was not stored: no room.*free at least.*\n  {large_program()}\n")
        self.assertFalse(self.code_stored("ratios"))
        self.assertEqual(
            query(self.database, "SELECT * FROM code JOIN modules ON module = id AND modules.file_size IS NULL"), []
        )
        self.assertEqual(self.json("report")["functions"][0]["name"], "choose_arms")
