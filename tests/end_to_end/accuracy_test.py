"""Programs whose branch odds are known come out right, whoever records them and however they were built."""

import re
from pathlib import Path
from typing import Any

from support import SamplingTest, compiled

# For each branch in programs/ratios.*: the multipliers in its two arms, and the odds of the first.
BRANCHES = ((0x1A2B3C11, 0x1A2B3C23, 0.2), (0x1A2B3C35, 0x1A2B3C47, 0.7))
TOLERANCE = 0.1


class KnownRatios(SamplingTest):
    def arm_count(self, function: Any, listing: str, multiplier: int) -> int:
        marks = [int(address, 16) for address in re.findall(rf"(\w+):\timul +\${multiplier:#x},", listing)]
        blocks = [b for b in function["blocks"] if any(int(b["start"], 16) <= m < int(b["end"], 16) for m in marks)]
        self.assertTrue(blocks, f"no block multiplies by {multiplier:#x}")
        return sum(block["count"] for block in blocks)

    def check_profile(self, program: Path, name: str, branches: int = 2) -> None:
        hottest = self.json("top")[0]
        self.assertEqual((hottest["function"], hottest["binary"]), (name, str(program)))
        self.assertGreater(hottest["share"], 0.9)

        report = self.json("report")
        self.assertEqual(report["sources"], [self.source])
        (function,) = report["functions"]
        span = (f"--start-address={function['address']}", f"--stop-address={function['blocks'][-1]['end']}")
        listing = self.execute("objdump", "--disassemble", "--no-show-raw-insn", *span, program).stdout
        for first, second, odds in BRANCHES[:branches]:
            counts = [self.arm_count(function, listing, multiplier) for multiplier in (first, second)]
            self.assertAlmostEqual(counts[0] / sum(counts), odds, delta=TOLERANCE)

        text = self.cfgprof("report").stdout
        self.assertIn(name, text)
        self.assertRegex(text, f"(?i)imul .*{BRANCHES[0][0]:x}")

    def through_record(self, program: Path) -> None:
        self.record(program, "1.5")
        self.check_profile(program, "choose_arms")

    def through_daemon(self) -> None:
        program = compiled("ratios.c")
        target = self.start(program, "120")
        daemon = self.start_daemon(target.pid)
        self.wait_until("the daemon has stored enough", lambda: self.samples_kept() > 1200)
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
        self.check_profile(program, "ratios::choose_arms", branches=1)

    def test_go(self) -> None:
        program = compiled("ratios.go", "go", "build")
        self.record(program)
        self.check_profile(program, "main.chooseArms", branches=1)
