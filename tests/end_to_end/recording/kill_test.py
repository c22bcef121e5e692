"""SIGKILL at random moments: 10 times, or 200 under `scripts/test --full`."""

import contextlib
import os
import random
import sqlite3
import statistics
import sys
import time
from typing import Any

from support.programs import TIMEOUT_SECONDS, SamplingTest, product

# Whatever is promised must leave a loaded machine time to write.
PROMISED_INTERVAL = 1.0
SHORTEST_INTERVAL = 0.1
KILLS_PER_DATABASE = 20
AGE = 3 * 3600 * 10**9
# It uses a tenth of a CPU.
TARGET = "import time\nwhile True: sum(range(50_000)); time.sleep(0.01)"


class Kills(SamplingTest):
    def query(self, sql: str, mode: str = "ro") -> list[Any]:
        """Read-only unless told, so that recovery is left to the next daemon."""
        with contextlib.closing(sqlite3.connect(f"file:{self.database}?mode={mode}", TIMEOUT_SECONDS, uri=True)) as db:
            with db:
                return db.execute(sql).fetchall()

    def stored(self) -> tuple[int, int]:
        """Batches and samples."""
        return self.query("SELECT total(last_sequence - sequence + 1), total(kept) FROM batches")[0]  # type: ignore

    def check_whole(self) -> None:
        self.assertEqual(self.query("PRAGMA integrity_check"), [("ok",)])
        self.assertEqual(self.query("PRAGMA foreign_key_check"), [])
        self.assertEqual(self.query("SELECT total(count) FROM evidence WHERE kind = 'samples'"), [self.stored()[1:]])
        gaps = "SELECT run FROM batches GROUP BY run HAVING sum(last_sequence - sequence + 1) <= max(last_sequence)"
        self.assertEqual(self.query(gaps), [])

    def test_the_database_stays_whole_and_only_the_last_interval_is_lost(self) -> None:
        moments = random.Random(1)
        target = self.start(sys.executable, "-c", TARGET)
        options = ("--source", "timer", "--overhead", "100", "--pid", str(target.pid))
        lost_seconds = []
        lengths: list[float] = []
        for kill in range(10 if os.environ.get("CFGPROF_TEST_EFFORT", "1") == "1" else 200):
            if kill % KILLS_PER_DATABASE == 0:
                self.database = self.folder / f"{kill}.db"
                self.cfgprof("estimate", "/bin/true", "--db", self.database)
            # With age the windows are due to be rolled up, so that kills fall within that work too.
            self.query(f"UPDATE windows SET start_time = start_time - {AGE}, end_time = end_time - {AGE}", "rw")
            before = self.stored()
            # One kill in two falls in start-up, recovery or the storing of code, and the other among the flushes.
            among_flushes = kill % 2 == 1
            interval = PROMISED_INTERVAL if among_flushes else SHORTEST_INTERVAL
            with (self.folder / "daemon.log").open("w") as log:
                daemon = self.start(
                    product("cfgprofd"), *options, "--flush-interval", str(interval), "--db", self.database, stderr=log
                )
            if among_flushes:
                self.wait_until("it has caught up", lambda: self.stored()[0] > before[0] + 1)
            time.sleep(moments.uniform(0, interval))
            committed = self.stored()
            self.assertIsNone(daemon.poll(), self.daemon_messages())
            killed_at = time.time()
            daemon.kill()
            daemon.wait()

            self.check_whole()
            for earlier, seen, after in zip(before, committed, self.stored()):
                self.assertLessEqual(earlier, seen)
                self.assertLessEqual(seen, after)
            if among_flushes:
                lost_seconds.append(killed_at - self.query("SELECT max(end_time) / 1e9 FROM windows")[0][0])
                lengths += self.query("SELECT (end_time - start_time) / 1e9 FROM windows ORDER BY end_time DESC")[0]

        print(f"\nlost at a kill: median {statistics.median(lost_seconds):.3f} s, most {max(lost_seconds):.3f} s")
        self.assertLessEqual(max(lost_seconds), PROMISED_INTERVAL)
        # Few kills fall within a write, so the time that is left for it is checked too.
        self.assertLess(statistics.median(lengths), 0.75 * PROMISED_INTERVAL)
        self.assertGreater(self.query("SELECT count(*) FROM windows WHERE level > 0")[0][0], 0)
        self.assertIn("python", self.json("report", "--db", self.database)["binary"]["path"])
