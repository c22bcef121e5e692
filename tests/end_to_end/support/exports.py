"""What the tests of the export formats share: a recorded program whose branches are known."""

import re
import shutil
from pathlib import Path

from support.programs import HERE, SamplingTest, Word

SKEWED = HERE / "programs/skewed.c"
OFTEN = 0.9
USUAL = 0.75
PROBES = ("clang-19", "-O2", "-g", "-fpseudo-probe-for-profiling")
LINES = ("clang-19", "-O2", "-g", "-fdebug-info-for-profiling")
GCC = ("gcc", "-O2", "-g")
BOLT_LAYOUT = ("-reorder-blocks=ext-tsp", "-split-functions", "-split-all-cold")


def found(pattern: str, text: str) -> str:
    match = re.search(pattern, text, re.MULTILINE | re.DOTALL)
    assert match, f"{pattern} is not in:\n{text}"
    return match[1]


def share_in_ir(ir: str) -> float:
    """How often `step` calls `often`, by the weights on its first branch."""
    step = found(r"^define [^\n]*@(?:_ZL\d+)?step[\w.]*\((.*?)^}", ir)
    first_target = found(r"br i1 %\w+, label %(\w+)", step)
    node = found(r"br i1 [^\n]*?!prof (!\d+)", step)
    weights = found(rf'^{node} = !{{!"branch_weights", ([^}}]*)}}', ir)
    first, second = (int(each) % 2**32 for each in re.findall(r"i32 (-?\d+)", weights))
    is_often_first = "@often" in found(rf"^{first_target}:(.*?)\n\n", step)
    return (first if is_often_first else second) / (first + second)


def share_in_tree(tree: str, callee: str = "often", other: str = "seldom") -> float:
    """How often `step` calls one of two functions, by the counts of their blocks."""
    blocks = found(r"^;; Function step (.*?)^}", tree).split("\n\n")
    calls, others = (
        sum(int(found(r"\[count: (\d+)\]", block)) for block in blocks if f" {name} (" in block)
        for name in (callee, other)
    )
    return calls / (calls + others)


class ExportTest(SamplingTest):
    source = "lookahead"

    def record_skewed(self, *compiler: str, millions: int = 200, name: str = "app") -> Path:
        shutil.copy(SKEWED, self.folder / "app.c")
        self.execute(*compiler, "app.c", "-o", name)
        self.record(f"./{name}", str(millions))
        return self.folder / name

    def export(self, form: str, *words: Word, binary: str = "app") -> Path:
        """`messages` has what it said."""
        output = self.folder / f"profile.{form}"
        self.messages = self.cfgprof("export", "--binary", binary, "--format", form, "-o", output, *words).stderr
        return output

    def clang_ir(self, profile: Path, source: str, *compiler: str) -> str:
        return self.execute(*compiler, f"-fprofile-sample-use={profile}", "-S", "-emit-llvm", source, "-o-").stdout

    def gcc_tree(self, profile: Path, source: str, *compiler: str) -> str:
        """Its last tree, with the counts of the blocks."""
        self.execute(*compiler, f"-fauto-profile={profile}", "-c", source, "-fdump-tree-optimized=tree.txt")
        return (self.folder / "tree.txt").read_text()

    def share_of_often_for_clang(self, profile: Path, *compiler: str) -> float:
        """Keeps the IR in `ir`."""
        self.ir = self.clang_ir(profile, "app.c", *compiler)
        return share_in_ir(self.ir)

    def share_of_often_for_gcc(self, profile: Path) -> float:
        """Keeps the tree in `ir`."""
        self.ir = self.gcc_tree(profile, "app.c", *GCC)
        return share_in_tree(self.ir)

    def bolt(self, profile: Path, *options: str, binary: str = "app") -> str:
        """Writes `bolted`, and gives what BOLT said."""
        outcome = self.execute("llvm-bolt-19", binary, "-o", "bolted", "-data", profile, *options)
        self.assertNotIn("stale", outcome.stdout + outcome.stderr)
        return outcome.stdout

    def calls_in(self, binary: str, symbol: str) -> list[str]:
        listing = self.execute("objdump", f"--disassemble={symbol}", binary).stdout
        return re.findall(r"call +\w+ <(\w+)>", listing)
