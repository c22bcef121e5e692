"""The profiles for Clang, GCC and BOLT, checked by feeding them to those programs."""

import os
import random
import re
import shutil
import subprocess

from storing.database_test import query
from support import walk_recording
from support.exports import BOLT_LAYOUT, GCC, LINES, OFTEN, PROBES, SKEWED, USUAL, ExportTest, found
from support.programs import SLOWNESS, HERE, product

RELOCATIONS = "-Wl,--emit-relocs"
CLANGS = {"lined": LINES, "probed": PROBES}


class EverySourceTest(ExportTest):
    def assert_is_often(self, share: float) -> None:
        self.assertAlmostEqual(share, OFTEN, delta=0.04)

    def test_clang_weighs_the_branch_by_its_probes(self) -> None:
        self.record_skewed(*PROBES)
        profile = self.export("llvm")
        self.assertIn("!CFGChecksum", profile.read_text())
        self.assert_is_often(self.share_of_often_for_clang(profile, *PROBES))

    def test_clang_weighs_the_branch_by_its_lines(self) -> None:
        self.record_skewed(*LINES)
        self.assert_is_often(self.share_of_often_for_clang(self.export("llvm"), *LINES))

    def test_gcc_counts_the_blocks(self) -> None:
        self.record_skewed(*GCC)
        self.assert_is_often(self.share_of_often_for_gcc(self.export("gcov")))

    def test_bolt_counts_the_edges(self) -> None:
        self.record_skewed("clang-19", "-O2", RELOCATIONS)
        blocks = self.bolt(self.export("bolt"), "-print-cfg", "-print-only=step").split("\n\n")
        often, seldom = (
            next(int(found(r"Exec Count : (\d+)", block)) for block in blocks if f"callq\t{name}" in block)
            for name in ("often", "seldom")
        )
        self.assert_is_often(often / (often + seldom))


class TimerTest(EverySourceTest):
    source = "timer"

    def assert_is_often(self, share: float) -> None:
        """Compilers guess a half or less."""
        self.assertGreater(share, 0.55)


class TracedTest(ExportTest):
    # Unseen code is cleared only if most of the time was traced. A sanitized collector loses many traces until its
    # governor has slowed the ticks.
    MOSTLY_TRACED = 200 * SLOWNESS**2

    def test_clang_gets_inline_chains_head_counts_and_call_targets(self) -> None:
        for name, compiler in CLANGS.items():
            with self.subTest(name):
                self.record_skewed(*compiler, name=name)
                profile = self.export("llvm", binary=name)
                self.assertNotIn("warning", self.messages)
                shown = self.execute("llvm-profdata-19", "show", "--sample", "--function=step", profile).stdout
                self.assertRegex(shown, r"inlined callee: \w*choose")
                usual, other = (int(found(rf"{kind}_handler:(\d+)", shown)) for kind in ("usual", "other"))
                self.assertAlmostEqual(usual / (usual + other), USUAL, delta=0.05)
                head = int(found(r"^Function: step: (?:CFG checksum \d+\n)?\d+, (\d+)", shown))
                self.assertAlmostEqual(head / (usual + other), 1, delta=0.01)
                self.share_of_often_for_clang(profile, *compiler)
                self.assertRegex(self.ir, r"icmp eq ptr %\w+, @usual_handler")

    def test_gcc_calls_the_usual_target_directly(self) -> None:
        self.record_skewed(*GCC, millions=self.MOSTLY_TRACED)
        self.share_of_often_for_gcc(self.export("gcov"))
        self.assertRegex(self.ir, r"== usual_handler")
        # A count of 0 can crash it.
        self.assertRegex(self.ir, r"\[count: 1\]:\n(.+\n)*  never \(")

    def test_a_profile_of_the_optimised_build_says_the_same(self) -> None:
        for first, compiler in CLANGS.items():
            with self.subTest(first):
                second = f"{first}-again"
                self.record_skewed(*compiler, name=first)
                self.record_skewed(*compiler, f"-fprofile-sample-use={self.export('llvm', binary=first)}", name=second)
                share = self.share_of_often_for_clang(self.export("llvm", binary=second), *compiler)
                self.assertAlmostEqual(share, OFTEN, delta=0.04)
                self.assertRegex(self.ir, r"icmp eq ptr %\w+, @usual_handler")

    def test_bolt_puts_the_likely_block_first_and_the_unused_one_aside(self) -> None:
        self.record_skewed("clang-19", "-O2", RELOCATIONS, millions=self.MOSTLY_TRACED)
        self.bolt(self.export("bolt"), *BOLT_LAYOUT)
        self.assertIn("never", self.calls_in("app", "step"))
        self.assertEqual(self.calls_in("bolted", "step"), ["often", "seldom"])
        self.assertEqual(self.calls_in("bolted", "step.cold.0"), ["never"])
        self.assertEqual(self.execute("./bolted", "1").stdout, self.execute("./app", "1").stdout)

        self.record("./bolted", "50")
        refusal = self.refusal("export", "--binary", "bolted", "--format", "bolt")
        self.assertIn("BOLT has already rewritten", refusal)
        listed = dict(re.findall(r"(?m)^  (\w+) .*/(\w+)$", self.refusal("export", "--format", "bolt")))
        (original,) = (build_id for build_id, name in listed.items() if name == "app")
        self.cfgprof("export", "--binary", original, "--format", "bolt")

    def record_twins(self) -> None:
        for name, *flags in (("first",), ("second", "-DMAIN")):
            shutil.copy(HERE / "programs/twins.c", self.folder / f"{name}.c")
            self.execute(*GCC, f"-DENTRY={name}", *flags, "-c", f"{name}.c")
        self.execute("gcc", RELOCATIONS, "first.o", "second.o", "-o", "app")
        self.record("./app")

    def test_static_functions_of_one_name_and_their_cold_parts_stay_apart(self) -> None:
        self.record_twins()
        printed = self.bolt(self.export("bolt"), "-print-cfg", "-print-only=work.*")
        runs = {
            found(r"All names .*?(work[.\w]*/\w+\.c)", function): int(found(r"Exec Count  : (\d+)", function))
            for function in printed.split("Binary Function ")[1:]
        }
        self.assertAlmostEqual(runs["work/second.c"] / runs["work/first.c"], 9, delta=4)
        self.assertAlmostEqual(runs["work/second.c"] / runs["work.cold/second.c"], 64, delta=20)

        text = self.export("llvm").read_text()
        self.assertIn("static functions that share a name (complain, work)", self.messages)
        calls = int(found(r"second:.*? work:(\d+)", text))
        self.assertGreater(int(found(r"^work:\d+:(\d+)", text)) / calls, 0.5, "the colder one has a ninth")

        annotated = self.execute("callgrind_annotate", "--auto=no", self.export("callgrind")).stdout
        self.assertRegex(annotated, r"(?s)second\.c:work\b.*first\.c:work\b")

    def test_a_stripped_binary_exports_the_same_with_its_debug_file(self) -> None:
        (self.folder / "symbols").mkdir()
        for name, compiler in (CLANGS | {"gcc": GCC}).items():
            self.execute(*compiler, SKEWED, "-o", "whole")
            self.execute("strip", "whole", "-o", name)
            self.record(f"./{name}", "100")
            os.rename(self.folder / name, self.folder / "gone")
            for form in ("gcov", "bolt") if compiler == GCC else ("llvm",):
                with self.subTest(f"{form} {name}"):
                    self.assertIn("--debug-dir", self.refusal("export", "--binary", name, "--format", form))
                    self.execute("objcopy", "--only-keep-debug", "whole", f"symbols/{name}.debug")
                    with_debug_file = self.export(form, "--debug-dir", "symbols", binary=name).read_bytes()
                    self.assertIn(b"other_handler", with_debug_file)
                    self.assertIn("step", [row["function"] for row in self.json("top", "--debug-dir", "symbols")])
                    self.assertEqual(with_debug_file, self.export(form, binary="./whole").read_bytes())

    def test_of_two_versions_a_compiler_gets_one_and_bolt_neither(self) -> None:
        for folder in ("old", "new"):
            (self.folder / folder).mkdir()

        def share_of_calls_to_seldom(binary: str) -> float:
            text = self.export("llvm", binary=binary).read_text()
            often, seldom = (int(found(rf" {name}:(\d+)", text)) for name in ("often", "seldom"))
            return seldom / (often + seldom)

        self.record_skewed(*LINES, name="old/app")
        self.record_skewed(*LINES, "-DMARK=1", name="new/app")
        self.assertLess(share_of_calls_to_seldom("old/app"), 0.15)
        self.assertGreater(share_of_calls_to_seldom("new/app"), 0.85)
        self.assertGreater(share_of_calls_to_seldom("app"), 0.85)
        self.assertRegex(self.messages, r"left out another build of \S+/old/app")
        refusal = self.refusal("export", "--binary", "app", "--format", "bolt")
        self.assertIn("addresses of one build, but the selection holds 2 builds", refusal)

    def test_programs_are_summed_and_those_left_out_lower_the_measured_share(self) -> None:
        def export_all(*words: str, status: int = 0) -> str:
            return self.cfgprof("export", "--format", "llvm", "-o", "all.prof", *words, status=status).stderr

        self.record_skewed(*LINES, name="one")
        self.record_skewed(*LINES, "-Dstep=pace", name="two")
        export_all("--min-measured", "80")
        self.assertRegex((self.folder / "all.prof").read_text(), r"(?ms)^pace:.*^step:")
        self.record_skewed(*PROBES, millions=50, name="probed")
        self.assertIn("compiled with -fpseudo-probe-for-profiling, unlike a hotter build", export_all())
        self.record_skewed("clang-19", "-O2", millions=400, name="bare")
        self.assertIn("--min-measured asks for 80", export_all("--min-measured", "80", status=1))

    def test_missing_debug_information_names_the_flag(self) -> None:
        self.record_skewed("clang-19", "-O2", millions=50, name="bare")
        self.assertIn("build it with -g", self.refusal("export", "--binary", "bare", "--format", "llvm"))
        self.record_skewed("clang-19", "-O2", "-gline-tables-only", millions=50, name="thin")
        self.assertIn("-fdebug-info-for-profiling", self.refusal("export", "--binary", "thin", "--format", "llvm"))
        self.record_skewed("clang-19", "-O2", "-g", millions=50)
        self.export("llvm")
        self.assertRegex(self.messages, "warning: .*-fdebug-info-for-profiling")
        self.record_skewed("clang-19", "-O2", "-fpseudo-probe-for-profiling", millions=50, name="probed")
        self.export("llvm", binary="probed")
        self.assertIn("compile with -g too", self.messages)

    def test_a_rebuilt_binary_is_named_as_the_cause(self) -> None:
        for name, compiler in CLANGS.items():
            self.record_skewed(*compiler, millions=50, name=name)
            self.execute(*compiler, "-DMARK=1", "app.c", "-o", name)
            query(self.database, "DELETE FROM debug_sections")  # as in the daemon's database
            for selection in ((), ("--binary", f"./{name}")):
                refusal = self.cfgprof("export", "--format", "llvm", *selection, status=1).stderr
                self.assertIn("has been rebuilt since it was recorded", refusal)

    def test_a_build_with_probes_has_its_lines(self) -> None:
        for flags in ((), ("-gdwarf-4",), ("-gz",), ("-gdwarf64",)):
            self.execute(*PROBES, *flags, SKEWED, "-o", "app")
            self.assertIn("choose(x);", self.cfgprof("estimate", "app", "--function", "step", "--lines").stdout)

    def test_gcc_identifies_static_functions_of_cpp_by_their_symbols(self) -> None:
        body = "static __attribute__((noipa)) int work(int x) { return x % 7 ? x / 3 : 1; }"
        main = "int main() { volatile int v; for (int i = 0; i < 1e8; ++i) v = work(i) + inner::work(i); }"
        alias = 'extern "C" int a() __attribute__((alias("_ZN5inner4idleEv")));'
        (self.folder / "app.cpp").write_text(
            f"{body}\nnamespace inner {{ {body} int idle() {{ return 1; }} }}\n{main}\n{alias}"
        )
        self.execute("g++", "-O2", "-g", "app.cpp", "-o", "app")
        self.record("./app")
        names = self.export("gcov").read_bytes()
        self.assertIn(b"_ZL4worki\0", names)
        self.assertIn(b"_ZN5innerL4workEi\0", names)
        self.assertEqual(self.cfgprof("report", "inner::idle").stdout, self.cfgprof("report", "a").stdout)

    def test_damaged_probes_give_a_profile_or_a_message(self) -> None:
        whole = self.record_skewed(*PROBES, millions=30).read_bytes()
        sections = self.execute("readelf", "--sections", "--wide", "app").stdout
        start, size = (int(each, 16) for each in found(r"\.pseudo_probe +\w+ +\w+ (\w+ \w+)", sections).split())
        chance, messages = random.Random(1), ""
        for _ in range(30):
            damaged = bytearray(whole)
            damaged[start + chance.randrange(size)] = chance.randrange(256)
            (self.folder / "app").write_bytes(damaged)
            words = (product("cfgprof"), "export", "--binary", "app", "--format", "llvm", "-o", "app.prof")
            outcome = subprocess.run(words, cwd=self.folder, capture_output=True, text=True)
            self.assertIn(outcome.returncode, (0, 1), outcome.stderr)
            messages += outcome.stderr
        self.assertIn("are damaged: ", messages)


class ThinProfileTest(ExportTest):
    source = "timer"

    def test_it_warns_or_fails_and_leaves_the_old_file(self) -> None:
        shutil.copy(SKEWED, self.folder / "app.c")
        self.execute(*GCC, "app.c", "-o", "app")
        samples = 0
        while samples < 3:  # of its own, and not the kernel's
            self.record("./app", "1")
            samples = sum(each["samples"] for each in self.json("list", "builds") if each["path"].endswith("/app"))
        for form in ("llvm", "gcov", "bolt", "pprof", "callgrind"):
            with self.subTest(form):
                output = self.export(form)
                self.assertRegex(self.messages, r"\d+ samples?; \S+% of the hot code is measured\n.*too little")
                output.write_text("older")
                words = ("--binary", "app", "--format", form, "-o", output, "--min-measured", "99,5 %", "--force")
                refusal = self.cfgprof("export", *words, status=1).stderr
                self.assertIn("--min-measured asks for 99.5%; ", refusal)
                self.assertEqual(output.read_text(), "older")
        self.assertIn("applies to", self.refusal("export", "--format", "json", "--min-measured", "5", status=2))


class BranchRecordTest(ExportTest):
    source = "timer"

    def test_bolt_takes_every_record_of_a_large_program(self) -> None:
        """The records are made up, from a walk through libstdc++: padding, switches, handlers and cold parts."""
        (self.folder / "app.cpp").write_text("#include <iostream>\nint main() { std::cout << 1.5; }")
        self.execute("g++", "-O2", "-static-libstdc++", RELOCATIONS, "app.cpp", "-o", "app")
        walk_recording.write(self.folder / "app", self.folder / "perf.data", 2_000_000)
        self.cfgprof("import", "perf.data")
        profile = self.export("bolt", "--min-measured", "1")
        said = self.bolt(profile, *BOLT_LAYOUT)
        self.assertGreater(int(found(r"(\d+) out of \d+ functions", said)), 100)


class RecipeTest(ExportTest):
    def follow(self, heading: str) -> str:
        manual = (HERE.parents[1] / "docs/reference/formats/exports.md").read_text()
        shutil.copy(SKEWED, self.folder / "app.c")
        environment = os.environ | {"PATH": f"{product('cfgprof').parent}:{os.environ['PATH']}"}
        return self.execute("sh", "-ec", found(rf"^### {heading}\n.*?```sh\n(.*?)```", manual), env=environment).stdout

    def assert_calls_directly(self, heading: str) -> None:
        self.follow(heading)
        for binary, is_expected in (("app", False), ("app-optimised", True)):
            listing = self.execute("objdump", "--disassemble=step", binary).stdout
            self.assertEqual(bool(re.search("<(usual_handler|alias)>", listing)), is_expected, listing)

    def test_clang(self) -> None:
        self.assert_calls_directly("Clang")

    def test_clang_by_lines(self) -> None:
        self.assert_calls_directly("Clang, by lines")

    def test_gcc(self) -> None:
        self.assert_calls_directly("GCC")

    def test_bolt(self) -> None:
        self.follow("BOLT")
        self.assertEqual(self.calls_in("app-optimised", "step.cold.0"), ["never"])

    def test_viewers(self) -> None:
        self.assertRegex(self.follow("Viewers"), r"(?s)flat%.* step\n.*PROGRAM TOTALS.*app\.c:step")
