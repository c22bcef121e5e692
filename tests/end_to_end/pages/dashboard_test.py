"""The dashboard's API against the commands that give the same numbers, and its page in a real browser."""

import contextlib
import http.client
import json
import shutil
from pathlib import Path
from typing import Any

from support.programs import TIMEOUT_SECONDS
from support.two_zones import DashboardTest, TwoZones

HOSTILE = """</script><img src=x onerror=alert(1)>&"'{x}"""


class Api(TwoZones):
    def ask(self, path: str, status: int = 200) -> Any:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)) as link:
            link.request("GET", f"/api/{path}")
            reply = link.getresponse()
            body = json.loads(reply.read())
        self.assertEqual(reply.status, status, body)
        return body

    def test_the_overview_adds_up(self) -> None:
        overview = self.ask("overview")
        self.assertEqual(overview["samples"], self.json("status")["database"]["totals"]["kept"])
        self.assertEqual([build["build"] for build in overview["builds"]], [self.new.build_id, self.old.build_id])
        zones = [label for label in overview["labels"] if label["key"] == "zone"]
        self.assertEqual([zone["value"] for zone in zones], ["west", "east"])
        self.assertAlmostEqual(sum(zone["cpu_seconds"] for zone in zones), overview["cpu_seconds"])
        kept = {each["host"]: each["kept"] for each in overview["collectors"]}
        self.assertEqual(kept, {zone["value"]: zone["samples"] for zone in zones})
        for selection in ("label=zone%3Deast", "until=1h"):
            self.assertEqual([each["host"] for each in self.ask(f"overview?{selection}")["collectors"]], ["east"])

    def test_functions_are_those_of_top_and_their_history_holds_their_time(self) -> None:
        for fields, options in (
            ("", ()),
            ("label=zone%3Deast", ("--label", "zone=east")),
            (f"since=1h&build={self.new.build_id[:8]}", ("--since", "1h", "--binary", self.new.build_id)),
        ):
            reply = self.ask(f"functions?{fields}")
            self.assertEqual(
                [(each["function"], each["share"]) for each in reply["functions"]],
                [(each["function"], each["share"]) for each in self.json("top", *options)],
            )
            self.assertEqual(len(reply["times"]), len(reply["history"]) + 1)
            self.assertAlmostEqual(sum(reply["history"]) / self.ask(f"overview?{fields}")["cpu_seconds"], 1, places=5)
            for function in reply["functions"][:8]:
                self.assertAlmostEqual(sum(function["history"]) / sum(reply["history"]), function["share"], places=5)
        (route,) = self.ask("functions?limit=1")["functions"]
        self.assertEqual(route["function"], "route")
        self.assertEqual(sum(route["history"][:-2]), 0, "that build ran only at the end")
        self.assertEqual(self.ask("functions?label=zone%3Dnorth")["functions"], [])

    def test_a_comparison_is_that_of_diff(self) -> None:
        expected = self.json("diff", "label.zone=east", "label.zone=west")
        self.assertEqual(self.ask("diff?before.label=zone%3Deast&after.label=zone%3Dwest"), expected)
        by_build = self.ask(f"diff?before.build={self.old.build_id}&after.build={self.new.build_id}")
        self.assertEqual(by_build["functions"], expected["functions"])

    def test_a_side_overrides_the_selection_s_build_or_label(self) -> None:
        for selection, sides in (
            (f"build={self.new.build_id}", f"before.build={self.old.build_id}&after.build={self.new.build_id}"),
            ("label=zone%3Dwest", "before.label=zone%3Deast&after.label=zone%3Dwest"),
        ):
            self.assertEqual(self.ask(f"diff?{selection}&{sides}"), self.ask(f"diff?{sides}"))

    def test_a_build_narrows_labels_hosts_and_the_chart(self) -> None:
        overview = self.ask(f"overview?build={self.old.build_id}")
        self.assertEqual(overview["labels"], self.ask("overview?label=zone%3Deast")["labels"])
        self.assertEqual([each["host"] for each in overview["collectors"]], ["east"])
        history = self.ask(f"functions?build={self.old.build_id}")["build_history"]
        self.assertAlmostEqual(sum(history) / overview["cpu_seconds"], 1, places=5)

    def test_an_invalid_request_gets_an_error_that_names_the_cause(self) -> None:
        for path, status, cause in (
            ("overview?since=soon", 400, "since"),
            ("overview?label=zone", 400, "KEY=VALUE"),
            ("overview?db=other.db", 400, "none of"),
            (f"overview?build={self.old.program}", 404, "no build"),
            ("functions?limit=0", 400, "from 1 to"),
            ("diff?before.label=zone%3Deast", 400, "after.build"),
            ("diff?before.label=zone%3Deast&after.label=zone%3Dnorth", 404, "label.zone=north"),
        ):
            self.assertIn(cause, self.ask(path, status)["error"])

    def test_a_request_cannot_widen_what_the_server_selects(self) -> None:
        self.port = self.serve("0", "--since", "1h")
        self.assertEqual(len(self.ask("overview?since=3h")["builds"]), 1)
        self.port = self.serve("0", "--label", "zone=east")
        self.ask("overview?label=zone%3Dwest", 400)
        self.port = self.serve("0", "--binary", self.old.build_id)
        self.ask(f"functions?build={self.new.build_id}", 404)


class Page(DashboardTest):
    def test_from_a_host_to_a_function_and_its_graph(self) -> None:
        browser = self.browser
        self.open()
        self.assertEqual(browser.texts("#functions code")[0], "route")
        self.assertEqual(len(browser.texts("#chart path")), 9)
        self.assertRegex(browser.text("#collectors"), r"eastno daemon.*westno daemon")
        (partial,) = browser.texts("[aria-label=only_east] button")
        self.assertIn(partial.replace("yes", "east"), browser.texts("[aria-label=zone] button"), "a share of all time")
        self.click("[aria-label=Hosts] button[title^=east]")
        self.assertEqual(browser.texts("#filters button"), ["host=east"])
        hottest = self.json("top", "--label", "zone=east")[0]
        self.assertEqual(browser.texts("#functions code")[0], hottest["function"])
        browser.click("#functions a[href]")
        browser.wait_for_function(hottest["function"])
        self.assertIn(f"{hottest['share']:.1%} of the profile", browser.text("#facts"), "the selection came along")
        self.assertTrue(browser.readable_blocks())

    def test_time_is_chosen_by_button_or_by_dragging_and_back_returns(self) -> None:
        browser = self.browser
        self.open()
        self.click("[data-since='1h']")
        self.assertEqual(browser.texts("[aria-label=zone] button"), ["west 100%"])
        browser.driver.back()
        browser.wait_until(lambda: len(browser.texts("[aria-label=zone] button")) == 2)
        half = int(browser.box("#chart")["width"] / 2)
        browser.actions().move_to_element(browser.find("#chart")).click_and_hold().move_by_offset(
            10 - half, 0
        ).release().perform()
        browser.settle()
        self.assertEqual(browser.texts("[aria-label=zone] button"), ["east 100%"])
        self.click("[data-since='15m']")
        self.assertEqual(browser.texts("#filters button"), [])
        self.open("label=zone%3Dnorth")
        self.assertIn("No samples match", browser.text("#notice"))

    def test_the_older_build_is_compared_with_the_newer(self) -> None:
        browser = self.browser
        self.open()
        self.click("#run")
        self.assertEqual(browser.texts("#changes code"), ["route", "route"], "its time, and its jump")
        self.assertEqual(len(browser.texts("#changes .rose")), 1 + self.odds_rose())
        browser.find("#changes a").click()
        browser.wait_until(lambda: browser.texts("figure svg"))

    def odds_rose(self) -> bool:
        (branch,) = self.json("diff", "label.zone=east", "label.zone=west")["branches"]
        return bool(branch["after_probability"] > branch["before_probability"])

    def test_hostile_names_stay_text(self) -> None:
        copy = Path(shutil.copy(self.old.program, self.folder / "<img src=x>"))
        self.execute("objcopy", "--redefine-sym", f"parse={HOSTILE}", copy)
        for file in self.folder.glob("cfgprof.db*"):
            file.unlink()
        self.store(HOSTILE + "\u202e", self.old.recording(3, period=10_000, path=copy), age=0)
        browser = self.browser
        self.open()
        self.click("[aria-label=zone] button")
        self.assertEqual(browser.texts("#functions code")[0], HOSTILE)
        self.assertEqual(browser.texts("#filters button"), [f"zone={HOSTILE}\\u202e"])
        self.assertIn(HOSTILE, browser.text("#collectors"))
        self.assertIn("<img src=x>", browser.text("[aria-label=Builds]"))
        self.assertEqual(browser.texts("img"), [])

    def test_a_browser_gets_in_with_the_token_and_can_turn_dark(self) -> None:
        browser = self.browser
        (self.folder / "token").write_text("0123456789abcdef\n")
        self.port = self.serve("0", "--token-file", "token")
        self.open(login="me:0123456789abcdef@")
        ink = "return getComputedStyle(document.body).color"
        before = browser.run(ink)
        self.click("#theme")
        self.assertNotEqual(browser.run(ink), before)
        self.click("[data-since='1h']")
        browser.click("#functions a[href]")
        browser.wait_until(lambda: browser.texts("#world .block"))
