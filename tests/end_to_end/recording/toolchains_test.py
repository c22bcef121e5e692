"""A program with known answers gives those answers, whichever compiler and linker built it, and stripped or not."""

import os
import re
import shutil
from typing import Any

from support.programs import HERE, SLOWNESS, SamplingTest, compiled
from support.toolchains import COVERING, Toolchain, all_toolchains

ROUNDS = 30_000_000 * SLOWNESS  # a sanitizer's collector takes fewer traces
RARE_ARM, USUAL_ARM, BEFORE_EXIT = 0x1A2B3C11, 0x1A2B3C21, 0x1A2B3C31
CASES = range(0x1A2B3C41, 0x1A2B3C50, 2)
PADDING = re.compile(r"nop|int3|ud2|xchg +%ax,%ax")


def addresses_of(block: Any) -> range:
    return range(int(block["start"], 16), int(block["end"], 16))


def block_at(function: Any, address: int) -> Any:
    (block,) = (each for each in function["blocks"] if address in addresses_of(each))
    return block


def edges_from(function: Any, block: Any) -> list[Any]:
    return [edge for edge in function["edges"] if int(edge["from"], 16) in addresses_of(block)]


class Build:
    """One build of the program, and what binutils find in it before it is stripped."""

    def __init__(self, test: SamplingTest, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        self.unstripped = compiled(toolchain.source, *toolchain.command())
        self.path = test.folder / toolchain.name
        shutil.copy(self.unstripped, self.path)
        if toolchain.stripped:
            test.execute("strip", self.path)
        symbols = test.execute("nm", "--demangle", "--print-size", self.unstripped).stdout
        self.symbols = [
            (name, range(int(start, 16), int(start, 16) + int(size, 16)))
            for start, size, name in re.findall(r"(?m)^(\w+) (\w+) [Tt] (.+)$", symbols)
        ]
        self.instructions: dict[int, str] = {}
        for part in self.parts_of("choose") + self.parts_of("dispatch"):
            span = (f"--start-address={part.start}", f"--stop-address={part.stop}")
            listing = test.execute("objdump", "--disassemble", "--no-show-raw-insn", *span, self.path).stdout
            self.instructions |= {int(at, 16): text for at, text in re.findall(r"(\w+):\t(.*)", listing)}

    def parts_of(self, function: str) -> list[range]:
        """The one with the entry comes first."""
        name = self.toolchain.function(function)
        return [part for wanted in (name, f"{name}.cold") for symbol, part in self.symbols if symbol == wanted]

    def shown_name(self, function: str) -> str:
        if self.toolchain.stripped and self.toolchain.compiler != "go":
            return f"{self.path.name}+{self.parts_of(function)[0].start:#x}"
        return self.toolchain.function(function)

    def address_of(self, mark: int) -> int:
        (address,) = (at for at, text in self.instructions.items() if f"${mark:#x}," in text)
        return address

    def line_of(self, mark: int) -> int:
        lines = (HERE / "programs" / self.toolchain.source).read_text().splitlines()
        (number,) = (number for number, line in enumerate(lines, 1) if f"{mark:#x}" in line)
        return number


class Toolchains(SamplingTest):
    source = "lookahead"

    def report(self, build: Build, name: str) -> Any:
        """Also checks the function's name, and that its blocks hold all of its code and no other."""
        (function,) = self.json("report", build.shown_name(name), "--binary", build.path.name)["functions"]
        parts = build.parts_of(name)
        self.assertEqual((function["name"], int(function["address"], 16)), (build.shown_name(name), parts[0].start))
        self.assertGreater(function["samples"], 0)
        code = {address for part in parts for address in part}
        in_blocks = {address for block in function["blocks"] for address in addresses_of(block)}
        self.assertLessEqual(in_blocks, code)
        left_out = (text for at, text in build.instructions.items() if at in code - in_blocks)
        self.assertEqual([text for text in left_out if not PADDING.search(text)], [])
        return function

    def check_branch(self, build: Build, choose: Any) -> None:
        for mark, probability in ((RARE_ARM, 0.25), (USUAL_ARM, 0.75)):
            arm = block_at(choose, build.address_of(mark))
            (edge,) = (each for each in choose["edges"] if each["to"] == arm["start"])
            self.assertEqual(edge["origin"], "measured")
            self.assertAlmostEqual(edge["probability"], probability, delta=0.05)

    def check_calls(self, build: Build, choose: Any) -> None:
        self.assertEqual(edges_from(choose, block_at(choose, build.address_of(BEFORE_EXIT))), [])
        arm = block_at(choose, build.address_of(RARE_ARM))
        self.assertNotEqual(edges_from(choose, arm), [])
        (call,) = (each for each in choose["calls"] if int(each["from"], 16) in addresses_of(arm))
        (target,) = call["targets"]
        if build.toolchain.compiler == "go":
            self.assertEqual(target["function"], "main.random")
        elif build.toolchain.form in ("static", "musl"):
            self.assertEqual(int(target["address"], 16), build.parts_of("rand_r")[0].start)
        else:
            self.assertEqual((target["function"], os.path.basename(target["binary"])), ("rand_r", "libc.so.6"))

    def check_switch(self, build: Build, dispatch: Any) -> None:
        edges = {edge["to"]: edge for edge in dispatch["edges"] if edge["kind"] == "indirect"}
        cases = [block_at(dispatch, build.address_of(mark))["start"] for mark in CASES]
        self.assertCountEqual(edges, cases)
        for case in cases:
            self.assertAlmostEqual(edges[case]["probability"], 0 if case == cases[-1] else 1 / 7, delta=0.05)

    def check_lines(self, build: Build) -> None:
        """A stripped build gets its names and lines from the file that it was made of, unless it has Go's tables."""
        binary = build.path if build.toolchain.compiler == "go" else build.unstripped
        name = build.toolchain.function("dispatch")
        (function,) = self.json("report", name, "--binary", binary)["functions"]
        for mark in CASES:
            (run,) = (each for each in function["source"] if build.address_of(mark) in addresses_of(each))
            frame = run["frames"][0]
            self.assertEqual(
                (os.path.basename(frame["file"]), frame["line"]), (build.toolchain.source, build.line_of(mark))
            )

    def check_whole_file(self, build: Build) -> None:
        """Libraries and start-up code too: no function is skipped, and each symbol starts one."""
        outcome = self.cfgprof("estimate", build.path)
        self.assertEqual(outcome.stderr, "")
        starts = {int(address, 16) for address in re.findall(r"(?m)^ *(0x\w+) ", outcome.stdout)}
        if not (build.toolchain.stripped and build.toolchain.form == "musl"):  # musl has no unwind entries
            # The unwind entry of _dl_tlsdesc_undefweak begins in the padding before it.
            missed = [
                name
                for name, part in build.symbols
                if part.start not in starts and not re.search(r"\.cold|\$plt|_dl_tlsdesc_undefweak", name)
            ]
            self.assertEqual(missed, [])

    def test_known_answers(self) -> None:
        toolchains = all_toolchains() if int(os.environ.get("CFGPROF_TEST_EFFORT", 1)) > 1 else COVERING
        builds = [Build(self, toolchain) for toolchain in toolchains]
        self.record(
            "sh", "-c", f'for program; do "$program" {ROUNDS} || exit; done', "sh", *(each.path for each in builds)
        )
        for build in builds:
            with self.subTest(build.toolchain.name):
                choose = self.report(build, "choose")
                self.check_branch(build, choose)
                self.check_calls(build, choose)
                self.check_switch(build, self.report(build, "dispatch"))
                self.check_lines(build)
                self.check_whole_file(build)
