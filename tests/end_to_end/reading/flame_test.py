"""`report --flame` and `diff --flame`, as text and as SVG, on recordings of known stacks."""

import random
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple
from xml.etree import ElementTree

from support.programs import ProgramTest, compiled
from support.service_recording import Service
from support.stack_recording import STACKS, import_stacks, layers, with_noise

SVG = "{http://www.w3.org/2000/svg}"
TREE = """\
Total   Self  Function, above its callees
 100%         all
95.0%         ├ _start in layers
95.0%         │ main
80.0%         │ ├ serve
  40%  15.0%  │ │ ├ parse
25.0%  20.0%  │ │ │ checksum (inlined)
 5.0%   5.0%  │ │ │ copy
  40%         │ │ └ route
  30%         │ │   ├ query
  30%    30%  │ │   │ copy
10.0%         │ │   └ route
10.0%  10.0%  │ │     copy
14.8%         │ └ render
12.0%         │   ├ sys_write in [kernel]
12.0%  12.0%  │   │ tcp_send
 2.9%   2.9%  │   └ [anonymous code] in [anonymous]
 5.0%         └ [truncated]
 5.0%   5.0%    query in layers
Not listed: 1 frame under 0.5% of this tree.
"""


class Frame(NamedTuple):
    name: str
    tooltip: str
    left: float
    top: float
    width: float
    colour: str


def frames_in(svg: str) -> list[Frame]:
    frames = []
    for group in ElementTree.fromstring(svg).iter(f"{SVG}g"):
        tooltip, box = group[0].text or "", group[1].attrib
        left, top, width = (float(box[each]) for each in ("x", "y", "width"))
        frames.append(Frame(tooltip.split("\n")[0], tooltip, left, top, width, box["fill"]))
    return frames


def widths_by_path(frames: list[Frame]) -> dict[tuple[str, ...], float]:
    """Reads the picture as a user would: the first frame is the root, and each lies within its parent."""
    rows = sorted({frame.top for frame in frames}, key=lambda top: abs(top - frames[0].top))
    widths = {}
    for frame in frames:
        middle = frame.left + frame.width / 2
        path = [each for each in frames if each.left <= middle <= each.left + each.width]
        path = sorted(path, key=lambda each: rows.index(each.top))[: rows.index(frame.top) + 1]
        widths[tuple(each.name for each in path)] = (frame.width + 1) / (frames[0].width + 1)
    return widths


def trees_in(text: str) -> list[list[str]]:
    """The lines of each table, with the gaps between its columns shortened."""
    tables = [table.splitlines()[1:] for table in text.split("\n\n")[1:]]
    return [[re.sub(r"(?<=[%s]) +", " ", line.strip()) for line in table] for table in tables]


class Report(ProgramTest):
    def test_the_tree_of_all_stacks(self) -> None:
        import_stacks(self)
        text = self.cfgprof("report", "--flame").stdout
        self.assertRegex(text, r"\AFlame graph\n2,000 samples, 2.00 s, recorded from ")
        self.assertEqual(text.split("\n\n")[1], TREE)

    def test_callers_and_callees_of_any_kind_of_frame(self) -> None:
        import_stacks(self)

        def trees(name: str) -> list[list[str]]:
            return trees_in(self.cfgprof("report", "--flame", name).stdout)

        callers, callees = trees("route")  # it has no time of its own, and is recursive
        self.assertEqual(callers, ["40% route in layers", "40% serve", "40% main", "40% _start"])
        self.assertEqual(
            callees, ["40% route in layers", "30% ├ query", "30% 30% │ copy", "10.0% └ route", "10.0% 10.0% copy"]
        )
        self.assertEqual(trees("checksum")[0][:2], ["25.0% checksum (inlined) in layers", "25.0% parse"])
        self.assertEqual(trees("sys_write")[0][:2], ["12.0% sys_write in [kernel]", "12.0% render in layers"])
        self.assertEqual(trees("[truncated]")[1], ["5.0% [truncated]", "5.0% 5.0% query in layers"])
        address = next(
            each["address"] for each in self.json("estimate", layers())["functions"] if each["name"] == "route"
        )
        for typed in ("ROUTE", address, f"layers+{address}"):
            self.assertEqual(trees(typed), [callers, callees])
        self.assertRegex(self.refusal("report", "--flame", "rendre"), r"did you mean.*\n +\S+%  render\n")
        self.assertIn("no sampled stack has", self.refusal("report", "--flame", "nothing_like_it"))

    def test_widths_are_the_shares_of_random_stacks(self) -> None:
        chance = random.Random(1)
        paths = [("_start", *chance.choices(["serve", "route", "copy"], k=chance.randint(1, 6))) for _ in range(60)]
        import_stacks(self, Counter(" ".join(path) for path in paths))

        def check(frames: list[Frame], stacks: list[tuple[str, ...]]) -> None:
            expected = Counter(stack[:depth] for stack in stacks for depth in range(1, len(stack) + 1))
            drawn = widths_by_path(frames)
            self.assertCountEqual(drawn, expected)
            for path, count in expected.items():
                self.assertAlmostEqual(drawn[path], count / len(stacks), delta=0.001)

        check(frames_in(self.cfgprof("report", "--flame", "--format", "svg").stdout), [("all", *p) for p in paths])
        frames = frames_in(self.cfgprof("report", "--flame", "copy", "--format", "svg").stdout)
        root = max((each for each in frames if each.name == "copy"), key=lambda each: each.width)
        through = [(path, path.index("copy")) for path in paths if "copy" in path]
        check([root, *(each for each in frames if each.top > root.top)], [path[at:] for path, at in through])
        check([root, *(each for each in frames if each.top < root.top)], [path[at::-1] for path, at in through])

    def test_the_svg_tells_kinds_apart_and_claims_no_more_than_its_samples(self) -> None:
        import_stacks(self)
        for _ in range(2):  # the second run replaces the first one's files, and neither finds Graphviz
            for name in ("flame.svg", "flame.txt"):
                self.cfgprof("report", "--flame", "-o", name, env={"PATH": ""})
        frames = frames_in((self.folder / "flame.svg").read_text())
        kinds = ("parse", "checksum", "tcp_send", "[anonymous code]", "[truncated]")
        self.assertEqual(len({each.colour for each in frames if each.name in kinds}), len(kinds))
        tooltips = [each.tooltip for each in frames]
        self.assertIn("parse\nlayers\nTotal: 40%, 800 ms\nSelf: 15.0%, 300 ms", tooltips)
        self.assertTrue(
            any(re.fullmatch(r"query\nlayers\nTotal: ~0\.[12]%, ~3 ms\nSelf: .*", each) for each in tooltips)
        )

    def test_a_run_of_recursive_calls_is_one_line(self) -> None:
        deep = "_start main" + " route" * 50
        import_stacks(self, {"_start main route": 500, deep: 500, f"{deep} copy": 1000})
        (tree,) = trees_in(self.cfgprof("report", "--flame").stdout)
        self.assertEqual(tree[2:], ["100% main", "100% 50% route ×50", "50% 50% copy"])

    def test_notes_say_how_to_get_what_is_missing(self) -> None:
        import_stacks(self, STACKS, "--db", "whole.db")
        self.assertEqual(self.cfgprof("report", "--flame", "--db", "whole.db").stderr, "")
        import_stacks(self, {"query": 60, "_start main anonymous": 10, "_start main sys_write": 61, "copy": 40})
        messages = self.cfgprof("report", "--flame").stderr
        self.assertIn("perf record --call-graph dwarf", messages)
        self.assertIn("to name the [anonymous code]", messages)
        self.assertRegex(self.cfgprof("report").stderr, r"sys_write has \S+ but no graph.*report --flame")
        self.assertNotIn("no graph", self.cfgprof("report", "--db", "whole.db").stderr)
        self.assertIn("`cfgprof report --flame sys_write`", self.refusal("report", "sys_write"))

    def test_other_readers_of_the_stacks(self) -> None:
        import_stacks(self)
        self.assertEqual([row["function"] for row in self.json("top", "--inclusive", "-n", "2")], ["_start", "main"])
        self.assertEqual([row["function"] for row in self.json("top", "--binary", "kernel")], ["tcp_send"])
        self.assertEqual(self.cfgprof("export", "--format", "folded").stderr, "")
        self.assertIn("is measured", self.cfgprof("export", "--format", "folded", "--min-measured", "1").stderr)

    def test_code_that_the_debug_information_leaves_out(self) -> None:
        import_stacks(self, {"_start main": 10, "_start": 90})  # _start comes from the C library, without lines
        self.assertIn("covers only 10.0%", self.cfgprof("top", "--by", "line").stderr)
        import_stacks(self, STACKS, "--db", "whole.db")
        self.assertNotIn("covers only", self.cfgprof("top", "--by", "line", "--db", "whole.db").stderr)

    def test_a_debug_symbol_names_all_the_unwind_entries_in_it(self) -> None:
        program, stripped = layers("-DSPLIT"), self.folder / "app"
        (self.folder / "debug").mkdir()
        self.execute("objcopy", "--strip-symbol=split_tail", program, "debug/app.debug")
        self.execute("objcopy", "--strip-all", "--add-gnu-debuglink=debug/app.debug", program, stripped)
        import_stacks(self, {"_start split_tail": 10}, program=program, copy=stripped)
        self.assertEqual(self.json("top", "--debug-dir", "debug")[0]["function"], "split")

    def test_refusals(self) -> None:
        for other in ("--lines", "--callgraph", "--timeline"):
            self.assertIn("choose one of --flame", self.refusal("report", "--flame", other, status=2))
        for words in (("--format", "json"), ("-o", "a.dot")):
            self.assertIn("text, html or svg", self.refusal("report", "--flame", *words, status=2))
            self.assertIn("text, html or svg", self.refusal("diff", "a", "b", "--flame", *words, status=2))
        self.assertIn("export --format folded", self.refusal("report", "--flame", "-o", "a.folded", status=2))
        self.assertIn("flame graph as .svg", self.refusal("report", "--flame", "-o", "a.png", status=2))
        self.assertIn("with --flame as svg", self.refusal("diff", "a", "b", "--format", "svg", status=2))
        (self.folder / "perf.data").write_bytes(
            Service(compiled("service.c", "gcc", "-O1", "-fPIE", "-pie")).recording(1, period=100_000)
        )
        self.cfgprof("import", "perf.data")
        import_stacks(self, STACKS, "--db", "stacks.db")
        self.assertIn("have no stacks", self.refusal("report", "--flame"))
        self.assertIn("needs stacks on both sides", self.refusal("diff", "cfgprof.db", "stacks.db", "--flame"))

    def test_hostile_names_stay_text(self) -> None:
        name = "</svg><script>alert(1)</script>\"'&amp;{}\x1b[2J\u202e\uffff\n"
        copy = self.folder / "<img src=x>\x1b"
        self.execute("objcopy", "--redefine-sym", f"route={name}", layers(), copy)
        import_stacks(self, copy=copy)
        for words in ((), ("serve",)):
            self.assertNotRegex(self.cfgprof("report", "--flame", *words).stdout, "[\x1b\u202e]")
            svg = self.cfgprof("report", "--flame", *words, "--format", "svg").stdout
            tags = {each.tag.removeprefix(SVG) for each in ElementTree.fromstring(svg).iter()}
            self.assertEqual(tags, {"svg", "title", "style", "rect", "text", "g"})
            (frame, _) = (each for each in frames_in(svg) if "alert" in each.name)
            self.assertTrue(frame.name.startswith("</svg><script>alert(1)</script>\"'&amp;{}\\x1b[2J\\u202e"))
            self.assertIn("\n<img src=x>\\x1b\n", frame.tooltip)


class Diff(ProgramTest):
    def changes(
        self, after: Mapping[str, float], *words: str, seed: int = 1, build: str = "-DREBUILT"
    ) -> dict[str, str]:
        """The net change of each frame that the text marks, by name."""
        for name in ("a.db", "b.db"):
            for file in self.folder.glob(f"{name}*"):
                file.unlink()
        import_stacks(self, with_noise(STACKS, 2 * seed), "--db", "a.db")
        import_stacks(self, with_noise(after, 2 * seed + 1), "--db", "b.db", program=layers(build))
        text = self.cfgprof("diff", "a.db", "b.db", "--flame", *words).stdout
        return {name: net for net, name in re.findall(r"(?m)[s0] +([+-]\d+%|new|gone)  [│├└ ]*(\S+)", text)}

    def test_noise_and_load_are_no_change(self) -> None:
        doubled = {stack: 2 * count for stack, count in STACKS.items()}
        for seed in range(3):
            self.assertEqual(self.changes(doubled, seed=seed), {})
        svg = self.cfgprof("diff", "a.db", "b.db", "--flame", "--format", "svg").stdout
        self.assertEqual(len({each.colour for each in frames_in(svg)}), 1)
        self.assertEqual(self.changes(doubled, "--per", "100,200"), {})
        self.assertAlmostEqual(int(self.changes(doubled, "--per", "1,1")["all"][:-1]), 100, delta=15)

    def test_a_build_without_dwarf_is_no_change(self) -> None:
        self.assertEqual(self.changes(STACKS, build="-g0"), {})

    def test_unwinding_is_no_change(self) -> None:
        import_stacks(self, {"_start main query": 100}, "--db", "a.db")
        import_stacks(self, {"query": 100}, "--db", "b.db")
        reason = "0% of the stacks of 'a.db' are truncated and 100% of those of 'b.db'"
        self.assertIn(reason, self.refusal("diff", "a.db", "b.db", "--flame"))
        page = self.cfgprof("diff", "a.db", "b.db", "--format", "html").stdout
        self.assertIn("Note: there is no flame graph", page)
        self.assertNotIn("packed-flame", page)

    def test_time_that_moves_between_callers(self) -> None:
        # No function's own time changes, so only stacks can show this.
        moved = STACKS | {"_start main serve route route copy": 0, "_start main added copy": 200}
        changes = self.changes(moved)
        self.assertEqual((changes["added"], changes["route"]), ("new", "gone"))
        self.assertFalse({"all", "main", "parse", "render", "query"} & set(changes))
        frames = frames_in(self.cfgprof("diff", "a.db", "b.db", "--flame", "--format", "svg").stdout)
        (added,), (gone,) = (
            [f for f in frames if f.tooltip.endswith(net) and f.name != "copy"] for net in ("new", "gone")
        )
        self.assertGreater(added.colour[1:3], added.colour[5:7], "red")
        self.assertLess(gone.colour[1:3], gone.colour[5:7], "blue")
        self.assertAlmostEqual(gone.width / frames[0].width, 0.05, delta=0.01)
