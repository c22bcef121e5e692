"""`cfgprof diff` finds what was changed, and nothing else."""

import contextlib
import functools
import shutil
import sqlite3
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

from support.service_recording import ODDS, TIMES, Service
from support.programs import ProgramTest, Word, compiled

CHANGED_ARM = 0x1204
CHANGED_ODDS = ODDS | {CHANGED_ARM: 0.45}


@functools.cache
def service(*flags: str) -> Service:
    return Service(compiled("service.c", "gcc", "-O1", "-fPIE", "-pie", *flags))


def scaled(factor: float, **slower: float) -> dict[str, float]:
    return {name: time * factor * slower.get(name, 1) for name, time in TIMES.items()}


def marked(diff: Any) -> list[str]:
    return [function["function"] for function in diff["functions"] if function["significant"]]


class Page(HTMLParser):
    def __init__(self, markup: str) -> None:
        super().__init__()
        self.tags: list[tuple[str, dict[str, str | None]]] = []
        self.text = ""
        self.feed(markup)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data: str) -> None:
        self.text += data

    def count(self, classes: str) -> int:
        return sum(attributes.get("class") == classes for _, attributes in self.tags)


class DiffTest(ProgramTest):
    def store(self, database: str, recording: bytes, *words: Word) -> str:
        (self.folder / "perf.data").write_bytes(recording)
        self.cfgprof("import", "--db", database, *words, "perf.data")
        return database

    def diff(self, before: bytes, after: bytes, *words: Word) -> Any:
        for file in self.folder.glob("*.db*"):
            file.unlink()
        return self.json("diff", self.store("a.db", before), self.store("b.db", after), *words)

    def copy(self, original: Service, name: str, *objcopy: str) -> Path:
        self.execute("objcopy", *objcopy, original.program, name)
        return self.folder / name

    def check_only_changed_branch(self, diff: Any, before: Service, after: Service) -> None:
        (branch,) = diff["branches"]
        edge = after.edge_into(CHANGED_ARM)
        self.assertEqual((branch["before_from"], branch["from"]), (before.edge_into(CHANGED_ARM)["from"], edge["from"]))
        for side, odds in (("before", ODDS), ("after", CHANGED_ODDS)):
            expected = odds[CHANGED_ARM] if branch["to"] == edge["to"] else 1 - odds[CHANGED_ARM]
            self.assertAlmostEqual(branch[f"{side}_probability"], expected, delta=0.04)


class Noise(DiffTest):
    def test_two_runs_of_one_workload_show_nothing(self) -> None:
        for seed in range(0, 12, 2):
            diff = self.diff(service().recording(seed), service().recording(seed + 1, period=1000 + 500 * seed))
            self.assertEqual((diff["total"]["significant"], marked(diff), diff["branches"]), (False, [], []))
            self.assertEqual([function["changed_blocks"] for function in diff["functions"]], [[]] * len(TIMES))
        self.assertEqual(self.cfgprof("diff", "a.db", "b.db").stdout.count("None beyond noise"), 2)

    def test_a_jump_seen_a_few_times_is_not_judged(self) -> None:
        before, after = (service().recording(3, {"reply": 4}, {0x1501: odds}, depth=2) for odds in (0, 1))
        diff = self.diff(before, after)
        self.assertIn("changed_blocks", diff["functions"][0])  # its graphs were compared
        self.assertEqual(diff["branches"], [])

    def test_a_rebuild_alone_shows_nothing(self) -> None:
        diff = self.diff(service().recording(1), service("-DREBUILT").recording(2))
        self.assertEqual((marked(diff), diff["branches"]), ([], []))

    def test_a_different_load_flags_no_function(self) -> None:
        diff = self.diff(service().recording(1), service().recording(2, scaled(2)))
        self.assertEqual((diff["total"]["significant"], marked(diff)), (True, []))
        self.assertAlmostEqual(diff["baseline"], 2, delta=0.1)
        self.assertCountEqual(marked(self.json("diff", "a.db", "b.db", "--per", "1,1")), TIMES)


class Slowdowns(DiffTest):
    def test_8_percent_is_found_under_another_load(self) -> None:
        for load in (0.5, 1.7):
            before = service().recording(1, scaled(20), depth=1)
            self.diff(before, service().recording(2, scaled(20 * load, query=1.08), depth=1))
            for options in ((), ("--per", f"1000, {1000 * load}")):
                diff = self.json("diff", "a.db", "b.db", *options)
                self.assertEqual(marked(diff), ["query"])
                first = diff["functions"][0]
                slowdown = first["after_seconds"] / (first["after_seconds"] - first["excess_seconds"])
                self.assertAlmostEqual(slowdown, 1.08, delta=0.03)
                self.assertRegex(self.cfgprof("diff", "a.db", "b.db", *options).stdout, r"\+\d+\.\d% +±.* query\n")

    def test_8_percent_everywhere_is_found_for_each_request(self) -> None:
        before, after = service().recording(1, scaled(4), depth=1), service().recording(2, scaled(8 * 1.08), depth=1)
        total = self.diff(before, after, "--per", "100,200")["total"]
        self.assertTrue(total["significant"])
        self.assertAlmostEqual(total["after_seconds"] / total["before_seconds"], 1.08, delta=0.025)

    def test_the_slower_of_few_functions_is_flagged(self) -> None:
        for times in ({"parse": 4000}, {"parse": 4000, "reply": 20}, {"parse": 4000, "reply": 4000}):
            after = times | {"parse": 5000}
            diff = self.diff(service().recording(1, times, depth=1), service().recording(2, after, depth=1))
            self.assertEqual(marked(diff), ["parse"], times)

    def test_functions_are_ranked_by_time_not_by_percentage(self) -> None:
        diff = self.diff(service().recording(1), service().recording(2, scaled(1, parse=1.5, reply=0.2)))
        self.assertEqual(marked(diff), ["parse", "reply"])


class Branches(DiffTest):
    def test_a_changed_ratio_is_the_only_branch(self) -> None:
        diff = self.diff(service().recording(1), service().recording(2, odds=CHANGED_ODDS))
        self.check_only_changed_branch(diff, service(), service())
        text = self.cfgprof("diff", "a.db", "b.db").stdout
        self.assertRegex(text, rf"probability changed\n.*\n.* {diff['branches'][0]['from'][2:]} j.* route\n")

        self.cfgprof("diff", "a.db", "b.db", "-o", "diff.html")
        page = Page((self.folder / "diff.html").read_text())
        (route,) = (function for function in diff["functions"] if function["function"] == "route")
        self.assertIn(hex(service().arms[CHANGED_ARM]), [block["start"] for block in route["changed_blocks"]])
        self.assertEqual((page.count("edge changed"), page.count("node changed")), (2, len(route["changed_blocks"])))

    def test_the_branch_that_moves_more_executions_comes_first(self) -> None:
        times = TIMES | {"reply": 150}
        odds = CHANGED_ODDS | {0x1501: 0.8}
        diff = self.diff(service().recording(1, times), service().recording(2, times, odds))
        self.assertEqual([branch["function"] for branch in diff["branches"]], ["route", "reply"])

    def test_across_a_rebuild_that_inverts_the_jump(self) -> None:
        before, after = service("-O2"), service("-O2", "-DREBUILT")
        self.assertNotEqual(before.edge_into(CHANGED_ARM)["kind"], after.edge_into(CHANGED_ARM)["kind"])
        diff = self.diff(
            before.recording(1, TIMES | {"removed": 100}), after.recording(2, TIMES | {"added": 200}, CHANGED_ODDS)
        )
        self.check_only_changed_branch(diff, before, after)
        self.assertEqual([each["function"] for each in diff["functions"] if not each["matched"]], ["added", "removed"])
        self.assertRegex(self.cfgprof("diff", "a.db", "b.db").stdout, r"Not matched\n(.*\n)*only before .* removed\n")

    def test_across_a_rebuild_with_no_symbols_and_another_file_name(self) -> None:
        before, after = service(), service("-DREBUILT")
        diff = self.diff(
            before.recording(1, path=self.copy(before, "service-1", "--strip-all")),
            after.recording(2, odds=CHANGED_ODDS, path=self.copy(after, "service-2", "--strip-all")),
        )
        self.check_only_changed_branch(diff, before, after)
        self.assertCountEqual(
            [(each["before"]["address"], each["after"]["address"]) for each in diff["functions"]],
            [(before.functions[name]["address"], after.functions[name]["address"]) for name in TIMES],
        )

    def test_debug_files_name_the_functions_of_one_side_or_of_both(self) -> None:
        builds = service(), service("-DREBUILT")
        self.diff(
            builds[0].recording(1, path=self.copy(builds[0], "service-1", "--strip-all")),
            builds[1].recording(2, odds=CHANGED_ODDS, path=self.copy(builds[1], "service-2", "--strip-all")),
        )
        for build in reversed(builds):
            folder = self.folder / "debug/.build-id" / build.build_id[:2]
            folder.mkdir(parents=True, exist_ok=True)
            self.copy(build, f"{folder}/{build.build_id[2:]}.debug", "--only-keep-debug")
            diff = self.json("diff", "a.db", "b.db", "--debug-dir", "debug")
            self.check_only_changed_branch(diff, *builds)
            self.assertCountEqual([each["function"] for each in diff["functions"] if each["matched"]], TIMES)

    def test_rust_s_hashes_and_the_numbers_of_clones_do_not_matter(self) -> None:
        recordings = []
        for seed, build in enumerate((service(), service("-DREBUILT"))):
            names = (f"route=_ZN3app5route17h{seed}123456789abcdefE", f"parse=parse.constprop.{seed}")
            path = self.copy(build, f"app{seed}", *(f"--redefine-sym={name}" for name in names))
            recordings.append(build.recording(seed, path=path))
        functions = self.diff(recordings[0], recordings[1])["functions"]
        matched = [each["function"] for each in functions if each["before"] and each["after"]]
        self.assertCountEqual(matched, ["app::route", "parse.constprop.1", "query", "render", "reply"])


class Sides(DiffTest):
    def test_labels_builds_and_times_select_from_one_database(self) -> None:
        before, after = service(), service("-DREBUILT")
        self.store("cfgprof.db", before.recording(1), "--label", "Version=1,4")
        self.store("cfgprof.db", after.recording(2, odds=CHANGED_ODDS), "--label", "Version=1.5")
        with contextlib.closing(sqlite3.connect(self.database)) as database, database:
            database.execute("UPDATE windows SET start_time = 1e18, end_time = 1.1e18 WHERE run = 1")
        shutil.copy(self.database, self.folder / "a=b.db")
        for sides in (
            ("label.Version=1,4", " LABEL.Version = 1.5"),
            (f"build={before.build_id[:6]}", f"build={after.build_id[:6]},since=2h"),
            ("until=2010-01-01", "since=2010-01-01"),
            ("cfgprof.db,until=1w", "db=a=b.db,since=1w", "--db", "missing.db"),
            ("a=b.db", "label.Version=1.5", "--label", "Version=1,4"),
        ):
            self.check_only_changed_branch(self.json("diff", *sides), before, after)

    def test_bad_sides_and_options_are_refused(self) -> None:
        self.store("cfgprof.db", service().recording(1, {"parse": 10}))
        self.assertIn("AFTER is required", self.refusal("diff", "cfgprof.db", status=2))
        self.assertIn("label.version", self.refusal("diff", "version=1", "version=2", status=2))
        self.assertIn("before until", self.refusal("diff", "since=1h,until=2h", "since=1h", status=2))
        self.assertIn("no database b.db", self.refusal("diff", "cfgprof.db", "b.db"))
        self.assertIn("in 'label.v=2': no samples", self.refusal("diff", "cfgprof.db", "label.v=2"))
        self.assertIn("select the same samples", self.refusal("diff", "since=2000-01-01", "since=2001-01-01"))
        for requests in ("5", "0,5", "1,000,2,000", "nan,1", "1,-1"):
            self.assertIn("two positive", self.refusal("diff", "cfgprof.db", "cfgprof.db", "--per", requests, status=2))

    def test_hostile_names_stay_text(self) -> None:
        name = "</svg><script>alert(1)</script>\"'&amp;\\N{}\x1b[2J\u202e"
        shown = name.replace("\x1b", r"\x1b").replace("\u202e", r"\u202e")
        path = self.copy(service(), "<img src=x>\x1b", f"--redefine-sym=route={name}")
        before = self.store("<iframe>\x1b.db", service().recording(1, path=path))
        after = self.store("b.db", service().recording(2, scaled(1, route=2), CHANGED_ODDS, path=path))

        branch = self.json("diff", before, after)["branches"][0]
        self.assertEqual((branch["function"], branch["binary"]), (name, str(path)))
        text = self.cfgprof("diff", before, after).stdout
        page = Page(self.cfgprof("diff", before, after, "--format", "html").stdout)
        self.assertFalse({"script", "img", "iframe"} & {tag for tag, _ in page.tags})
        for view in (text, page.text):
            self.assertNotRegex(view, "[\x1b\u202e]")
            for each in (shown, r"<img src=x>\x1b", r"<iframe>\x1b.db"):
                self.assertIn(each, view)
