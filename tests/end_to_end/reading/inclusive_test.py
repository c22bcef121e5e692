"""Time with callees, from real stacks: in `top`, the call graph, and the exports as their own tools read them."""

import html
import re
import shutil
from pathlib import Path
from typing import Any

from support.exports import GCC, found
from support.programs import HERE, SamplingTest, compiled

FLAME_GRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
DEAR = 0.75
TOLERANCE = 0.08


def line_of(source: str, text: str) -> int:
    lines = (HERE / "programs" / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


class DearCallsTest(SamplingTest):
    """One recording serves every check, since all of them must agree."""

    def rows(self, *words: str, key: str = "function") -> dict[Any, Any]:
        return {row[key]: row for row in reversed(self.json("top", *words))}

    def test_every_reader_blames_the_caller_with_few_but_dear_calls(self) -> None:
        self.record(shutil.copy(compiled("dear_calls.c", *GCC), self.folder / "app"))
        self.top = self.rows("--inclusive")
        self.dear = self.top["dear"]["inclusive_share"]
        checks = (self.check_top, self.check_groups, self.check_call_graph)
        for check in (*checks, self.check_callgrind, self.check_pprof, self.check_folded):
            with self.subTest(check.__name__):
                check()

    def check_top(self) -> None:
        self.assertAlmostEqual(self.dear, DEAR, delta=TOLERANCE)
        self.assertAlmostEqual(self.top["cheap"]["inclusive_share"], 1 - DEAR, delta=TOLERANCE)
        self.assertGreater(self.top["descend"]["inclusive_share"], 0.9)
        self.assertLessEqual(self.top["descend"]["inclusive_share"], self.top["main"]["inclusive_share"] + 1e-9)
        for row in self.json("top"):
            self.assertGreater(row["share"], 0)
            self.assertGreaterEqual(row["inclusive_share"], row["share"])
        text = self.cfgprof("top", "--inclusive").stdout
        self.assertRegex(text, r"(?s)Inclusive +Own .* main\n.* dear\n.* cheap\n")

    def check_groups(self) -> None:
        for by in ("inlined", "line", "binary", "thread", "command"):
            self.assertAlmostEqual(sum(row["share"] for row in self.json("top", "--by", by)), 1, msg=by)
        self.assertEqual(self.rows("--by", "inlined")["is_at"]["inlined_into"], ["contains"])
        lines = self.rows("--by", "line", "--inclusive", "--binary", "app", key="line")
        self.assertAlmostEqual(lines[line_of("dear_calls.c", "repeat(dear")]["inclusive_share"], self.dear, delta=0.05)
        self.assertGreater(self.rows("--by", "thread", key="thread")["app"]["share"], 0.9)
        self.assertRegex(self.cfgprof("top", "--by", "command").stdout, r"Samples +command\n.* app\n")
        self.assertIn("they have command", self.refusal("top", "--by", "pod"))

    def check_call_graph(self) -> None:
        graph = self.json("report", "--callgraph")
        names = [function["function"] for function in graph["functions"]]
        self.assertAlmostEqual(graph["functions"][names.index("dear")]["inclusive_share"], self.dear)
        known = (arc for arc in graph["calls"] if arc["callee"] is not None)
        arcs = {(names[arc["caller"]], names[arc["callee"]]): arc for arc in known}
        self.assertAlmostEqual(arcs["dear", "contains"]["inclusive_share"], self.dear, delta=0.03)
        self.assertAlmostEqual(arcs["main", "descend"]["inclusive_share"], self.top["descend"]["inclusive_share"])
        text = self.cfgprof("report", "--callgraph", "contains").stdout
        self.assertAlmostEqual(float(found(r"^ *([\d.]+)%[^\n]*← dear", text)) / 100, self.dear, delta=0.03)
        self.assertLess(text.index("← dear"), text.index("← cheap"))
        picture = self.cfgprof("report", "--callgraph", "--format", "html").stdout
        self.assertIn(f"{self.dear:.1%} with callees", picture)

    def check_callgrind(self) -> None:
        self.cfgprof("export", "--format", "callgrind", "-o", "profile")
        outcome = self.execute("callgrind_annotate", "--inclusive=yes", "--show=ns", "--threshold=100", "profile")
        self.assertEqual(outcome.stderr, "")
        for name in ("main", "descend", "dear", "cheap"):
            share = float(found(rf"\( *([\d.]+)%\) +\S*dear_calls\.c:{name}\b", outcome.stdout)) / 100
            self.assertAlmostEqual(share, self.top[name]["inclusive_share"], delta=0.002, msg=name)
        instructions = self.execute("callgrind_annotate", "--inclusive=yes", "--show=Ir", "profile").stdout
        self.assertGreater(float(found(r"\( *([\d.]+)%\) +\S*dear_calls\.c:main", instructions)), 90)

    def check_pprof(self) -> None:
        def pprof(*words: str) -> str:
            return self.execute("go", "tool", "pprof", "-symbolize=none", *words, "cpu.pb.gz").stdout

        self.cfgprof("export", "--format", "pprof", "-o", "cpu.pb.gz")
        self.assertAlmostEqual(float(found(r"([\d.]+)% +dear$", pprof("-top"))) / 100, self.dear, delta=0.001)
        stack = r"is_at \(inline\)\s+contains\s+dear\s+repeat \(inline\)(\s+descend){4}\s+main\s"
        self.assertRegex(pprof("-traces"), r"thread: +app\s+\S+\s+" + stack)

    def check_folded(self) -> None:
        for _ in range(2):  # the second time, it must know the file for its own
            self.cfgprof("export", "--format", "folded", "-o", "cpu.folded")
        text = (self.folder / "cpu.folded").read_text()
        self.assertRegex(text, r"\A(\S.* \d+\n)+\Z")
        self.assertRegex(text, r"(?m)^_start;.*;main(;descend){4};repeat;dear;contains;is_at \d+$")
        picture = html.unescape(self.execute("perl", FLAME_GRAPH, "cpu.folded").stdout)
        self.assertAlmostEqual(float(found(r"<title>dear \([^<]*?([\d.]+)%", picture)) / 100, self.dear, delta=0.001)


class WithoutStacksTest(SamplingTest):
    def test_such_samples_keep_their_time_and_their_threads(self) -> None:
        program = compiled("dear_calls.c", *GCC)
        self.cfgprof("record", *self.collect_options, "--no-stacks", "--", program, "200")
        self.assertNotIn("inclusive_share", self.json("top")[0])
        self.assertEqual(self.json("top", "--by", "thread")[0]["thread"], "dear_calls")
        self.assertIn("needs call stacks", self.refusal("top", "--inclusive"))
        self.assertRegex(self.cfgprof("export", "--format", "folded").stdout, r"\A(\[truncated\];.* \d+\n)+\Z")

        self.record(program, "200")
        self.assertIn("lack some or all of their callers", self.cfgprof("top", "--inclusive").stderr)
        self.cfgprof("export", "--format", "pprof", "-o", "cpu.pb.gz")
        table = self.execute("go", "tool", "pprof", "-symbolize=none", "-top", "cpu.pb.gz").stdout
        self.assertAlmostEqual(float(found(r"([\d.]+)% +\[truncated\]$", table)), 50, delta=10)


class InlinedTest(SamplingTest):
    def check_inlined(self, source: str, *compiler: str) -> None:
        self.record(compiled(source, *compiler))
        self.assertIn("main", self.json("top")[0]["function"])
        rows = self.json("top", "--by", "inlined", "--inclusive")
        for name, share in (("checkout", 1), ("scramble", DEAR), ("stir", 1 - DEAR)):
            (row,) = (row for row in rows if re.search(rf"shop::{name}\b", row["function"]))
            self.assertAlmostEqual(row["inclusive_share"], share, delta=0.1, msg=name)
            self.assertIn("main", row["inlined_into"][0])
            self.assertEqual((Path(row["file"]).name, row["line"]), (source, line_of(source, f" {name}(")))
        self.assertRegex(self.cfgprof("top", "--by", "inlined").stdout, r"shop::scramble.*\(inlined into \S*main\)")

    def test_cpp(self) -> None:
        self.check_inlined("all_in_main.cpp", "g++", "-O2", "-g")

    def test_rust(self) -> None:
        self.check_inlined("all_in_main.rs", "rustc", "-O", "-g")

    def test_a_program_without_debug_information_is_told_so(self) -> None:
        self.record(compiled("dear_calls.c"), "100")
        for by in ("inlined", "line"):
            self.assertIn("build it with -g", self.refusal("top", "--by", by, "--binary", "dear_calls"))
