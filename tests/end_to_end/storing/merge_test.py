"""`cfgprof merge`, on real recordings."""

import shutil

from support.programs import SamplingTest, compiled


class Merge(SamplingTest):
    def test_a_merged_file_reports_the_sum_without_the_binary(self) -> None:
        program = shutil.copy(compiled("ratios.c"), self.folder / "ratios")
        inputs = [self.folder / name for name in ("a.db", "b.db")]
        for path in inputs:
            self.cfgprof(
                "record", "--source", "timer", "--db", path, "--label", f"side={path.stem}", "--", program, "0.2"
            )
        (self.folder / "ratios").unlink()
        before = [path.read_bytes() for path in inputs]

        self.assertRegex(self.cfgprof("merge", *inputs, "--db", "all.db").stderr, r"added \d+ batches to all.db\n")
        again = self.cfgprof("merge", "--db", "all.db", *inputs, "all.db")
        self.assertRegex(again.stderr, r"added 0 batches to all.db; it held \d+ already")
        for path in inputs:
            self.assertEqual(
                self.json("top", "--db", "all.db", "--label", f"side={path.stem}"), self.json("top", "--db", path)
            )
        self.assertIn("choose_arms", self.cfgprof("report", "choose_arms", "--db", "all.db").stdout)
        self.assertEqual([path.read_bytes() for path in inputs], before)

    def test_a_second_daemon_warns_of_counting_twice(self) -> None:
        target = self.start("sleep", "600")
        first = self.start_daemon(target.pid)
        self.wait_until("the first samples", lambda: self.database.exists() and self.json("status").get("daemon"))
        self.assertNotIn("twice", self.daemon_messages())
        self.start_daemon(target.pid)
        self.wait_until("the second warns", lambda: f"cfgprofd {first.pid} writes this" in self.daemon_messages())

    def test_merge_needs_an_existing_input(self) -> None:
        self.assertIn("FILE", self.cfgprof("merge", status=2).stderr)
        self.assertIn("no database absent.db", self.cfgprof("merge", "absent.db", status=1).stderr)
        self.assertFalse(self.database.exists())
