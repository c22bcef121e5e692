"""Code that a program has copied out of its file is that file's, for as long as its bytes are."""

import re
import subprocess
from pathlib import Path

from support.programs import TIMEOUT_SECONDS, Lack, SamplingTest, compiled
from support.stacks import Stacks

FOR_EVER = str(1000 * TIMEOUT_SECONDS)


def mover(*options: str) -> Path:
    return compiled("moved_text.c", "gcc", "-O2", "-fno-toplevel-reorder", *options)


class CopyTest(SamplingTest):
    def forget(self) -> None:
        for file in (*self.folder.glob("cfgprof.db*"), self.folder / "moved"):
            file.unlink(missing_ok=True)

    def share_of_spin(self) -> float:
        """Of the time in user mode, since the kernel's part in moving the code depends on the machine."""
        rows = [row for row in self.json("top") if row["binary"] not in ("[kernel]", "[unsampled]")]
        own = sum(row["share"] for row in rows if row["function"] == "spin" and row["binary"].endswith("/moved_text"))
        return float(own / sum(row["share"] for row in rows))

    def check_recognised(self) -> None:
        self.assertGreater(self.share_of_spin(), 0.9)
        self.assertGreater(Stacks(self).share(r"_start;.*main;drive;spin$", among="spin$"), 0.95)

    def start_moved(self, program: Path, *words: str) -> subprocess.Popen[bytes]:
        self.forget()
        target = self.start(program, words[0], FOR_EVER, *words[1:])
        self.wait_until("it has moved its code", (self.folder / "moved").exists)
        return target


class Copies(CopyTest):
    def test_each_way_to_copy_keeps_the_names_and_the_callers(self) -> None:
        for how in ("over", "writable", "remap", "memfd", "elsewhere", "piece"):
            with self.subTest(how):
                self.forget()
                self.record(mover(), how, "250")
                self.check_recognised()

    def test_real_huge_pages(self) -> None:
        free = re.findall(r"HugePages_Free: *(\d+)", Path("/proc/meminfo").read_text())
        self.skip_unless(bool(free) and int(free[0]) > 1, Lack.HARDWARE, "no huge pages are reserved")
        self.record(mover(), "hugetlb", "250")
        self.check_recognised()

    def test_other_bytes_do_not_get_the_files_names(self) -> None:
        for how in ("over", "remap", "memfd"):
            with self.subTest(how):
                self.forget()
                self.record(mover(), how, "250", "altered")
                self.assertLess(self.share_of_spin(), 0.05)

    def test_a_copy_that_is_rewritten_loses_them(self) -> None:
        self.record(mover(), "writable", "2000", "rewritten")
        self.assertAlmostEqual(self.share_of_spin(), 0.6, delta=0.3)

    def test_a_copy_made_before_attaching_needs_no_privilege(self) -> None:
        self.become_ordinary_user()
        self.need_source(self.source)
        scope = Path("/proc/sys/kernel/yama/ptrace_scope")
        if scope.exists() and int(scope.read_text()) > 0:
            self.identity = {}
            self.need_root()
        for how, *options in (("over", "-no-pie"), ("remap", "-fuse-ld=lld"), ("memfd", "-Wl,-z,noseparate-code")):
            with self.subTest(how):
                target = self.start_moved(mover(*options), how)
                self.cfgprof("record", *self.collect_options, "--pid", str(target.pid), "--duration", "400ms")
                target.kill()
                self.check_recognised()

    def test_the_daemon_recognises_it(self) -> None:
        daemon = self.start_daemon(self.start_moved(mover(), "over").pid)
        self.wait_until("it has samples", lambda: self.samples_kept() > 50)
        self.stop_daemon(daemon)
        self.check_recognised()


class TracedCopies(CopyTest):
    source = "lookahead"

    def test_branches_are_measured_in_a_copy(self) -> None:
        self.record(mover(), "elsewhere", "400")
        self.check_recognised()
        edges = self.json("report", "spin")["functions"][0]["edges"]
        rare = min(
            (edge for edge in edges if "interval" in edge), key=lambda edge: abs(float(edge["probability"]) - 0.25)
        )
        self.assertAlmostEqual(rare["probability"], 0.25, delta=0.03)
        self.assertLess(rare["interval"][1] - rare["interval"][0], 0.2)
