"""JIT code in what the installed perf records."""

import os
import subprocess

from support.imports import ImportTest
from support.jit import PRIMES, JitTest
from support.programs import Lack, Word, compiled


class RecordedJits(ImportTest, JitTest):
    def perf(self, *words: Word) -> str:
        # perf keeps its build-id cache in the home folder.
        environment = {**os.environ, "HOME": str(self.folder)}
        outcome = subprocess.run(["perf", *words], cwd=self.folder, env=environment, capture_output=True, text=True)
        self.skip_unless(outcome.returncode == 0, Lack.PRIVILEGE, f"perf {words[0]} failed: {outcome.stderr[:200]}")
        return outcome.stdout

    def perf_record(self, *words: Word) -> str:
        return self.perf("record", "--no-bpf-event", "-F", "400", "-e", "cpu-clock:u", "-o", "perf.data", *words)

    def import_again(self, recording: Word = "perf.data") -> None:
        self.forget_database()
        count = self.import_file(recording)
        self.rank()
        self.assertEqual(self.samples(binary=""), count)

    def test_a_map_is_found_in_tmp_or_beside_the_recording(self) -> None:
        perf_map = self.perf_map(self.perf_record("--no-buildid", "--", "node", "--perf-basic-prof", PRIMES, "0.4"))
        self.import_again()
        self.check_named("countPrimes", "node")
        names = perf_map.read_bytes()
        perf_map.unlink()
        self.import_again()
        self.assertEqual(self.rows[0]["function"], "[anonymous code]")

        beside = self.folder / perf_map.name
        beside.write_bytes(b"damage\n" + names + b"more damage\n")
        self.import_again()
        self.assertEqual(self.messages.count("stays unnamed"), 1)
        self.check_named("countPrimes", "node")

        beside.rename(self.folder / "elsewhere")
        beside.symlink_to("elsewhere")
        self.import_again()
        self.assertIn("is a symbolic link", self.messages)
        self.assertEqual(self.samples(), 0)

    def test_a_jitdump_names_what_perf_inject_does(self) -> None:
        self.perf_record("-k", "mono", "--", compiled("named_jit.c"))
        self.import_again()
        self.assertNotIn("JIT", self.messages)
        self.check_reuse()
        ours = self.samples("first")
        self.perf("inject", "--jit", "-i", "perf.data", "-o", "injected.data")
        self.import_again("injected.data")
        self.assertEqual(self.samples("first", binary=str(self.folder / "jitted-")), ours)

    def test_nodes_jitdump_works_without_the_monotonic_clock(self) -> None:
        pid = int(self.perf_record("--no-buildid", "--", "node", "--perf-prof", PRIMES, "0.4"))
        self.import_again()
        self.assertIn("perf record -k mono", self.messages)
        self.check_named("countPrimes", "node")
        (self.folder / f"jit-{pid}.dump").unlink()
        self.import_again()
        self.assertIn("put it beside the recording", self.messages)
