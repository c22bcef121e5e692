"""What `cfgprof diff` compares: all CPU time or user time, one event, and which builds."""

import re
from typing import Any

from support.browser import Browser
from reading.diff_test import Page, marked
from support.selection import SelectionTest
from support.programs import SamplingTest, compiled

RUNS = ("label.run=1", "label.run=2")
TIMES = {"parse": 600, "route": 400}
# In cycles: the samples of a run then stand for some seconds, as counted time needs in order to stand out.
SCALE = 10_000


def row_of(diff: Any, name: str) -> Any:
    (row,) = (each for each in diff["functions"] if each["function"] == name)
    return row


class KernelTime(SelectionTest):
    def add_long_run(self, kernel: float | None, samples: int = 0, rebuilt: bool = False) -> None:
        """`kernel` is a multiple of its user time, or None if it did not record the kernel."""
        self.add_run(self.new if rebuilt else self.old, TIMES, period=1000 * SCALE)
        if kernel is not None:
            self.sql("UPDATE series SET covers_kernel = 1 WHERE id = ?", self.runs)
        if kernel:
            self.add_time("[kernel]", "kernel", kernel * sum(TIMES.values()) * 1000 * SCALE, samples)

    def check_slower_kernel(self) -> None:
        diff = self.json("diff", *RUNS)
        self.assertEqual((diff["measure"], marked(diff)), ("cpu-time", ["[kernel]"]))
        self.assertTrue(diff["total"]["significant"])
        self.assertTrue(row_of(diff, "[kernel]")["matched"])
        self.assertAlmostEqual(sum(row["after_seconds"] for row in diff["functions"]), diff["total"]["after_seconds"])
        self.assertAlmostEqual(
            row_of(diff, "[kernel]")["after_seconds"] / diff["total"]["after_seconds"], 0.8, delta=0.02
        )
        text = self.cfgprof("diff", *RUNS).stdout
        self.assertRegex(text, r"\nCPU time: .*, \+\d{3}\.\d%, beyond noise")
        self.assertNotIn("user", text.lower())

    def test_counted_time_is_a_row_that_matches_across_builds(self) -> None:
        self.add_long_run(0.2)
        self.add_long_run(4, rebuilt=True)
        self.check_slower_kernel()

    def test_a_side_without_kernel_time_has_the_row_too(self) -> None:
        self.add_long_run(0)
        self.add_long_run(4, samples=4000)
        self.check_slower_kernel()

    def test_counted_time_beside_a_few_samples_is_not_mistaken_for_huge_samples(self) -> None:
        self.add_long_run(0.2, samples=200)
        self.add_long_run(4, samples=2)
        self.check_slower_kernel()

    def test_a_few_steps_of_counted_time_are_noise(self) -> None:
        self.add_long_run(0.002)
        self.add_long_run(0.02)
        diff = self.json("diff", *RUNS)
        self.assertTrue(0.03 < row_of(diff, "[kernel]")["after_seconds"] < 0.1)
        self.assertEqual(marked(diff), [])

    def test_against_user_time_only_the_kernel_is_no_change(self) -> None:
        self.add_long_run(None)
        self.add_long_run(4)
        self.add_time("[unsampled]", "unsampled", self.cycles())
        for sides, lacking in ((RUNS, "before"), (RUNS[::-1], "after")):
            diff = self.json("diff", *sides)
            self.assertEqual((diff["measure"], diff[lacking]["kernel"]), ("user-time", "not-recorded"))
            self.assertCountEqual([row["function"] for row in diff["functions"]], TIMES)
            self.assertEqual((diff["total"]["significant"], marked(diff)), (False, []))
            for form in ("text", "html"):
                text = self.cfgprof("diff", *sides, "--format", form).stdout
                self.assertRegex(text, rf"{lacking}\S+ side did not record the kernel")
                self.assertIn("User time: ", text)
                self.assertNotIn("CPU time", text)

    def test_two_sides_of_user_time_say_so_in_the_heading(self) -> None:
        self.add_long_run(None)
        self.add_long_run(None)
        text = self.cfgprof("diff", *RUNS).stdout
        self.assertRegex(text, r"\nUser time: .*\n.*neither side recorded the kernel")
        self.assertNotIn("CPU time", text)

    def test_a_side_of_one_program_has_its_kernel_time(self) -> None:
        self.add_long_run(0.2)
        self.add_long_run(4, rebuilt=True)
        for after in (f"build={self.new.build_id}", "cfgprof.db"):
            diff = self.json("diff", f"build={self.old.build_id}", after)
            self.assertEqual((diff["measure"], marked(diff)), ("cpu-time", ["[kernel]"]))
            kernel = row_of(diff, "[kernel]")
            self.assertAlmostEqual(kernel["after_seconds"] / kernel["before_seconds"], 20, places=3)

    def test_two_builds_in_one_stretch_of_time_have_the_kernel_beside_them(self) -> None:
        self.add_long_run(0.2)
        self.add_long_run(4, rebuilt=True)
        sides = (f"build={self.old.build_id}", f"build={self.new.build_id}", "--since", "1d")
        diff = self.json("diff", *sides)
        self.assertEqual((diff["measure"], diff["before"]["kernel"], marked(diff)), ("user-time", "not-selected", []))
        self.assertRegex(self.cfgprof("diff", *sides).stdout, r"\nUser time: .*\n.*The kernel took")

    def test_the_dashboard_says_what_it_compares(self) -> None:
        self.add_long_run(None)
        self.add_long_run(0.2)
        self.add_long_run(4, rebuilt=True)
        port, browser = self.serve(), Browser()
        self.addCleanup(browser.driver.quit)

        def changes(before: str, after: str) -> str:
            browser.open(f"http://127.0.0.1:{port}/dashboard?before.{before}&after.{after}")
            browser.wait_until(lambda: browser.text("#changes"))
            return browser.text("#changes")

        self.assertRegex(changes("label=run%3D2", "label=run%3D3"), r"(?s)^CPU time went .* beyond noise.*\[kernel\]")
        text = changes("label=run%3D1", "label=run%3D3")
        self.assertRegex(text, "^User time went .* within noise. The kernel is not compared")
        self.assertNotIn("[kernel]", text)


class RecordedKernelTime(SamplingTest):
    def check_work_that_moved_into_the_kernel(self) -> None:
        for database, seconds in (("a.db", ("0.3", "0")), ("b.db", ("0.1", "0.8"))):
            self.cfgprof("record", "--db", database, *self.collect_options, "--", compiled("system_time.c"), *seconds)
        diff = self.json("diff", "a.db", "b.db", "--per", "1,1")
        self.assertGreater(diff["total"]["after_seconds"], 2 * diff["total"]["before_seconds"])
        self.assertEqual(row_of(diff, marked(diff)[0])["after"]["binary"], "[kernel]")

    def test_as_root(self) -> None:
        self.need_root()
        self.check_work_that_moved_into_the_kernel()

    def test_as_an_ordinary_user(self) -> None:
        self.become_ordinary_user()
        self.need_source(self.source)
        self.check_work_that_moved_into_the_kernel()


class Rebuilt(SelectionTest):
    def setUp(self) -> None:
        super().setUp()
        self.add_run(self.old, {"parse": 900, "route": 300})
        self.add_run(self.new, {"route": 300})

    def builds_before(self, side: str) -> set[str]:
        return {row["before"]["build_id"] for row in self.json("diff", side, RUNS[1])["functions"] if row["before"]}

    def test_a_file_selects_the_new_build_and_the_note_shows_how_to_select_the_old(self) -> None:
        self.assertEqual(self.builds_before("cfgprof.db"), {self.new.build_id})
        (line,) = self.cfgprof("diff", "cfgprof.db", RUNS[1]).stderr.splitlines()
        ((build, since),) = re.findall(r"'cfgprof.db'.* (,build=\w+) .* (,since=\S+)", line)
        self.assertEqual(self.builds_before("cfgprof.db" + build), {self.old.build_id})
        self.assertEqual(self.builds_before("cfgprof.db" + since), {self.old.build_id, self.new.build_id})
        self.assertIn(build, Page(self.cfgprof("diff", "cfgprof.db", RUNS[1], "--format", "html").stdout).text)

    def test_a_label_selects_the_old_build(self) -> None:
        self.assertEqual(self.builds_before(RUNS[0]), {self.old.build_id})
        self.assertEqual(self.cfgprof("diff", *RUNS).stderr, "")

    def test_rows_of_two_builds_say_which_is_which(self) -> None:
        self.add_run(self.new, {"route": 900})
        text = self.cfgprof("diff", "since=1d", "label.run=3", "--per", "1,1").stdout
        self.assertRegex(text, rf"only before .* service@{self.old.build_id[:8]} +route\n")
        self.assertRegex(text, rf"% .* service@{self.new.build_id[:8]} +route\n")


class Events(SelectionTest):
    def setUp(self) -> None:
        super().setUp()
        self.add_run(self.old, {"parse": 300, "route": 300, "reply": 300}, "import")
        self.call_last_run("page-faults:u")
        self.add_run(self.old, {"parse": 900, "route": 300, "reply": 300}, "import")

    def test_sides_of_different_events_are_refused(self) -> None:
        self.assertRegex(self.refusal("diff", *RUNS), "has page-faults and .* has CPU time")
        self.assertIn("no samples of the event", self.refusal("diff", *RUNS, "--event", "page-faults"))
        self.call_last_run("cache-misses:u")
        self.assertRegex(self.refusal("diff", *RUNS), "has page-faults and .* has cache-misses")

    def test_an_event_is_compared_in_its_own_unit(self) -> None:
        self.add_run(self.old, {"parse": 300, "route": 600, "reply": 300}, "import")
        self.call_last_run("page-faults:u")
        sides = (RUNS[0], "label.run=3", "--event", "faults")
        diff = self.json("diff", *sides)
        self.assertEqual((diff["measure"], diff["event"], marked(diff)), ("events", "page-faults", ["route"]))
        self.assertAlmostEqual(diff["total"]["before_events"], 1000 * diff["before"]["samples"], delta=1)
        self.assertNotIn("before_seconds", diff["total"])
        for form in ("text", "html"):
            text = self.cfgprof("diff", *sides, "--format", form).stdout
            self.assertRegex(text, r"page-faults in user mode: [\d,]+ → [\d,]+, ")
            self.assertNotIn("time", text.lower())

    def test_time_is_the_default_and_the_rest_is_mentioned(self) -> None:
        diff = self.json("diff", "cfgprof.db", RUNS[1])
        self.assertEqual(diff["total"]["before_seconds"], diff["total"]["after_seconds"])
        self.assertRegex(self.cfgprof("diff", "cfgprof.db", RUNS[1]).stderr, r"\Acfgprof: .*page-faults.*--event.*\n\Z")
