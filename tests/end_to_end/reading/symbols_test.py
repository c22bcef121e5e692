"""Functions get their names wherever a toolchain keeps them, and however it spells them."""

import ctypes
import lzma
import os
import re
from collections.abc import Mapping
from pathlib import Path

from support.perf_data import Event, Recording
from support.new_compilers import new_compiler
from support.programs import HERE, ROOT, ProgramTest, Word
from support.walk_recording import BASE, PID

MINI_SOURCE = """
__attribute__((noinline)) static int hidden(int x) { return x * x + 3; }
int main(int count, char **words) { return hidden(count) + 1; }
"""

# The resolver takes the address of `detect` too, but does not return it.
IFUNC_SOURCE = """
#include <pthread.h>
static pthread_once_t once;
static volatile int is_wide;
static void detect(void) { is_wide = 1; }
static int narrow(int x) { int sum = 0; while (x) sum += x-- * is_wide; return sum; }
static int wide(int x) { int sum = 1; while (x) sum ^= x-- / is_wide; return sum + EXTRA; }
static void *choose(void) { pthread_once(&once, detect); return is_wide ? wide : narrow; }
int search(int) __attribute__((ifunc("choose")));
int find(int) __attribute__((weak, alias("search")));
"""


class SymbolsTest(ProgramTest):
    def symbols(self, program: Word) -> dict[str, int]:
        listing = self.execute("nm", "--defined-only", program).stdout
        return {name: int(address, 16) for address, name in re.findall(r"(?m)^(\w+) [tTW] (.*)$", listing)}

    def names(self, program: Word) -> dict[int, str]:
        return {int(each["address"], 16): each["name"] for each in self.json("estimate", program)["functions"]}

    def sample(self, program: Path, counts: Mapping[int, int], *options: Word) -> None:
        """Imports samples at these offsets of the file."""
        event = Event()
        records = [event.exec(1, PID, "program"), event.map(2, PID, BASE, program.stat().st_size, str(program))]
        for offset, count in counts.items():
            records += [event.sample(3, PID, BASE + offset)] * count
        build_ids = {str(program): self.build_id(program)}
        (self.folder / "perf.data").write_bytes(Recording([event], build_ids).as_file(records))
        self.cfgprof("import", *options, "perf.data")

    def build_id(self, program: Path) -> str:
        return str(re.findall(r"Build ID: (\w+)", self.execute("readelf", "--notes", program).stdout)[0])

    def top(self) -> list[str]:
        return [row["function"] for row in self.json("top")]


class Go(SymbolsTest):
    def test_functions_are_where_the_linker_put_them(self) -> None:
        go = new_compiler(self, "go")
        settings = os.environ | {"CGO_ENABLED": "1", "CC": "gcc", "GOTOOLCHAIN": "local"}
        source = ROOT / "tests/analysis/recover/programs/pick.go"
        for mode, flags in (
            ("exe", "-linkmode=internal"),
            ("exe", "-linkmode=external"),
            ("pie", "-linkmode=external"),
            ("pie", "-linkmode=external -extldflags=-fuse-ld=lld"),  # leaves the relocated pointers 0 in the file
        ):
            with self.subTest(mode=mode, flags=flags):
                options = (f"-buildmode={mode}", f"-ldflags=-w {flags}")
                self.execute(go, "build", *options, "-o", "pick", source, env=settings)
                symbols = self.symbols("pick")
                self.execute("strip", "pick")
                for name in ("main.pick", "runtime.mallocgc"):
                    (function,) = self.json("estimate", "pick", "--function", name)["functions"]
                    self.assertEqual(int(function["address"], 16), symbols[name])


class MiniDebugInfo(SymbolsTest):
    def setUp(self) -> None:
        """Follows the steps of rpm's find-debuginfo."""
        super().setUp()
        self.program = self.folder / "program"
        self.execute("gcc", "-O1", "-g", "-fPIE", "-pie", "-xc", "-", "-o", self.program, input=MINI_SOURCE)
        self.hidden = self.symbols(self.program)["hidden"]
        self.execute("objcopy", "--only-keep-debug", self.program, "debug")
        self.execute("objcopy", "--strip-all", "--keep-symbol=hidden", "--keep-symbol=main", "debug", "mini")
        self.execute("strip", self.program)
        self.mini = (self.folder / "mini").read_bytes()

    def embed(self, section: bytes) -> None:
        (self.folder / "section").write_bytes(section)
        self.execute("objcopy", "--remove-section=.gnu_debugdata", self.program)
        self.execute("objcopy", "--add-section=.gnu_debugdata=section", self.program)

    def test_the_names_outlive_the_file(self) -> None:
        self.embed(lzma.compress(self.mini))
        self.sample(self.program, {self.hidden: 10})
        self.program.unlink()
        self.assertEqual(self.top(), ["hidden"])
        self.assertEqual(self.json("report", "hidden")["functions"][0]["name"], "hidden")

    def test_a_damaged_or_enormous_section_costs_only_the_names(self) -> None:
        for section in (
            lzma.compress(self.mini)[:-20],
            lzma.compress(self.mini[:40]),
            lzma.compress(self.mini + bytes(12 << 20), preset=0),
        ):
            self.embed(section)
            self.assertEqual(self.names(self.program)[self.hidden], f"program+{self.hidden:#x}")


class Ifuncs(SymbolsTest):
    def library(self, folder: str, extra: int = 0) -> tuple[Path, dict[str, int]]:
        path = self.folder / folder / "libsearch.so"
        path.parent.mkdir()
        self.execute("gcc", "-O1", "-shared", "-fPIC", f"-DEXTRA={extra}", "-xc", "-", "-o", path, input=IFUNC_SOURCE)
        return path, self.symbols(path)

    def test_only_what_a_resolver_returns_takes_its_name(self) -> None:
        library, at = self.library("lib")
        self.execute("strip", library)
        self.sample(library, {at["wide"]: 30, at["detect"]: 10})
        self.assertEqual(self.top(), ["search", f"libsearch.so+{at['detect']:#x}"])
        for name in ("search", "find"):
            (function,) = self.json("report", name)["functions"]
            self.assertEqual((function["name"], int(function["address"], 16)), ("search", at["wide"]))

    def test_without_samples_in_a_variant_the_name_means_the_resolver(self) -> None:
        library, at = self.library("lib")
        self.execute("strip", library)
        self.sample(library, {at["detect"]: 10})
        (function,) = self.json("report", "search")["functions"]
        self.assertNotIn(int(function["address"], 16), (at["wide"], at["narrow"]))

    def test_a_variant_is_compared_with_itself_in_a_build_that_has_symbols(self) -> None:
        for side, extra in (("before", 1), ("after", 2)):
            library, at = self.library(side, extra)
            if side == "before":
                self.execute("strip", library)
            self.sample(library, {at["narrow"]: 100 * extra}, "--db", f"{side}.db")
        self.assertEqual(
            [each["function"] for each in self.json("diff", "before.db", "after.db")["functions"]], ["narrow"]
        )

    def test_the_string_functions_that_glibc_chose_for_this_process(self) -> None:
        maps = Path("/proc/self/maps").read_text()
        start, path = re.findall(r"(?m)^(\w+)-\w+ r--p 0+ .* (/.*/libc\.so\.6)$", maps)[0]
        # With another build-id, no debug package names the copy's functions.
        copy = self.folder / "libc.so.6"
        copy.write_bytes(Path(path).read_bytes().replace(bytes.fromhex(self.build_id(Path(path))), bytes(range(1, 21))))
        names = ["memcpy", "strlen", "memset", "memcmp", "strchr", "strrchr", "strcmp", "stpcpy", "memchr", "wcslen"]
        libc = ctypes.CDLL(path)
        chosen = [ctypes.cast(libc[name], ctypes.c_void_p).value or 0 for name in names]
        self.sample(copy, {address - int(start, 16): 100 - i for i, address in enumerate(chosen)})
        self.assertEqual(self.top(), names)
        # Its first few instructions lead into strcasecmp_l.
        inside = (ctypes.cast(libc["strcasecmp_l"], ctypes.c_void_p).value or 0) - int(start, 16)
        self.sample(copy, {inside: 5})
        self.assertEqual(int(self.json("report", "strcasecmp")["functions"][0]["address"], 16), inside)


class Demangling(SymbolsTest):
    def test_clangs_constrained_templates(self) -> None:
        self.execute("clang++-19", "-std=c++20", "-o", "program", HERE / "programs/constrained.cpp")
        self.assertEqual(
            {name for name in self.names("program").values() if "by_" in name},
            {
                "int by_concept<int>(int)",
                "int by_clause<int>(int)",
                "int by_clause<int>(int)::{lambda()#1}::operator()() const",
                "int by_parameter<Box<Box<int> >, 0>(Box<Box<int> > const&)",
            },
        )
        for name in ("by_concept", "by_clause<int>(int)", "by_parameter"):
            self.assertIn(name, self.json("estimate", "program", "--function", name)["functions"][0]["name"])
