"""The profiles for Go and Rust, checked by feeding them to those compilers."""

import os
import re
import shutil
from pathlib import Path

from support.exports import OFTEN, SKEWED, USUAL, ExportTest, found
from support.new_compilers import new_compiler
from support.programs import HERE

SHAPES = HERE / "programs/shapes.go"
RUST = ("-O", "-Cdebuginfo=1", "-Csymbol-mangling-version=v0", "-Zdebug-info-for-profiling")


class GoTest(ExportTest):
    def build_and_record(self, *options: str) -> None:
        shutil.copy(SHAPES, self.folder)
        self.go = new_compiler(self, "go")
        self.execute(self.go, "build", *options, "-o", "app", "shapes.go")
        self.record("./app")

    def assert_optimises(self, profile: Path) -> None:
        self.assertNotIn("warning", self.messages)
        # `go build` would compile the whole runtime again.
        compiler = (self.go, "tool", "compile", "-p", "main", "-m", f"-pgoprofile={profile}")
        said = self.execute(*compiler, "shapes.go").stdout
        direct = set(re.findall(r"PGO devirtualizing interface call \S+ to (\S+)", said))
        self.assertEqual(direct, {"(*Square).Area", "Box.Weight"})
        source = SHAPES.read_text().splitlines()
        lines = re.findall(r"shapes\.go:(\d+):\d+: inlining call to scramble\[go\.shape\.int\]", said)
        calls = {source[int(line) - 1].strip() for line in lines}
        self.assertIn("sum += scramble(i) // hot", calls)
        self.assertNotIn("sum = scramble(sum) // cold", calls)

    def test_hot_calls_are_made_direct_and_inlined(self) -> None:
        self.build_and_record()
        self.assert_optimises(self.export("pprof"))
        self.assert_optimises(self.export("go"))

    def test_a_stripped_program_needs_no_file_but_the_database(self) -> None:
        self.build_and_record("-ldflags=-s -w")
        (self.folder / "app").unlink()
        self.assert_optimises(self.export("pprof"))
        profile = self.export("go")
        self.assert_optimises(profile)

        # Each round of the loop makes these calls once, whether or not they were inlined.
        rows = self.execute("go", "tool", "pprof", "-symbolize=none", "-top", "-nodefraction=0", profile).stdout
        calls = {name: int(count) for count, name in re.findall(r"(?m)^ *(\d+)times .*% +(main\.\S+)$", rows)}
        for name in ("weigh", "Box.Weight", "scramble[go.shape.int]"):
            self.assertAlmostEqual(calls[f"main.{name}"] / calls["main.(*Square).Area"], 1, delta=0.1, msg=name)

        # What is at the source's path now need not be what was compiled.
        words = ("report", "main.total", "--lines")
        self.assertNotIn("shape.Area()", self.cfgprof(*words).stdout)
        self.assertIn("shape.Area()", self.cfgprof(*words, "--source-dir", ".").stdout)


class TimerGoTest(ExportTest):
    source = "timer"

    def test_go_gets_the_stacks_of_its_one_program(self) -> None:
        self.execute("gcc", "-O2", SKEWED, "-o", "other")
        self.record("./other", "20")
        self.assertIn("no sample fell in a program that Go built", self.refusal("export", "--format", "go", "-o", "x"))

        self.execute(new_compiler(self, "go"), "build", "-o", "app", SHAPES)
        self.record("./app")
        self.assertEqual(self.export("go").read_bytes(), self.export("pprof").read_bytes())

        self.execute(new_compiler(self, "go"), "build", "-ldflags=-s", "-o", "second", SHAPES)
        self.record("./second")
        self.assertIn("several Go programs (app, second)", self.refusal("export", "--format", "go", "-o", "x"))


class RustTest(ExportTest):
    def rustc(self, *words: str) -> None:
        self.execute("rustc", *RUST, HERE / "programs/skewed.rs", *words, env=os.environ | {"RUSTC_BOOTSTRAP": "1"})

    def test_it_weighs_the_branch_and_calls_the_usual_target_directly(self) -> None:
        self.rustc("-o", "app")
        self.record("./app")
        profile = self.export("llvm")
        self.assertNotIn("warning", self.messages)
        is_stable = "profile-sample-use" in self.execute("rustc", "-Chelp").stdout
        self.rustc(f"-{'C' if is_stable else 'Z'}profile-sample-use={profile}", "--emit=llvm-ir=app.ll")

        ir = (self.folder / "app.ll").read_text()
        step = found(r"^define [^\n]*@\w+4step\((.*?)^}", ir)
        first_target = found(r"br i1 %[\w.]+, label %([\w.]+)", step)
        node = found(r"br i1 [^\n]*?!prof (!\d+)", step)
        weights = found(rf'^{node} = !{{!"branch_weights", ([^}}]*)}}', ir)
        first, second = (int(each) % 2**32 for each in re.findall(r"i32 (-?\d+)", weights))
        is_often_first = "often" in found(rf"^{first_target}:(.*?)\n\n", step)
        self.assertAlmostEqual((first if is_often_first else second) / (first + second), OFTEN, delta=0.04)
        self.assertRegex(step, r"icmp eq [^\n]*@\w+5Usual\w+6handle")

    def test_legacy_symbols_keep_their_dots(self) -> None:
        self.rustc("-Zunstable-options", "-Csymbol-mangling-version=legacy", "-o", "app")
        self.record("./app")
        text = self.export("llvm").read_text()
        usual, other = (
            int(found(rf"^ +[\d.]+: \d+[^\n]* _ZN\S+skewed\.\.{name}\S+6handle17h\w+E:(\d+)", text))
            for name in ("Usual", "Other")
        )
        self.assertAlmostEqual(usual / (usual + other), USUAL, delta=0.05)
