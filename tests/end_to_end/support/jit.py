"""What the tests of JIT code share."""

from pathlib import Path

from support.programs import HERE, ProgramTest

PRIMES = HERE / "programs/primes.js"


class JitTest(ProgramTest):
    def rank(self) -> None:
        """Reads the functions that the other methods check."""
        self.rows = self.json("top")

    def samples(self, name: str = "", binary: str = "[jit]") -> int:
        """In the functions that have `name` in theirs."""
        return sum(row["samples"] for row in self.rows if name in row["function"] and row["binary"].startswith(binary))

    def check_named(self, name: str, command: str) -> None:
        """That function has the most samples, and next to nothing is left unnamed."""
        hottest = max(self.rows, key=lambda row: int(row["samples"]))  # a sanitized collector loses many
        self.assertIn(name, hottest["function"])
        self.assertEqual(hottest["binary"], f"[jit] {command}")
        self.assertLess(self.samples(binary="[anonymous]"), 0.02 * self.samples())

    def check_reuse(self) -> None:
        """For programs/named_jit.c."""
        self.check_named("second", "named_jit")
        self.assertAlmostEqual(self.samples("first") / self.samples(), 0.25, delta=0.15)

    def perf_map(self, printed_pid: str) -> Path:
        """It is deleted at the test's end at the latest."""
        path = Path(f"/tmp/perf-{int(printed_pid)}.map")
        self.addCleanup(path.unlink, missing_ok=True)
        return path
