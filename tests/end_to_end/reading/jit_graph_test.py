"""The graphs of the code that node compiles."""

from typing import Any

from support.browser import Browser
from support.programs import HERE, SamplingTest

ODDS = HERE / "programs/odds.js"
# Inlined into the top level's loop, the function would have no samples of its own.
NODE = ("node", "--perf-prof", "--no-turbo-inlining", ODDS)


class Views(SamplingTest):
    def test_every_view_draws_a_compiled_function_at_short_offsets(self) -> None:
        self.record(*NODE, "0.5")
        function = self.json("report", "classify")["functions"][0]
        self.assertEqual(function["name"], f"JS:*classify {ODDS}:9:18")
        cases = [edge for edge in function["edges"] if edge["kind"] == "indirect"]
        self.assertGreaterEqual(len(cases), 7)
        self.assertTrue(all(edge["to"] for edge in cases))

        options = ("--binary", "[jit] node", "--source-dir", ODDS.parent)
        for view in ("text", "dot", "svg"):
            with self.subTest(view):
                drawn = self.cfgprof("report", "classify", "--format", view, *options).stdout
                self.assertIn("odds.js:13", drawn)
                self.assertIn("1024", drawn)
                self.assertEqual(drawn.count(function["address"][2:10]), 1)

        page = self.folder / "page.html"
        self.cfgprof("report", "--format", "html", "-o", page, *options)
        browser = Browser()
        self.addCleanup(browser.driver.quit)
        browser.open(page.as_uri())
        browser.wait_until(browser.readable_blocks)
        self.assertIn(function["address"], browser.run("return document.querySelector('[aria-current=true]').href"))
        self.assertEqual(browser.console(), [])

    def test_top_says_how_to_name_the_code(self) -> None:
        self.record("node", ODDS, "0.3")
        self.assertIn("start node with --perf-prof", self.cfgprof("top").stderr)


class Branches(SamplingTest):
    source = "lookahead"

    def test_a_branch_has_its_known_odds(self) -> None:
        self.cfgprof("record", "--source", self.source, "--", *NODE, "2")
        function = self.json("report", "classify")["functions"][0]
        self.assertNotIn("patches", function)
        edges: list[dict[str, Any]] = function["edges"]
        hottest = max(edge["count"] for edge in edges)
        hot_jumps = [edge for edge in edges if edge["kind"] == "taken" and edge["count"] > hottest / 20]
        odds = sorted(min(edge["probability"], 1 - edge["probability"]) for edge in hot_jumps)
        self.assertAlmostEqual(odds[-1], 0.25, delta=0.03)
