"""What readers select by default, and how they describe it: builds, events, kernel time and measured code."""

import gzip
import json
import re
import shutil
import urllib.request
from typing import Any

from support.browser import Browser
from support.clickhouse_server import CurrentEngine, DebianServer
from support.perf_data import KERNEL_MODE, Event, Recording
from support.selection import SelectionTest
from support.programs import TIMEOUT_SECONDS, ProgramTest, SamplingTest, compiled, new_folder

FORMATS = ("llvm", "gcov", "bolt", "pprof", "callgrind")


class Rebuilt(SelectionTest):
    def setUp(self) -> None:
        super().setUp()
        self.add_run(self.old, {"parse": 900, "route": 100})
        self.add_run(self.new, {"route": 300})

    def test_readers_select_the_new_build_and_the_note_shows_how_to_select_the_old(self) -> None:
        (row,) = self.json("top")
        self.assertEqual((row["function"], row["build"], round(row["share"], 9)), ("route", self.new.build_id, 1))
        for words in (("report",), ("report", "route"), ("export",)):
            self.assertEqual(self.json(*words)["binary"]["build_id"], self.new.build_id)
        self.assertEqual(len(self.json("list", "builds")), 2)

        (line,) = self.cfgprof("top").stderr.splitlines()
        ((build, since),) = re.findall(r"--binary (\w+) .* --since (\S+)", line)
        rows = self.json("top", "--binary", build)
        self.assertEqual([row["function"] for row in rows], ["parse", "route"])
        self.assertAlmostEqual(sum(row["share"] for row in rows), 1)
        self.assertEqual(len(self.json("top", "--since", since)), 3)
        self.assertEqual(self.json("top", "--binary", self.old.program)[0]["function"], "parse")

    def test_builds_that_appear_together_are_told_apart(self) -> None:
        for words in (("top",), ("report", "--callgraph"), ("report", "--callgraph", "--format", "dot")):
            text = self.cfgprof(*words, "--since", "1d").stdout
            for service in (self.old, self.new):
                self.assertIn(f"service@{service.build_id[:8]}", text, words)
        objects = re.findall(
            r"^ob=.*@(\w+)$", self.cfgprof("export", "--since", "1d", "--format", "callgrind").stdout, re.M
        )
        self.assertEqual(set(objects), {self.old.build_id[:8], self.new.build_id[:8]})


class RebuiltAndRecorded(SamplingTest):
    def test_a_program_without_a_build_id(self) -> None:
        seen: set[str] = set()
        for level in ("-O1", "-O2"):
            shutil.copy(compiled("ratios.c", "gcc", level, "-Wl,--build-id=none"), self.folder / "app")
            self.record("./app", "0.3")
            (latest,) = {each["build"] for each in self.json("list", "builds") if each["path"].endswith("/app")} - seen
            seen.add(latest)
            self.assertEqual({row["build"] for row in self.json("top") if row["binary"].endswith("/app")}, {latest})


class Events(SelectionTest):
    def test_every_reader_shows_one_measure_and_says_which(self) -> None:
        self.add_run(self.old, {"parse": 900}, "import")
        self.call_last_run("page-faults:u")
        self.assertIn("Shares are of page-faults, not of time", self.cfgprof("top").stdout)
        self.add_run(self.old, {"route": 300}, "import")

        for words, function, measure in (((), "route", "user-time"), (("--event", "Page-Faults"), "parse", "events")):
            (row,) = self.json("top", *words)
            self.assertEqual((row["function"], round(row["share"], 9), row["measure"]), (function, 1, measure))
            for profile in (self.json("report", *words), self.json("export", *words)):
                self.assertEqual([each["name"] for each in profile["functions"]], [function])
                self.assertEqual(profile["measure"], measure)
            self.assertEqual(self.json("report", "--callgraph", *words)["measure"], measure)
        self.assertRegex(self.cfgprof("top").stderr, r"\Acfgprof: .*page-faults.*--event.*\n\Z")
        self.assertNotIn("Time", self.cfgprof("report", "--event", "faults").stdout)
        self.assertIn("it has cycles, page-faults", self.refusal("top", "--event", "cache-misses"))
        self.assertEqual(self.json("list", "builds")[0]["samples"], self.json("status")["database"]["totals"]["kept"])
        self.cfgprof("export", "--format", "pprof", "--event", "page-faults", "-o", "faults.pb.gz")
        self.assertIn(b"page-faults", gzip.decompress((self.folder / "faults.pb.gz").read_bytes()))

    def test_a_recording_with_two_events_of_time_counts_it_once_in_readers_and_in_sql(self) -> None:
        cycles, instructions = Event(period=1000), Event(id=2, config=1, period=5000)
        records = [cycles.map(1, 7, 0x1000, 0x1000, "/a"), cycles.map(1, 7, 0x2000, 0x1000, "/b")]
        records += [cycles.sample(2, 7, 0x1010), instructions.sample(3, 7, 0x2010)]
        (self.folder / "perf.data").write_bytes(Recording([cycles, instructions]).as_file(records))
        self.cfgprof("import", "perf.data")
        self.assertEqual([row["binary"] for row in self.json("top")], ["/a"])
        self.assertEqual([row["binary"] for row in self.json("top", "--event", "instructions")], ["/b"])

        def timed() -> list[str]:
            query = "SELECT binary_path FROM binary_time WHERE cpu_seconds > 0 ORDER BY 1"
            return self.execute("sqlite3", self.database, query).stdout.split()

        self.assertEqual(timed(), ["/a"])
        self.sql(
            "UPDATE series SET unit = 'cycles', event = iif(event = 'cycles', 'cpu_core', 'cpu_atom') || '/cycles/'"
        )
        self.assertEqual(timed(), ["/a", "/b"])
        self.assertEqual(len(self.json("top")), 2)

    def test_readers_and_sql_agree_on_an_event_that_overlaps_only_a_redundant_one(self) -> None:
        user, both, kernel = Event(config=4), Event(id=2, config=1), Event(id=3)
        records = [user.map(1, 7, 0x1000, 0x1000, "/a"), user.sample(2, 7, 0x1010), both.sample(3, 7, 0x1010)]
        records += [event.sample(4, 7, 1 << 63, mode=KERNEL_MODE) for event in (both, kernel)]
        (self.folder / "perf.data").write_bytes(Recording([user, both, kernel]).as_file(records))
        self.cfgprof("import", "perf.data")
        self.sql("UPDATE series SET source = iif(unit = 'branches', 'hardware', 'counter')")
        timed = self.execute("sqlite3", self.database, "SELECT binary_path FROM binary_time WHERE cpu_seconds > 0")
        self.assertEqual(timed.stdout.split(), ["/a"])
        self.assertEqual([(row["binary"], row["share"]) for row in self.json("top")], [("/a", 1)])


class EventsOfAFleet(ProgramTest):
    def test_the_server_keeps_them_apart(self) -> None:
        for make in (DebianServer, CurrentEngine):
            server = make(new_folder())
            self.addCleanup(server.kill)
            server.start()
            self.cfgprof("clickhouse", "setup", "--db", server.url)
            for key, event, unit, samples in ((1, "cpu-clock", "nanoseconds", 0), (2, "it''s:u", "events", 9)):
                server.run(
                    "INSERT INTO cfgprof.modules (module, path, identity, kind) "
                    f"SELECT {key}, '{unit}', 'path:{key}', 'kernel'"
                )
                server.run(
                    "INSERT INTO cfgprof.evidence (kind, module, other_module, run, source, event, unit, count, "
                    f"weight) SELECT 'samples', {key}, {key}, 'run', 'counter', '{event}', '{unit}', {samples}, 9"
                )
            for words, binary in (((), "nanoseconds"), (("--event", "IT'S"), "events")):
                rows = self.json("top", "--db", server.url, *words)
                self.assertEqual([(row["binary"], row["share"]) for row in rows], [(binary, 1)], make.__name__)


class KernelTime(SelectionTest):
    def setUp(self) -> None:
        super().setUp()
        self.add_run(self.old, {"parse": 1000})

    def measured(self, form: str, *words: str) -> float:
        messages = self.cfgprof("export", "--format", form, "-o", form, *words).stderr
        return float(re.findall(r"([\d.]+)% of the hot code is measured", messages)[0])

    def test_counted_time_has_rows_and_breaks_no_reader(self) -> None:
        before = {form: self.measured(form) for form in FORMATS}
        user = self.cycles()
        self.add_time("[kernel]", "kernel", 7 * user)
        self.add_time("[unsampled]", "unsampled", 2 * user)
        expected = [("[kernel]", 0.7), ("[unsampled]", 0.2), ("parse", 0.1)]
        for rows in (self.json("top"), self.json("report", "--callgraph")["functions"]):
            self.assertEqual([(row["function"], round(row["share"], 4)) for row in rows], expected)
        self.assertEqual([round(row["share"], 4) for row in self.json("list", "builds")], [0.7, 0.2, 0.1])
        self.assertEqual(self.json("top")[0]["measure"], "cpu-time")

        for words in (("top",), ("report",), ("report", "--callgraph"), ("export", "--format", "json")):
            self.assertEqual(self.cfgprof(*words).stderr, "", words)
        self.assertRegex(self.cfgprof("report").stdout, r"10\.0% of the profile\nThe kernel has 70\.0%")
        self.assertIn("a total of time", self.refusal("report", "[kernel]"))
        self.assertEqual({form: self.measured(form, "--min-measured", "90") for form in FORMATS}, before)
        self.assertRegex(self.execute("callgrind_annotate", "callgrind").stdout, r"\(70\.00%\).*\[kernel\]")

    def test_user_time_is_labelled_as_user_time(self) -> None:
        for words in (("top",), ("report",), ("report", "--lines"), ("report", "--callgraph"), ("list", "builds")):
            self.assertIn("Shares are of user time only", self.cfgprof(*words).stdout, words)
        self.assertIn("user time only", self.cfgprof("export", "--format", "callgrind").stdout)
        self.measured("pprof")
        self.assertIn(b"user time only", gzip.decompress((self.folder / "pprof").read_bytes()))
        self.add_run(self.old, {"parse": 100})
        self.add_time("[kernel]", "kernel", 1000)
        self.assertIn("Shares are partly of user time only", self.cfgprof("top").stdout)
        self.assertEqual({row["measure"] for row in self.json("top")}, {"partly-user-time"})

    def test_anonymous_code_is_not_measured_in_any_format(self) -> None:
        self.add_time("//anon", "anonymous", 9 * self.cycles(), samples=9000)
        for form in FORMATS:
            with self.subTest(form):
                self.assertAlmostEqual(self.measured(form), 10, delta=0.1)
                outcome = self.cfgprof("export", "--format", form, "-o", "none", "--min-measured", "80", status=1)
                self.assertIn("90.0% of it is anonymous code", outcome.stderr)
                self.assertGreater(self.measured(form, "--binary", "service"), 99)


class Pages(SelectionTest):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.driver.quit)

    def setUp(self) -> None:
        super().setUp()
        self.add_run(self.old, {"parse": 900, "route": 100})
        self.add_run(self.new, {"query": 200}, "import")
        self.call_last_run("page-faults")
        self.add_run(self.new, {"route": 300})
        self.add_time("[kernel]", "kernel", 1e6)
        self.address = f"http://127.0.0.1:{self.serve()}"

    def tearDown(self) -> None:
        self.assertEqual(self.browser.console(), [])

    def ask(self, path: str) -> Any:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.address}/api/{path}", timeout=TIMEOUT_SECONDS) as reply:
            return json.load(reply)

    def click(self, selector: str) -> None:
        self.browser.find(selector).click()
        self.browser.wait_until(lambda: self.browser.run("return document.body.ariaBusy") == "false")

    def test_the_dashboard_links_to_what_it_leaves_out(self) -> None:
        browser = self.browser
        self.assertAlmostEqual(sum(self.ask("functions")["functions"][0]["history"]), 1e6 * 0.3e-9)
        self.assertEqual(self.ask("overview?event=page-faults")["cpu_seconds"], 0)
        browser.open(f"{self.address}/dashboard")
        self.assertEqual(browser.texts("#functions code"), ["[kernel]", "route"])
        self.assertIn("user and kernel", browser.text("#figures"))
        self.assertEqual(browser.find("#before").get_attribute("value"), f"build={self.old.build_id}")
        self.click("#omissions p:first-child button")
        self.assertEqual(browser.texts("#functions code"), ["[kernel]", "parse", "route", "route"])
        self.assertEqual(browser.texts("#functions small")[1:], [self.new.build_id[:8], self.old.build_id[:8]])
        self.assertIn("partly user time only", browser.text("#figures"))
        self.click("#omissions button")
        self.assertEqual(browser.texts("#functions code"), ["query"])
        self.assertEqual(browser.text("#rate"), "page-faults a second")

    def test_the_explorer_says_what_it_shows(self) -> None:
        browser = self.browser
        browser.open(f"{self.address}/")
        self.assertEqual(browser.texts("#list b"), ["[kernel]", "route"])
        self.assertEqual(browser.text("#name"), "route")
        self.assertRegex(browser.text("#notes"), r"page-faults.*\n?.*service, which was rebuilt")
        browser.open(f"{self.address}/?since=1d")
        self.assertEqual(browser.texts("#list small")[1], f"service@{self.old.build_id[:8]}")
        self.assertIn(f"service@{self.old.build_id[:8]}", browser.text("#facts"))
        self.assertIn("partly of user time only", browser.text("#notes"))
        browser.open(f"{self.address}/?event=page-faults")
        self.assertEqual(browser.text("[data-sort=share]"), "Events")
