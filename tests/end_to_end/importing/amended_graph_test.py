"""Traces win over the file's graph: calls that do not return, and code that was patched."""

from typing import Any

from support.imports import ImportTest
from support.perf_data import Event, Recording
from support.programs import compiled

EVENT = Event()
PID = 100
BASE = 0x7F0000000000
DEPTH = 32
SAMPLES = 240

THROW = "fails_throw>unwind"
RETURN = "fails_test>fails_ret"


class AmendedTest(ImportTest):
    def setUp(self) -> None:
        super().setUp()
        self.program = compiled("amended.c", "cc", "-pie", "-fPIE")
        symbols = (line.split() for line in self.execute("nm", "--defined-only", self.program).stdout.splitlines())
        self.at = {name: int(address, 16) for address, _, name in symbols}

    def run_in_a_loop(self, *paths: str) -> None:
        """Imports stacks cut from all over an endless repetition of these branches, each written FROM>TO."""
        cycle = [tuple(BASE + self.at[label] for label in branch.split(">")) for branch in " ".join(paths).split()]
        records = [EVENT.map(1, PID, BASE, 0x10000, str(self.program))]
        for sample in range(SAMPLES):
            stack = [cycle[(sample - age) % len(cycle)] for age in range(DEPTH)]
            records.append(EVENT.sample(2 + sample, PID, stack[0][1], stack))
        (self.folder / "perf.data").write_bytes(Recording().as_file(records))
        self.import_file("--binary", self.program, self.folder / "perf.data")

    def function(self, name: str) -> Any:
        return self.json("report", name)["functions"][0]

    def edges_from(self, function: Any, label: str) -> dict[str, Any]:
        return {edge["kind"]: edge for edge in function["edges"] if edge["from"] == hex(self.at[label])}

    def count_at(self, function: Any, label: str) -> int:
        return next(int(block["count"]) for block in function["blocks"] if int(block["end"], 16) > self.at[label])

    def calls_for_each_entry(self, name: str) -> dict[str, float]:
        function = self.function(name)
        targets = [target for call in function.get("calls", []) for target in call["targets"]]
        shares = {target["function"]: round(target["count"] / self.count_at(function, name), 1) for target in targets}
        return {callee: share for callee, share in shares.items() if share > 0}


class CallsThatDoNotReturn(AmendedTest):
    CAUGHT = f"main>catches catches>new new>catches_call catches_call>fails {THROW} unwind>catches_pad"
    CAUGHT += " catches_pad>catches_join catches_join>main"
    NOT_CAUGHT = f"main>catches catches>new new>catches_call catches_call>fails {RETURN} fails_ret>catches_join"
    NOT_CAUGHT += " catches_join>main"

    def test_a_handler_that_rejoins_after_the_call_is_no_return(self) -> None:
        self.run_in_a_loop(self.CAUGHT)
        edges = self.edges_from(self.function("catches"), "catches_call")
        self.assertGreater(edges["exception"]["probability"], 0.97)
        self.assertNotEqual(edges["fallthrough"]["origin"], "measured")
        self.assertNotIn("interval", edges["fallthrough"])

    def test_a_shared_landing_pad_goes_to_the_call_that_lacks_returns(self) -> None:
        self.run_in_a_loop(self.CAUGHT, *[self.NOT_CAUGHT] * 3)
        function = self.function("catches")
        self.assertLess(self.edges_from(function, "catches")["exception"]["probability"], 0.01)
        self.assertAlmostEqual(self.edges_from(function, "catches_call")["exception"]["probability"], 0.25, delta=0.03)

    def test_a_return_that_was_seen_is_measured(self) -> None:
        self.run_in_a_loop(self.NOT_CAUGHT)
        back = self.edges_from(self.function("catches"), "catches_call")["fallthrough"]
        self.assertEqual(back["origin"], "measured")
        self.assertGreater(back["interval"][0], 0.97)

    def test_a_throw_leaves_a_function_that_has_no_landing_pad(self) -> None:
        self.run_in_a_loop(f"main>passes passes>relays relays>fails {THROW} unwind>main")
        function = self.function("passes")
        self.assertIsNone(self.edges_from(function, "passes")["exception"]["to"])
        self.assertEqual(self.calls_for_each_entry("passes"), {"relays": 1})
        self.assertIn("exception a caller", self.cfgprof("report", "passes").stdout)
        exported = self.json("export", "--binary", self.program)["functions"]
        self.assertEqual(next(each for each in exported if each["name"] == "passes")["edges"], function["edges"])

    def test_missing_returns_alone_prove_no_throw(self) -> None:
        self.run_in_a_loop(f"main>passes passes>relays relays>fails {RETURN} fails_ret>main")
        self.assertEqual(self.function("passes")["edges"], [])

    def test_a_longjmp_leads_back_to_its_setjmp(self) -> None:
        self.run_in_a_loop(
            f"main>saves saves>_setjmp _setjmp>saves_back saves_call>fails {THROW} unwind>saves_back",
            "saves_test>saves_ret saves_ret>main",
        )
        function = self.function("saves")
        self.assertEqual(self.edges_from(function, "saves_call")["exception"]["to"], hex(self.at["saves_back"]))
        self.assertAlmostEqual(self.count_at(function, "saves_back") / self.count_at(function, "saves"), 2, delta=0.1)
        self.assertEqual(self.calls_for_each_entry("saves"), {"_setjmp": 1, "fails": 1})
        self.assertNotIn("loops", function)


class PatchedCode(AmendedTest):
    KEY_OFF = "main>keyed keyed_old>old old>keyed_old_ret keyed_old_ret>main"
    KEY_ON = "main>keyed keyed>keyed_new keyed_new>new new>keyed_new_ret keyed_new_ret>main"

    def check(self, name: str, ran_as: str, calls: dict[str, float]) -> None:
        function = self.function(name)
        self.assertEqual(
            [(each["address"], each["ran_as"]) for each in function["patches"]], [(hex(self.at[name]), ran_as)]
        )
        self.assertNotIn("dropped_ranges", function)
        self.assertEqual(self.calls_for_each_entry(name), calls)
        text = self.cfgprof("report", name).stdout
        self.assertIn("The code that ran differs from the file", text)
        self.assertIn(f"ran as a {ran_as}", text)

    def test_code_that_ran_as_the_file_has_it_is_not_called_patched(self) -> None:
        self.run_in_a_loop(self.KEY_OFF)
        self.assertNotIn("patches", self.function("keyed"))
        self.assertNotIn("differs", self.cfgprof("report", "keyed").stdout)

    def test_records_without_calls_are_no_patch(self) -> None:
        self.run_in_a_loop("main>calls calls_ret>main")
        self.assertNotIn("patches", self.function("calls"))

    def test_records_with_scattered_targets_are_no_patch(self) -> None:
        self.run_in_a_loop("main>hooked hooked>old old>main", "main>hooked hooked>new new>main")
        self.assertNotIn("patches", self.function("hooked"))

    def test_bolt_gets_no_edge_that_the_file_lacks(self) -> None:
        self.run_in_a_loop("main>calls calls>new new>calls_ret calls_ret>main")
        profile = self.cfgprof("export", "--binary", self.program, "--format", "bolt").stdout
        self.assertIn("1 calls/1 0 1 old/1 0", profile)

    def test_a_nop_that_became_a_jump(self) -> None:
        self.run_in_a_loop(self.KEY_ON)
        self.check("keyed", "jump", {"new": 1})
        self.assertEqual(self.count_at(self.function("keyed"), "keyed_old"), 0)

    def test_a_jump_that_was_there_for_half_of_the_time(self) -> None:
        self.run_in_a_loop(self.KEY_ON, self.KEY_OFF)
        self.check("keyed", "jump", {"old": 0.5, "new": 0.5})

    def test_a_jump_that_became_a_nop(self) -> None:
        self.run_in_a_loop("main>skips skips_new>new new>skips_new_ret skips_new_ret>main")
        self.check("skips", "nop", {"new": 1})

    def test_a_call_with_a_new_target(self) -> None:
        self.run_in_a_loop("main>calls calls>new new>calls_ret calls_ret>main")
        self.check("calls", "call", {"new": 1})

    def test_a_call_that_was_a_nop_for_half_of_the_time(self) -> None:
        self.run_in_a_loop("main>calls calls>old old>calls_ret calls_ret>main", "main>calls calls_ret>main")
        self.check("calls", "call", {"old": 0.5})

    def test_several_nops_that_became_one_call(self) -> None:
        self.run_in_a_loop("main>hooked hooked>new new>hooked_ret hooked_ret>main")
        self.check("hooked", "call", {"new": 1})

    def test_a_tail_call_with_two_targets(self) -> None:
        self.run_in_a_loop("main>forwards forwards>old old>main", "main>forwards forwards>new new>main")
        self.check("forwards", "jump", {"old": 0.5, "new": 0.5})
