"""Call counts, the call graph and findings, from branch records of a run whose true counts are known."""

import json
import random
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from itertools import islice
from pathlib import Path
from typing import Any

from support.perf_data import MISPREDICTED, PREDICTED, Branch, Event, Recording
from support.programs import HERE, ProgramTest

PROGRAM_BASE, LIBRARY_BASE = 0x555555554000, 0x7F0000000000
PID = 100
TRIPS = 20
SHARE_OF_ONE = 0.75
SKIPPED = 0.95
MISSED = 0.4


def run_of_calls(at: dict[str, int], miss_rate: float) -> Iterator[Branch]:
    chance = random.Random(1)
    while True:
        yield at["main_call"], at["work"]
        for trip in range(TRIPS):
            yield from ((at["plt_call"], at["far@plt"]), (at["far@plt"], at["far"]), (at["far"], at["got_call"]))
            yield from ((at["got_call"], at["distant"]), (at["distant"], at["mixed_call"]))
            if chance.random() < SHARE_OF_ONE:
                yield at["mixed_call"], at["one"]
            else:
                yield from ((at["mixed_call"], at["two"]), (at["two"], at["one"]))
            yield from ((at["one"], at["steady_call"]), (at["steady_call"], at["one"]), (at["one"], at["after_calls"]))
            if chance.random() < 0.5:
                yield at["coin"], at["after_coin"], MISPREDICTED if chance.random() < miss_rate else PREDICTED
            if chance.random() < SKIPPED:
                yield at["skip"], at["after_skip"]
            if trip < TRIPS - 1:
                yield at["latch"], at["plt_call"]
        yield from ((at["work_return"], at["main_back"]), (at["main_back"], at["main_call"]))


class Markup(HTMLParser):
    def __init__(self, document: str) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.text = ""
        self.feed(document)

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        self.tags.add(tag)

    def handle_data(self, data: str) -> None:
        self.text += data


class CallsTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.program, self.library = self.folder / "calls", self.folder / "libcallees.so"
        options = ("-O2", "-fcf-protection=none", "-fno-ipa-icf", "-shared")
        self.execute("gcc", *options, "-o", self.library, HERE / "programs/callees.c")
        self.execute("gcc", "-g", "-o", self.program, HERE / "programs/calls.s", "-L.", "-lcallees")
        self.at = self.labels(self.library, LIBRARY_BASE) | self.labels(self.program, PROGRAM_BASE)

    def labels(self, file: Path, base: int) -> dict[str, int]:
        listing = self.execute("objdump", "--disassemble", file).stdout
        symbols = self.execute("nm", "--defined-only", file).stdout
        found = re.findall(r"(?m)^(\w+) <(.+)>:$", listing) + re.findall(r"(?m)^(\w+) \w (.+)$", symbols)
        return {name: base + int(address, 16) for address, name in found}

    def load(self, miss_rate: float = MISSED, with_branches: bool = True) -> None:
        event = Event()
        records = [event.exec(1, PID, "calls")]
        for file, base in ((self.program, PROGRAM_BASE), (self.library, LIBRARY_BASE)):
            records.append(event.map(2, PID, base, file.stat().st_size, str(file)))
        run = run_of_calls(self.at, miss_rate)
        for time in range(3, 3000):
            stack = list(islice(run, 32))[::-1]
            if miss_rate == 0:
                stack = [(*branch[:2], 0) for branch in stack]
            records.append(event.sample(time, PID, stack[0][1], stack if with_branches else ()))
        (self.folder / "perf.data").write_bytes(Recording([event]).as_file(records))
        self.cfgprof("import", "--binary", self.program, "--binary", self.library, "perf.data")

    def address(self, label: str) -> str:
        return hex(self.at[label] - PROGRAM_BASE)

    def arcs(self, *command: str | Path) -> dict[tuple[str, str | None], Any]:
        graph = self.json(*command, "--callgraph")
        names = dict(enumerate(function["function"] for function in graph["functions"]))
        self.nodes = {function["function"]: function for function in graph["functions"]}
        return {(names[arc["caller"]], names.get(arc["callee"])): arc for arc in graph["calls"]}


class Calls(CallsTest):
    def test_each_call_site_has_its_targets(self) -> None:
        self.load()
        calls = {call["from"]: call for call in self.json("report", "work")["functions"][0]["calls"]}
        for label, name in (("plt_call", "far"), ("got_call", "distant")):
            call = calls[self.address(label)]
            (target,) = call["targets"]
            self.assertFalse(call["indirect"])
            self.assertEqual((target["function"], target["binary"]), (name, str(self.library)))
            self.assertEqual(int(target["address"], 16), self.at[name] - LIBRARY_BASE)
            self.assertEqual(target["count"], call["count"])
            self.assertGreater(target["observed"], 1000)
        mixed = calls[self.address("mixed_call")]
        self.assertTrue(mixed["indirect"])
        self.assertEqual([target["function"] for target in mixed["targets"]], ["one", "two"])
        self.assertAlmostEqual(mixed["targets"][0]["share"], SHARE_OF_ONE, delta=0.02)
        self.assertRegex(self.cfgprof("report", "work").stdout, r"call r12\n.*↳ +7\d\.\d%  one, seen .*\n.*%  two")

    def test_the_graph_counts_calls_across_modules(self) -> None:
        self.load()
        arcs = self.arcs("report")
        expected = {
            "far": TRIPS,
            "distant": TRIPS,
            "one": TRIPS * (1 + SHARE_OF_ONE),
            "two": TRIPS * (1 - SHARE_OF_ONE),
        }
        self.assertEqual(set(arcs), {("main", "work"), ("two", "one"), *(("work", name) for name in expected)})
        for name, calls in expected.items():
            self.assertAlmostEqual(arcs["work", name]["count"] / arcs["main", "work"]["count"] / calls, 1, delta=0.15)
        self.assertAlmostEqual(arcs["work", "two"]["share"], 1 - SHARE_OF_ONE, delta=0.02)
        self.assertEqual(set(self.arcs("report", "two")), {("work", "two"), ("two", "one")})
        self.assertIn(("work", "far"), self.arcs("report", "--binary", "calls"))
        self.assertEqual(self.nodes["far"]["binary"], str(self.library))

    def test_a_function_has_the_same_calls_in_the_graph_as_in_its_report(self) -> None:
        for with_branches in (True, False):
            self.database.unlink(missing_ok=True)
            self.load(with_branches=with_branches)
            arcs = self.arcs("report")
            for name in ("work", "one", "far"):
                (function,) = self.json("report", name)["functions"]
                self.assertEqual(self.nodes[name]["calls"], function["entries"])
                self.assertEqual(self.nodes[name]["calls_interval"], function["entries_interval"])
            (work,) = self.json("report", "work")["functions"]
            targets = [target for call in work["calls"] for target in call["targets"]]
            for each in (*arcs.values(), *targets, *work["calls"], *work["lines"], *work["blocks"], *work["edges"]):
                low, high = each["count_interval"]
                self.assertTrue(low <= each["count"] <= high, each)

    def test_views_say_what_they_leave_out(self) -> None:
        self.load()
        self.assertRegex(self.cfgprof("report", "--callgraph").stdout, r"→ far in libcallees.so  \(seen ")
        dot = self.cfgprof("report", "--callgraph", "--format", "dot", "--max-blocks", "2").stdout
        self.assertIn("Left out: 4 functions and 5 edges", dot)
        self.assertEqual(dot.count(" -> "), 1)
        self.assertIn('fillcolor="#b70d28"', dot)

    def test_plain_samples_follow_imports_by_name(self) -> None:
        self.load(with_branches=False)
        arcs = self.arcs("report")
        self.assertEqual(arcs["work", "far"]["observed"], 0)
        self.assertEqual(self.nodes["far"]["binary"], str(self.library))
        self.assertIn(("work", None), arcs)

    def test_static_counts_pass_from_caller_to_callee(self) -> None:
        arcs = self.arcs("estimate", self.program, "--db", self.database)
        self.assertIsNone(self.nodes["far"]["binary"])
        (work,) = self.json("estimate", self.program, "--function", "work")["functions"]
        calls_for_each = work["calls"][0]["count"] / 2**20
        self.assertGreater(calls_for_each, 2)
        self.assertAlmostEqual(arcs["work", "far"]["count"] / arcs["main", "work"]["count"], calls_for_each, places=3)
        self.assertLess(arcs["recursive", "recursive"]["count"], 2**20)
        self.assertEqual(self.arcs("report"), arcs)
        self.assertNotIn("_interval", json.dumps([work, self.nodes, list(arcs.values())]))

    def test_hostile_names_stay_text(self) -> None:
        name = '</b><script>"&\\N\x1b[2J'
        shown = name.replace("\x1b", "\\x1b")
        self.execute("objcopy", "--redefine-sym", f"one={name}", self.program)
        self.program = self.program.rename(self.folder / "<i>\x1b")
        self.load()
        for command in (("report", "--callgraph"), ("report", "work"), ("top",)):
            text = self.cfgprof(*command).stdout
            self.assertIn(shown, text)
            self.assertNotIn("\x1b", text)
        for form in ("svg", "html"):
            page = Markup(self.cfgprof("report", "--callgraph", "--format", form).stdout)
            self.assertIn(shown, page.text)
            self.assertIn("<i>\\x1b", page.text)
            self.assertFalse(page.tags & {"script", "i", "b"})
        self.assertIn(("work", name), self.arcs("report"))
        self.assertIn(json.dumps(name)[1:12], self.cfgprof("top", "--format", "json").stdout)

    def test_conflicting_options_are_wrong_usage(self) -> None:
        self.refusal("report", "--callgraph", "--lines", status=2)
        self.refusal("report", "--lines", "--format", "svg", status=2)
        self.refusal("estimate", self.program, "--lines", status=2)


class Findings(CallsTest):
    def findings(self) -> dict[tuple[str, str], Any]:
        (work,) = (row for row in self.json("top") if row["function"] == "work")
        self.assertEqual(work["findings"], self.json("report", "work")["functions"][0]["findings"])
        return {(finding["kind"], finding["address"]): finding for finding in work["findings"]}

    def test_exactly_the_expected_findings_are_reported(self) -> None:
        self.load()
        expected = {
            ("mispredicted", self.address("coin")): MISSED,
            ("dominant_target", self.address("steady_call")): 1,
        }
        findings = self.findings()
        self.assertEqual(set(findings), set(expected))
        for key, value in expected.items():
            self.assertAlmostEqual(findings[key]["value"] / value, 1, delta=0.1)
            self.assertGreater(findings[key]["observed"], 1000)
            self.assertRegex(findings[key]["source"], r"/calls\.s:\d+$")
            self.assertGreater(findings[key]["seconds_at_stake"], 0)
            self.assertFalse(findings[key]["simulated"])
        self.assertRegex(
            self.cfgprof("top").stdout,
            r"\d%  work at calls.s:\d+: a jump is mispredicted .* branch records\)\n +Compute",
        )

    def test_a_loop_has_its_trips_but_is_no_finding(self) -> None:
        self.load()
        (loop,) = self.json("report", "work")["functions"][0]["loops"]
        self.assertEqual((loop["address"], loop["lower_bound"]), (self.address("plt_call"), False))
        self.assertAlmostEqual(loop["trips"] / TRIPS, 1, delta=0.1)
        self.assertRegex(self.cfgprof("report", "work").stdout, r"loop 1 header, (19|20|21) trips")

    def test_an_even_jump_is_suspect_only_where_mispredictions_are_unknown(self) -> None:
        self.load(miss_rate=0)
        self.assertAlmostEqual(self.findings()["unbiased", self.address("coin")]["value"], 0.5, delta=0.03)
        self.database.unlink()
        self.load(miss_rate=0.01)
        self.assertNotIn(self.address("coin"), [address for _, address in self.findings()])

    def test_estimated_counts_give_no_findings(self) -> None:
        self.load(with_branches=False)
        self.assertEqual([row for row in self.json("top") if "findings" in row], [])
