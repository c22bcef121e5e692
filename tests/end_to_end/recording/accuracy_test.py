"""Programs whose branch odds are known come out right, whoever records them and however they were built."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from support.programs import SamplingTest, compiled


class Branch(NamedTuple):
    """A branch of programs/ratios.*, known by the multipliers in its arms."""

    first_arm: int
    second_arm: int
    odds_of_first: float


# A timer hardly ever stops between this one's comparison and its jump, so only the time in its arms tells of it.
PLAIN = Branch(0x1A2B3C11, 0x1A2B3C23, 0.2)
# These have the same shape, so no static guess can get both right.
MEASURABLE = (Branch(0x1A2B3C35, 0x1A2B3C47, 0.15), Branch(0x1A2B3C59, 0x1A2B3C6B, 0.7))
TOLERANCE = 0.08


class KnownRatios(SamplingTest):
    def arm(self, function: Any, listing: str, multiplier: int) -> Any:
        marks = [int(address, 16) for address in re.findall(rf"(\w+):\timul +\${multiplier:#x},", listing)]
        self.assertTrue(marks, f"nothing multiplies by {multiplier:#x}")
        (block,) = (b for b in function["blocks"] if int(b["start"], 16) <= marks[len(marks) // 2] < int(b["end"], 16))
        return block

    def edge_into(self, function: Any, block: Any) -> Any:
        (edge,) = (each for each in function["edges"] if each["to"] == block["start"])
        return edge

    def time_in(self, function: Any, block: Any, text: str) -> float:
        (percent,) = re.findall(rf"(?m)^ *([\d.]+)% .* B{function['blocks'].index(block)}:", text)
        return float(percent)

    def check_profile(self, program: Path, name: str, measurable: Sequence[Branch] = MEASURABLE) -> None:
        hottest = self.json("top")[0]
        self.assertEqual((hottest["function"], hottest["binary"]), (name, str(program)))
        self.assertGreater(hottest["share"], 0.9)

        report = self.json("report")
        self.assertEqual(report["sources"], [self.source])
        (function,) = report["functions"]
        span = (f"--start-address={function['address']}", f"--stop-address={function['blocks'][-1]['end']}")
        listing = self.execute("objdump", "--disassemble", "--no-show-raw-insn", *span, program).stdout
        for branch in measurable:
            first, second = (self.arm(function, listing, multiplier) for multiplier in branch[:2])
            edge = self.edge_into(function, first)
            self.assertEqual(edge["origin"], "measured")
            for odds in (edge["probability"], first["count"] / (first["count"] + second["count"])):
                self.assertAlmostEqual(odds, branch.odds_of_first, delta=TOLERANCE)

        text = self.cfgprof("report").stdout
        self.assertIn(name, text)
        self.assertRegex(text, f"imul .*{PLAIN.first_arm:#x}")
        rare, usual = (self.arm(function, listing, multiplier) for multiplier in PLAIN[:2])
        self.assertLess(self.time_in(function, rare, text), self.time_in(function, usual, text))
        low, high = self.edge_into(function, rare)["interval"]
        # A 90% interval misses in one run of ten; one twice as wide, in one of a thousand.
        self.assertAlmostEqual((low + high) / 2, PLAIN.odds_of_first, delta=high - low)

    def through_record(self, program: Path) -> None:
        self.record(program, "2.5")
        self.check_profile(program, "choose_arms")

    def through_daemon(self) -> None:
        program = compiled("ratios.c")
        target = self.start(program, "120")
        daemon = self.start_daemon(target.pid)
        self.wait_until("the daemon has stored enough", lambda: self.samples_kept() > 2000)
        self.assertEqual(self.json("top")[0]["function"], "choose_arms")
        self.assertFalse(self.json("status")["database"]["last_run"]["ended"])
        self.stop_daemon(daemon)
        target.kill()
        self.assertTrue(self.json("status")["database"]["last_run"]["ended"])
        self.check_profile(program, "choose_arms")

    def test_record_as_root(self) -> None:
        self.need_root()
        self.through_record(compiled("ratios.c"))

    def test_record_as_an_ordinary_user(self) -> None:
        self.become_ordinary_user()
        self.need_source(self.source)
        self.through_record(compiled("ratios.c"))

    def test_daemon_as_root(self) -> None:
        self.need_root()
        self.through_daemon()

    def test_daemon_as_an_ordinary_user(self) -> None:
        self.become_ordinary_user()
        self.need_source(self.source)
        self.through_daemon()

    def test_segments_aligned_more_coarsely_than_pages(self) -> None:
        flags = ("-O2", "-fPIE", "-pie", "-fuse-ld=lld", "-Wl,-z,max-page-size=65536")
        self.through_record(compiled("ratios.c", "gcc", *flags))

    def test_rust(self) -> None:
        program = compiled("ratios.rs", "rustc", "-O")
        self.record(program)
        self.check_profile(program, "ratios::choose_arms", measurable=())

    def test_go(self) -> None:
        program = compiled("ratios.go", "go", "build")
        self.record(program)
        self.check_profile(program, "main.chooseArms", measurable=())
