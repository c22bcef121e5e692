"""Graphs of what BOLT, mold, retpolines and new instruction sets leave in a binary."""

import re
from pathlib import Path
from typing import Any

from support import walk_recording
from support.perf_data import Event, Recording
from support.new_compilers import new_compiler
from support.programs import HERE, ProgramTest, compiled
from support.walk_recording import BASE, PID

PART_SUFFIXES = re.compile(r"(\.cold|\.warm)+(\.\d+)?$")


class OddCodeTest(ProgramTest):
    def functions(self, program: Path) -> dict[str, Any]:
        profile = self.json("estimate", program)
        self.assertEqual(profile["skipped"], [])
        return {function["name"]: function for function in profile["functions"]}


class Bolt(OddCodeTest):
    """glibc's functions have GCC's cold parts, aliases, namesakes, jump tables and parts without a frame."""

    def owners(self, program: Path) -> dict[int, int]:
        """For the start of each block, the entry of its function."""
        functions = self.json("estimate", program)["functions"]
        return {int(block["start"], 16): int(each["address"], 16) for each in functions for block in each["blocks"]}

    def test_each_part_is_in_its_function_with_or_without_symbols(self) -> None:
        program = compiled("uses_libc.c", "gcc", "-O2", "-static-pie", "-Wl,--emit-relocs")
        walk_recording.write(program, self.folder / "perf.data", 1_000_000, distinct_stacks=1000)
        self.cfgprof("import", "perf.data")
        self.cfgprof("export", "--format", "bolt", "-o", "profile.fdata")
        recipe = "-reorder-blocks=ext-tsp -reorder-functions=cdsort -split-functions -split-all-cold"
        # BOLT cannot move a computed goto in a PIE, and it can split _dl_mcount between a `lock` and its instruction.
        recipe += " -skip-funcs=.*printf.*,.*scanf.*,_dl_mcount"
        for strategy, suffix in (("profile2", ".cold.0"), ("cdsplit", ".warm")):
            with self.subTest(strategy):
                options = (*recipe.split(), f"-split-strategy={strategy}")
                self.execute("llvm-bolt-19", program, "-o", strategy, "-data", "profile.fdata", *options)
                self.check_parts(self.folder / strategy, suffix)

    def check_parts(self, program: Path, suffix: str) -> None:
        symbols = [
            (name, int(at, 16)) for at, name in re.findall(r"(\w+) [TtWwi] (\S+)", self.execute("nm", program).stdout)
        ]
        parts = [(name, at) for name, at in symbols if PART_SUFFIXES.search(name)]
        self.assertGreater(sum(name.endswith(suffix) for name, _ in parts), 3)
        owners = self.owners(program)
        strays = [name for name, at in parts if (PART_SUFFIXES.sub("", name), owners[at]) not in symbols]
        self.assertEqual(strays, [])

        self.execute("llvm-strip-19", "-o", "stripped", program)
        nameless = self.owners(self.folder / "stripped")
        self.assertEqual([name for name, at in parts if at not in nameless], [])
        differing = {at for at in owners if at in nameless and nameless[at] != owners[at]}
        # Only symbols tell apart assembly whose entries jump into each other, and code that has no unwind entry.
        unclear = re.compile(r"mem(cpy|move|pcpy|set)_|\.org\.|tm_clones|dtors_aux")
        self.assertEqual([name for name, at in symbols if at in differing and not unclear.search(name)], [])


class Stubs(OddCodeTest):
    def test_each_linker_s_stubs_have_their_names(self) -> None:
        for linker in (
            "bfd",
            "bfd -Wl,-z,ibtplt",
            "gold",
            "mold",
            "lld",
            "lld -Wl,-z,retpolineplt",
            "lld -Wl,-z,retpolineplt,-z,now",
        ):
            with self.subTest(linker):
                program = compiled("thunks.c", "gcc", "-O2", *f"-fuse-ld={linker}".split())
                self.assertLessEqual({"puts@plt", "abort@plt"}, set(self.functions(program)))
                listing = self.cfgprof("estimate", program, "--function", "caller").stdout
                self.assertRegex(listing, r"(?s)call \w+ <puts@plt>.* ret\n")

    def test_stubs_of_eight_bytes_may_be_padded_with_traps(self) -> None:
        functions = self.functions(compiled("short_stubs.s", "gcc", "-shared", "-nostdlib", "-fuse-ld=lld"))
        self.assertEqual(list(functions), ["getpid@plt", "getuid@plt", "getgid@plt"])


class Retpolines(OddCodeTest):
    def test_a_call_through_a_thunk_returns(self) -> None:
        for compiler in (
            "gcc -mindirect-branch=thunk -mfunction-return=thunk",
            "gcc -mindirect-branch=thunk -mfunction-return=thunk -fno-asynchronous-unwind-tables",
            "gcc -mindirect-branch=thunk-inline -mfunction-return=thunk-inline",
            "clang-19 -mretpoline",
        ):
            with self.subTest(compiler):
                program = compiled("thunks.c", *compiler.split(), "-O2", "-fcf-protection=none")
                functions = self.functions(program)
                listing = self.execute("objdump", "--disassemble=caller", "--no-show-raw-insn", program).stdout
                after_leaf = int(re.findall(r"<leaf>\n *(\w+):", listing)[0], 16)
                blocks = functions["caller"]["blocks"]
                (last,) = (each for each in blocks if int(each["start"], 16) <= after_leaf < int(each["end"], 16))
                self.assertEqual(last["count"], blocks[0]["count"])


class NewerInstructions(ProgramTest):
    def test_tables_among_openssls_code_are_not_taken_for_them(self) -> None:
        skipped = self.cfgprof("estimate", "/usr/lib/x86_64-linux-gnu/libcrypto.so.3", "--format", "json").stdout
        self.assertIn("probably data", skipped)
        self.assertNotRegex(skipped, "uses (APX|AVX10|recent AVX)")

    def test_a_function_that_has_them_says_so(self) -> None:
        gcc = new_compiler(self, "gcc16")
        library = self.folder / "new.so"
        flags = ("-O2", "-mapxf", "-mavx10.2", "-shared", "-fPIC", "-Wl,--build-id")
        self.execute(gcc, *flags, "-o", library, HERE / "programs/newer_instructions.c")
        profile = self.json("estimate", library)
        named = {each["name"]: re.findall(r"it uses (\w+) instructions", each["reason"]) for each in profile["skipped"]}
        self.assertEqual(named, {"apx": ["APX"], "avx10": ["AVX10"], "apx_in_case": ["APX"]})
        self.assertIn("plain", (each["name"] for each in profile["functions"]))

        event, address = Event(), int(re.findall(r"(\w+) T apx\n", self.execute("nm", library).stdout)[0], 16)
        records = [event.map(1, PID, BASE, library.stat().st_size, str(library))]
        records += [event.sample(time, PID, BASE + address) for time in range(2, 12)]
        recording = Recording([event], {str(library): profile["binary"]["build_id"]})
        (self.folder / "perf.data").write_bytes(recording.as_file(records))
        self.cfgprof("import", "perf.data")
        top = self.cfgprof("top")
        self.assertRegex(top.stdout, r"100.* apx\n")
        self.assertIn("apx has no findings: it uses APX instructions", top.stderr)
        self.assertRegex(self.refusal("report"), r"apx: it uses APX instructions")
