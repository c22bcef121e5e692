"""A recording holds all of the CPU time, and enough samples of it, whoever made it."""

import os
import shutil
import sqlite3
from contextlib import closing

from support.imports import ImportTest
from support.perf_data import KERNEL_MODE, Event, Recording
from support.programs import SamplingTest, compiled


class Recorded(SamplingTest):
    def seconds_by_binary(self) -> dict[str, float]:
        with closing(sqlite3.connect(f"file:{self.database}?mode=ro", uri=True)) as database:
            return dict(database.execute("SELECT binary_path, sum(cpu_seconds) FROM binary_time GROUP BY 1"))

    def check_kernel_time(self, sampled: bool) -> None:
        self.record(compiled("system_time.c"), "0.3", "0.9")
        rows = self.json("top")
        kernel = [row for row in rows if row["binary"] == "[kernel]"]
        self.assertAlmostEqual(sum(row["share"] for row in kernel), 0.75, delta=0.08)
        self.assertEqual(kernel[0]["samples"] > 0, sampled)
        self.assertTrue(sampled or [row["function"] for row in kernel] == ["[kernel]"])
        self.assertEqual(next(row["function"] for row in rows if row not in kernel), "compute")
        self.assertAlmostEqual(sum(self.seconds_by_binary().values()), 1.2, delta=0.2)

    def test_root_samples_the_kernel(self) -> None:
        self.need_root()
        self.check_kernel_time(sampled=True)

    def test_an_ordinary_user_counts_it(self) -> None:
        self.become_ordinary_user()
        self.need_source(self.source)
        with open("/proc/sys/kernel/perf_event_paranoid") as setting:
            self.check_kernel_time(sampled=int(setting.read()) < 2)

    def record_build(self, flag: str, *seconds: str) -> str:
        """Gives its build-id."""
        program = shutil.copy(compiled("system_time.c", "gcc", flag), self.folder / "fresh")
        os.replace(program, self.folder / "app")
        self.record("./app", *seconds)
        return self.execute("readelf", "-n", "app").stdout.split("Build ID:")[1].split()[0]

    def test_a_rebuild_is_seen_though_it_has_no_sample(self) -> None:
        self.become_ordinary_user()
        self.need_source(self.source)
        old = self.record_build("-O1", "0.2", "0")
        new = self.record_build("-O2", "0", "0.8")
        self.assertNotIn("compute", [row["function"] for row in self.json("top")])
        total = self.json("diff", f"build={old}", f"build={new}")["total"]
        self.assertGreater(total["after_seconds"], 2.5 * total["before_seconds"])

    def test_a_command_starts_at_a_higher_rate_unless_the_overhead_is_given(self) -> None:
        samples: list[int] = []
        for options in ((), ("--overhead", "1")):
            self.database = self.folder / f"{len(samples)}.db"
            command = ("--", compiled("system_time.c"), "1", "0")
            self.cfgprof("record", "--db", self.database, "--source", self.source, *options, *command)
            samples.append(self.json("top", "--db", self.database)[0]["samples"])
            self.assertAlmostEqual(sum(self.seconds_by_binary().values()), 1, delta=0.15)
        # A cheap enough timer reaches the shortest period at either overhead.
        self.assertGreater(samples[0], min(2 * samples[1], 600))


class Imported(ImportTest):
    def test_kernel_samples_are_kept_but_idle_ones_are_not(self) -> None:
        event, kernel_code = Event(), 0xFFFFFFFF81000000
        records = [event.exec(1, 7, "app"), event.map(2, 7, 0x1000, 0x1000, "/absent/app"), event.sample(3, 7, 0x1000)]
        records += [event.sample(4 + time, 7, kernel_code + time, mode=KERNEL_MODE) for time in range(3)]
        records += [event.sample(10 + time, 0, kernel_code, mode=KERNEL_MODE) for time in range(20)]
        self.import_piped(Recording().as_pipe(records))
        self.assertEqual(self.dropped_samples(), {"idle": 20})
        hottest = self.json("top", "--label", "command=app")[0]
        self.assertEqual((hottest["function"], hottest["samples"]), ("[kernel]", 3))
        self.assertAlmostEqual(hottest["share"], 0.75)
