"""When look-ahead is chosen, what `status` then says, and how it weighs its traces."""

from typing import Any

from support.programs import Lack, ProgramTest, compiled


class Choice(ProgramTest):
    def record_with_the_best_source(self) -> dict[str, Any]:
        """The verdict on each source that was tried."""
        self.cfgprof("record", "--overhead", "10", "--", compiled("ratios.c"), "0.5")
        verdicts = {each["source"]: each for each in self.json("status")["database"]["last_run"]["sources"]}
        self.skip_unless(not verdicts["hardware"]["usable"], Lack.HARDWARE, "branch hardware comes first here")
        return verdicts

    def test_root_gets_traces_and_status_says_why_they_ended(self) -> None:
        self.need_source("lookahead")
        self.assertTrue(self.record_with_the_best_source()["lookahead"]["usable"])
        totals = self.json("status")["database"]["totals"]
        ends = totals["trace_ends"]
        in_kernel = sum(row["samples"] for row in self.json("top") if row["binary"] == "[kernel]")
        self.assertGreaterEqual(sum(ends.values()), totals["kept"] - in_kernel)
        self.assertGreater(sum(ends.get(limit, 0) for limit in ("length", "time", "buffers-full")), totals["kept"] / 2)
        self.assertRegex(self.cfgprof("status").stdout, f"trace ends.*{max(ends, key=ends.get)}")
        self.assertIn("lookahead", self.json("report")["sources"])

    def test_an_ordinary_user_gets_the_next_source_and_the_reason(self) -> None:
        self.need_source("lookahead")
        self.become_ordinary_user()
        self.need_source("timer")
        verdicts = self.record_with_the_best_source()
        self.assertFalse(verdicts["lookahead"]["usable"])
        self.assertIn("CAP_BPF", verdicts["lookahead"]["reason"])
        self.assertGreater(self.json("status")["database"]["totals"]["kept"], 0)
        self.assertIn("CAP_BPF", self.refusal("record", "--source", "lookahead", "--", "touch", "ran"))
        self.assertFalse((self.folder / "ran").exists())

    def test_a_32_bit_program_keeps_its_samples_and_is_told_why_it_has_no_traces(self) -> None:
        self.need_source("lookahead")
        program = compiled("spin32.c", "gcc", "-O1", "-m32", "-static", "-nostdlib")
        try:
            self.execute(program)
        except OSError:
            self.skip_unless(False, Lack.HARDWARE, "this kernel runs no 32-bit programs")
        messages = self.cfgprof("record", "--source", "lookahead", "--overhead", "10", "--", program).stderr
        self.assertIn("The targets run 32-bit code", messages)
        self.assertNotIn("device", messages)
        self.assertGreater(self.json("status")["database"]["totals"]["kept"], 0)


class Weights(ProgramTest):
    def test_equal_work_gets_equal_counts_however_many_pages_it_reads(self) -> None:
        self.need_source("lookahead")
        self.cfgprof("record", "--source", "lookahead", "--overhead", "10", "--", compiled("chains.c"), "2")
        near, far = (
            max(block["count"] for block in self.json("report", name)["functions"][0]["blocks"])
            for name in ("follow_near", "follow_far")
        )
        self.assertTrue(0.7 < far / near < 3, (near, far))
