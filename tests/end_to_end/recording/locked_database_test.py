"""A database that stays locked costs no recording."""

import contextlib
import shlex
import shutil
import sqlite3
import subprocess

from importing.import_test import TEN_JUMPS
from support.perf_data import Recording
from support.programs import SLOWNESS, TIMEOUT_SECONDS, SamplingTest, Word, compiled, product


class LockedDatabase(SamplingTest):
    def test_record_import_and_the_daemon_keep_their_samples_and_say_how_to_add_them(self) -> None:
        self.database = self.folder / "it's mine.db"
        database = ("--db", self.database.name)
        self.cfgprof("estimate", "/bin/true", *database)
        program = self.folder / "gone"
        shutil.copy(compiled("ratios.c"), program)
        (self.folder / "perf.data").write_bytes(Recording().as_file(TEN_JUMPS))

        # All at once, since each waits 10 s for the lock.
        with contextlib.closing(sqlite3.connect(self.database)) as holder:
            holder.execute("BEGIN IMMEDIATE")
            target = str(self.start(compiled("ratios.c"), str(SLOWNESS**2)).pid)
            commands: dict[tuple[Word, ...], int] = {
                (product("cfgprofd"), *database, *self.collect_options, "--pid", target): 0,
                (product("cfgprof"), "record", *database, *self.collect_options, "--", program, "0.3"): 1,
                (product("cfgprof"), "import", *database, "perf.data"): 1,
            }
            writers = {self.start(*words, stderr=subprocess.PIPE): status for words, status in commands.items()}
            messages = [writer.communicate(timeout=TIMEOUT_SECONDS)[1].decode() for writer in writers]
            self.assertEqual([writer.returncode for writer in writers], list(writers.values()), messages)
        program.unlink()

        kept = 0
        for text in messages:
            (advice,) = (shlex.split(line) for line in text.splitlines() if line.startswith("  cfgprof merge"))
            self.cfgprof(*advice[1:])
            totals = self.json("status", *database)["database"]["totals"]
            self.assertGreater(totals["kept"], kept, text)
            self.assertNotIn("store-failed", totals["dropped"])
            kept = totals["kept"]
        self.assertEqual(self.json("report", *database, "--binary", "gone")["functions"][0]["name"], "choose_arms")
