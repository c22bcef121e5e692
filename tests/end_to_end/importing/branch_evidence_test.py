"""What branch records add to a function's graph."""

from typing import Any

from support.imports import ImportTest
from support.perf_data import Event, Recording
from support.programs import compiled

EVENT = Event()
PID = 100
BASE = 0x7F0000000000


class OpaqueJump(ImportTest):
    def setUp(self) -> None:
        super().setUp()
        self.program = compiled("opaque_jump.c", "cc", "-pie", "-fPIE")
        symbols = (line.split() for line in self.execute("nm", "--defined-only", self.program).stdout.splitlines())
        self.at = {name: int(address, 16) for address, _, name in symbols}

    def profile_of(self, *stack: tuple[str, str]) -> Any:
        """After 20 samples with that stack, newest branch first."""
        branches = [(BASE + self.at[source], BASE + self.at[target]) for source, target in stack]
        records = [EVENT.map(1, PID, BASE, 0x10000, str(self.program))]
        records += [EVENT.sample(time, PID, branches[0][1], branches) for time in range(2, 22)]
        (self.folder / "perf.data").write_bytes(Recording().as_file(records))
        self.import_file("--binary", self.program, self.folder / "perf.data")
        return self.json("report", "opaque")["functions"][0]

    def edges_from_leap(self, function: Any) -> dict[str | None, Any]:
        return {edge["to"]: edge for edge in function["edges"] if edge["from"] == hex(self.at["leap"])}

    def test_a_target_that_recovery_missed_becomes_an_edge(self) -> None:
        estimate = self.json("estimate", self.program, "--function", "opaque")["functions"][0]
        self.assertNotIn(hex(self.at["done"]), self.edges_from_leap(estimate))

        function = self.profile_of(("done", "main"), ("leap", "done"), ("main", "opaque"))
        edge = self.edges_from_leap(function)[hex(self.at["done"])]
        self.assertEqual((edge["kind"], edge["observed"], edge["origin"]), ("indirect", 20, "measured"))
        self.assertGreater(edge["probability"], 0.99)
        self.assertNotIn("dropped_ranges", function)

    def test_a_range_across_the_jump_is_dropped_and_told(self) -> None:
        function = self.profile_of(("done", "opaque"), ("main", "opaque"))
        self.assertEqual(function["dropped_ranges"], 20)
        self.assertIn("Dropped 20 recorded ranges", self.cfgprof("report", "opaque").stdout)
