"""Code gets its own lines and inlined calls, whatever the linker dropped, and however the DWARF is packed."""

import random
import re
import shutil
import struct
from pathlib import Path
from typing import Any

from support.programs import HERE, ProgramTest, Word

COMPILERS = (("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5"), ("clang-19", "-gdwarf-4"), ("clang-19", "-gdwarf-5"))
MAIN = "unsigned run(unsigned); int main(int count, char **words) { return run(count); }"

RUST_SOURCE = """
#[inline(always)]
fn inner(x: usize) -> usize { x.wrapping_mul(x) ^ (x >> 13) }
#[no_mangle]
#[inline(never)]
pub fn outer(x: usize) -> usize { inner(inner(x) / 3) }
fn main() { std::process::exit(outer(std::env::args().count()) as i32) }
"""


def dead_functions(name: str) -> str:
    """From address 0 they reach past all of a small program's code: one large function, and many small ones."""
    calls = "".join(f"  ghost({i});\n" for i in range(3, 500))
    small = "".join(f"void {name}_{i}(void) {{ ghost({i}); }}\n" for i in range(3, 200))
    ghost = "static volatile unsigned sink;\nstatic inline void ghost(unsigned i) { sink = sink * i + 1; }\n"
    return f"{ghost}{small}void {name}(void) {{\n{calls}}}\n"


class DwarfTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        shutil.copy(HERE / "programs/dropped.c", self.folder)
        (self.folder / "dropped.h").write_text("")
        (self.folder / "main.c").write_text(MAIN)

    def positions(self, program: Word, *options: Word) -> list[Any]:
        """The inline chain of each run of instructions in `outer`, by its offset."""
        (function,) = self.json("estimate", program, "--function", "outer", *options)["functions"]
        start = int(function["address"], 16)
        return [(int(run["start"], 16) - start, run["frames"]) for run in function["source"]]

    def checked_positions(self, program: Word) -> list[Any]:
        positions = self.positions(program)
        chains = [[(frame["function"], frame["line"]) for frame in frames] for _, frames in positions]
        self.assertIn([("inner", 4), ("outer", 7)], chains)
        return positions


class DroppedCode(DwarfTest):
    def link(self, linker: str, *options: str) -> str:
        objects = sorted(self.folder.glob("*.o"))
        self.execute(
            "gcc", f"-fuse-ld={linker}", "-pie", *(f"-Wl,{each}" for each in options), *objects, "-o", "linked"
        )
        return "linked"

    def test_live_code_has_the_same_positions_as_when_nothing_is_dropped(self) -> None:
        (self.folder / "dropped.h").write_text(dead_functions("in_same_unit"))
        (self.folder / "apart.c").write_text(dead_functions("in_own_unit"))
        self.execute("gcc", "-O2", "-fPIE", "-c", "main.c")
        all_ones = "dead-reloc-in-nonalloc=.debug_*=0xffffffffffffffff"
        # Without -ffunction-sections, dropped functions are at offsets from the address 0, and not at 0 itself.
        for compiler in (
            *((*each, "-ffunction-sections") for each in COMPILERS),
            ("gcc", "-gdwarf-5"),
            ("clang-19", "-gdwarf-5", "-gsplit-dwarf"),
        ):
            self.execute(*compiler, "-O1", "-fPIE", "-c", "apart.c", "dropped.c")
            expected = self.checked_positions(self.link("bfd"))
            for linker, *options in (("bfd",), ("gold",), ("lld",), ("lld", "-z", all_ones), ("mold",)):
                with self.subTest(compiler=compiler, linker=linker, options=options):
                    program = self.link(linker, "--gc-sections", *options)
                    self.assertNotIn("in_same_unit", self.execute("nm", program).stdout)
                    self.assertEqual(self.positions(program), expected)

    def test_the_lines_of_a_folded_twin_are_not_mixed_in(self) -> None:
        self.execute("clang-19", "-g", "-O1", "-fPIE", "-c", "main.c", "dropped.c")
        expected = self.checked_positions(self.link("bfd"))
        for linker in ("gold", "lld", "mold"):
            with self.subTest(linker=linker):
                program = self.link(linker, "--icf=all")
                twins = re.findall(r"(\w+) [tT] (?:outer|twin)", self.execute("nm", program).stdout)
                self.assertEqual(len(set(twins)), 1)
                self.assertEqual(self.positions(program), expected)


class Packing(DwarfTest):
    def build(self, *compiler: str) -> None:
        # In a single section, the unit's ranges count from its base address, which only the skeleton has.
        source = self.folder / "dropped.c"
        source.write_text(source.read_text().replace(', section(".text." #name)', ""))
        self.execute(*compiler, "-O2", "-c", "main.c", "dropped.c")
        self.execute("gcc", "main.o", "dropped.o", "-o", "program")

    def pack(self, packer: str = "llvm-dwp-19", program: str = "program") -> None:
        objects = sorted(self.folder.glob("*.dwo"))
        self.execute(packer, *objects, "-o", f"{program}.dwp")
        for each in objects:
            each.unlink()

    def test_split_dwarf_gives_what_whole_dwarf_does(self) -> None:
        # Neither tool can pack GCC's DWARF 5: llvm-dwp 19 never ends.
        for compiler, packer in zip(COMPILERS, ("dwp", None, "llvm-dwp-19", "llvm-dwp-19")):
            for sections in ("-fno-function-sections", "-ffunction-sections"):
                with self.subTest(compiler=compiler, sections=sections):
                    self.build(*compiler, sections)
                    expected = self.checked_positions("program")
                    self.build(*compiler, sections, "-gsplit-dwarf")
                    self.assertEqual(self.positions("program"), expected)
                    if packer:
                        self.pack(packer)
                        self.assertEqual(self.positions("program"), expected)
                        (self.folder / "program.dwp").unlink()

    def test_rusts_package(self) -> None:
        (self.folder / "program.rs").write_text(RUST_SOURCE)
        self.execute("rustc", "-O", "-g", "-Csplit-debuginfo=packed", "program.rs")
        for each in self.folder.glob("*.dwo"):
            each.unlink()
        chains = [[frame["function"] for frame in frames] for _, frames in self.positions("program")]
        self.assertIn(["inner", "outer"], chains)

    def test_a_missing_package_or_another_builds_is_warned_of(self) -> None:
        self.build("clang-19", "-g", "-gsplit-dwarf")
        expected = self.checked_positions("program")
        self.pack()
        (self.folder / "kept").mkdir()
        (self.folder / "program.dwp").rename(self.folder / "kept/program.dwp")
        self.execute("clang-19", "-g", "-gsplit-dwarf", "-O0", "-c", "dropped.c")
        self.pack()
        warning = self.cfgprof("estimate", "program", "--function", "outer").stderr
        self.assertRegex(warning, r"such as dropped.dwo, which was not found.*--debug-dir")
        self.assertEqual({len(frames) for _, frames in self.positions("program")}, {1})
        self.assertEqual(self.positions("program", "--debug-dir", "kept"), expected)

    def test_each_compression_of_a_program_and_of_its_package(self) -> None:
        self.build("clang-19", "-g", "-gsplit-dwarf")
        expected = self.checked_positions("program")
        self.pack()
        for kind, mark in (("zstd", "ZSTD"), ("zlib", "ZLIB"), ("zlib-gnu", ".zdebug_")):
            with self.subTest(kind=kind):
                for ending in ("", ".dwp"):
                    self.execute("objcopy", f"--compress-debug-sections={kind}", f"program{ending}", f"{kind}{ending}")
                    self.assertIn(mark, self.execute("readelf", "--section-details", f"{kind}{ending}").stdout)
                self.assertEqual(self.positions(kind), expected)

    def debug_sections(self, file: Path) -> dict[str, range]:
        headers = self.execute("readelf", "--sections", "--wide", file).stdout
        found = re.findall(r"(\.debug_\S+) +PROGBITS +\w+ (\w+) (\w+)", headers)
        return {name: range(int(start, 16), int(start, 16) + int(size, 16)) for name, start, size in found}

    def test_a_section_that_claims_a_terabyte_is_refused(self) -> None:
        self.build("gcc", "-g")
        program = self.folder / "program"
        self.execute("objcopy", "--compress-debug-sections=zstd", program)
        content = bytearray(program.read_bytes())
        struct.pack_into("<Q", content, self.debug_sections(program)[".debug_info"].start + 8, 1 << 40)
        program.write_bytes(content)
        refusal = self.refusal("estimate", program, "--function", "outer", "--lines")
        self.assertIn(".debug_info is damaged or too large", refusal)

    def test_a_damaged_package_never_stops_a_report(self) -> None:
        self.build("clang-19", "-g", "-gsplit-dwarf")
        self.pack()
        package = self.folder / "program.dwp"
        whole = package.read_bytes()
        sections = list(self.debug_sections(package).values())
        chance = random.Random(2)
        for _ in range(40):
            damaged = bytearray(whole)
            for _ in range(3):
                damaged[chance.choice(chance.choice(sections))] = chance.randrange(256)
            package.write_bytes(damaged)
            self.assertTrue(self.positions("program"))
