"""The explorer in a real browser: from a file with the network off, and from `cfgprof serve`."""

import os
import re
import shutil
from pathlib import Path
from typing import Any

from selenium.webdriver import Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

from support import wide_switch
from support.browser import PageTest, chromium_only
from support.serving import ServeTest
from support.programs import HERE, compiled

HOSTILE = """</script><script>alert("ran")</script><img>&amp;{name}\\"""


class Explorer(PageTest, ServeTest):
    def open_report(self, *words: str) -> None:
        self.cfgprof("report", *words, "-o", "page.html")
        self.browser.open((self.folder / "page.html").as_uri())

    def open_tally(self, *words: str) -> None:
        self.walk_through(compiled("explored.c", "gcc", "-O2", "-g"))
        self.open_report("tally", *words)

    def run_check(self, name: str) -> Any:
        """Calls a function of explorer_checks.js in the open page."""
        bundle = self.execute("esbuild", HERE / "pages/explorer_checks.js", "--bundle", "--global-name=checks").stdout
        return self.browser.run(f"{bundle}\nreturn checks.{name}();")

    def follow_call_to_weigh(self) -> None:
        browser = self.browser
        link = browser.find("#details a[title=weigh]").get_dom_attribute("href")
        browser.press("0")
        browser.click(f'#world a[href="{link}"] text')
        browser.wait_for_function("weigh")

    def test_search_sort_and_open_a_function(self) -> None:
        self.open_tally()
        browser = self.browser
        names = browser.texts(".row b")
        hottest = self.json("top")[0]
        self.assertEqual(names[0], hottest["function"])
        self.assertEqual(browser.texts(".row span")[0], f"{hottest['share']:.1%}")
        browser.click("[data-sort=name]")
        ascending = browser.texts(".row b")
        self.assertEqual([name for name in ascending if name.isalpha()], sorted(filter(str.isalpha, names)))
        browser.click("[data-sort=name]")
        self.assertEqual(browser.texts(".row b"), ascending[::-1])
        browser.press("/", "WEI explored")
        self.assertEqual(browser.texts(".row b"), ["weigh"])
        browser.press(Keys.ENTER)
        browser.wait_for_function("weigh")
        self.assertEqual(browser.run("return performance.getEntriesByType('resource').length"), 0)

    def test_zoom_pan_and_fit(self) -> None:
        self.open_tally()
        browser = self.browser
        before = browser.box("#world .block")
        browser.actions().scroll_from_origin(ScrollOrigin.from_viewport(700, 500), 0, -100).perform()
        browser.wait_until(lambda: browser.box("#world .block")["width"] > 1.2 * before["width"])
        browser.press("-")
        self.assertAlmostEqual(browser.box("#world .block")["width"], before["width"], delta=1)
        before = browser.box("#world .block")
        browser.actions().drag_and_drop_by_offset(browser.find("#canvas"), 40, 0).perform()
        self.assertAlmostEqual(browser.box("#world .block")["x"], before["x"] + 40, delta=1)
        self.assertEqual(browser.texts(".block.selected"), [], "a drag is no click")
        browser.press("++++")
        browser.click("#fit")
        canvas, world = browser.box("#canvas"), browser.box("#world")
        self.assertTrue(canvas["top"] <= world["top"] and world["bottom"] <= canvas["bottom"])

    def test_a_call_leads_to_its_callee_and_back_keeps_the_view(self) -> None:
        self.open_tally()
        browser = self.browser
        browser.press("0")
        before = browser.box("#world")
        self.follow_call_to_weigh()
        browser.driver.back()
        browser.wait_for_function("tally")
        self.assertAlmostEqual(browser.box("#world")["y"], before["y"], delta=2)

    def test_unfolding_and_links(self) -> None:
        self.open_tally("--max-blocks", "4")
        browser = self.browser
        blocks = len(self.json("report", "tally")["functions"][0]["blocks"])
        self.assertEqual(len(browser.texts(".block")), 4)
        self.assertEqual(4 + sum(map(int, browser.texts(".fold text"))), blocks)
        hidden = int(browser.texts(".fold text")[0])
        browser.click(".fold")
        self.assertEqual(len(browser.texts(".block")), 4 + hidden)
        browser.press("n", "d", "+", "p")
        seen = (browser.text("#world"), browser.text("#details"), browser.text(".block.selected"))
        place = browser.box(".block.selected")
        browser.open(browser.driver.current_url)
        self.assertEqual((browser.text("#world"), browser.text("#details"), browser.text(".block.selected")), seen)
        for measure in ("x", "y", "width"):
            self.assertAlmostEqual(browser.box(".block.selected")[measure], place[measure], delta=3)
        browser.press("mm")
        self.assertEqual((len(browser.texts(".block")), browser.texts(".fold")), (blocks, []))
        browser.click("#refold")
        self.assertEqual(len(browser.texts(".block")), 4)

        page = (self.folder / "page.html").as_uri()
        browser.open(page + "#block=99999&open=B99999.fold7x&view=a_b_0&tab=constructor&detail=x")
        self.assertEqual(len(browser.readable_blocks()), 4)
        browser.open(page + "#f=nothing")
        self.assertIn("not in this file", browser.text("#notice"))

    def test_a_block_shows_what_the_json_says(self) -> None:
        self.open_tally()
        browser = self.browser
        function = self.json("report", "tally")["functions"][0]
        edge = max((each for each in function["edges"] if each["kind"] == "taken"), key=lambda e: int(e["observed"]))
        number, block = next(
            (i, each)
            for i, each in enumerate(function["blocks"])
            if int(each["start"], 16) <= int(edge["from"], 16) < int(each["end"], 16)
        )
        browser.press("0")
        browser.click(f"#B{number} .title")
        details = browser.text("#details")
        low, high = edge["interval"]
        self.assertIn(f"Origin: {edge['origin']}, seen {edge['observed']:,} times", details)
        self.assertIn(f"90% interval: {low:.2%} to {high:.2%}", details)
        self.assertIn(f"Count {block['count']:,}", browser.text(f"#B{number} title"))
        self.assertEqual(browser.texts(".instruction span")[-1], edge["from"][2:])
        self.assertRegex(browser.text(".from-source"), r"explored\.c:\d+")
        self.assertRegex(browser.text(".edge title"), rf"B{number} -> B\d+\nProbability {edge['probability']:.2%}")

        browser.click("[data-tab=source]")
        listing = self.cfgprof("report", "--lines", "tally").stdout
        ((odds, way, other),) = re.findall(rf"B{number} ×\S+: taken (\S+) to (.*), else (.*);", listing)
        self.assertRegex(browser.text(".line.selected"), rf"{odds} to {re.escape(way)}")
        self.assertIn(f"% to {other}", browser.text(".line.selected"))
        self.assertIn("total += weigh(item);", browser.text(".line[style]"))

    def test_the_page_words_doubt_as_the_listing_does(self) -> None:
        self.walk_through(compiled("explored.c", "gcc", "-O2", "-g"))
        worded = ""
        for row in self.json("top")[:4]:
            listing = self.cfgprof("report", row["function"]).stdout
            self.open_report(row["function"])
            for count, block in re.findall(r"(\S+) +\d+ [ │┌]+(B\d+):", listing):
                self.assertEqual(self.browser.text(f"#{block} .numbers").split()[0], f"×{count}")
                worded += count
            labels = self.browser.run("return [...document.querySelectorAll('.label')].map(e => e.firstChild.data)")
            self.assertLessEqual(set(labels), set(re.findall(r"[→↑] +(\S+%)", listing)))
            worded += "".join(labels)
        self.assertRegex(worded, "[–≤]")
        self.assertRegex(worded, "[~<>]")

    def test_loops_the_hottest_path_and_the_pipeline(self) -> None:
        self.open_tally()
        browser = self.browser
        self.assertRegex(browser.text("#world .loop"), r"loop 1 · [\d.]+ trips")
        glow = browser.find("#world .glow")
        self.assertNotEqual(glow.value_of_css_property("display"), "none")
        browser.click("#path")
        self.assertEqual(glow.value_of_css_property("display"), "none")
        browser.click("[data-tab=pipeline]")
        self.assertIn("This is a simulation", browser.text("#details"))
        self.assertRegex(browser.text(".cycles tr"), r"\[1,0\].*D=*e*E-*R")

    @chromium_only
    def test_dark_follows_the_system_and_the_key(self) -> None:
        self.open_tally()
        browser = self.browser
        colours = []
        for scheme in ("dark", "light"):
            features = [{"name": "prefers-color-scheme", "value": scheme}]
            browser.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
            colours.append(browser.find("body").value_of_css_property("background-color"))
        self.assertNotEqual(colours[0], colours[1])
        browser.press("t")
        self.assertEqual(browser.find("body").value_of_css_property("background-color"), colours[0])

    def test_hostile_names_stay_text(self) -> None:
        program = self.folder / "<b>&\"'<!--"
        source = compiled("explored.c", "gcc", "-O2", "-g")
        self.execute("objcopy", "--redefine-sym", f"renamed={HOSTILE}\x1b", source, program)
        name = HOSTILE + "\\x1b"
        self.walk_through(program)
        self.open_report("tally")
        browser = self.browser
        self.assertRegex(browser.text(".row b"), r"(?m)^</script><…>alert\(…\).*&amp;\{name\}")
        self.assertIn(name, browser.find(".row[title*=alert]").get_dom_attribute("title"))
        self.assertIn(program.name, browser.texts(".row small"))
        self.assertIn("</script><…>alert(…)", browser.text(".callee code"))
        browser.click("[data-tab=source]")
        self.assertIn("// </script><img src=x", browser.text(".line"))
        self.open_report(HOSTILE + "\x1b")
        self.assertEqual((browser.text("#name"), browser.driver.title), (name, f"{name} · cfgprof"))
        self.assertEqual(browser.run("return [document.scripts.length, document.images.length]"), [4, 0])

    def test_a_switch_of_5000_cases_opens_on_its_hot_ones(self) -> None:
        hot = wide_switch.write(self.folder / "wide", self.folder / "wide.data")
        self.cfgprof("import", "wide.data")
        self.open_report()
        browser = self.browser
        self.assertLessEqual(hot, browser.readable_blocks())
        self.assertGreater(max(int(text.replace(",", "")) for text in browser.texts(".fold text")), 4900)
        browser.press("mmmmmmmm")
        self.assertIn("at most 600 blocks", browser.text("#notice"))

    def test_the_page_and_the_svg_show_the_same_blocks_and_folds(self) -> None:
        self.walk_through(Path(shutil.which("gzip") or "gzip"))
        largest = max(self.json("export")["functions"], key=lambda function: len(function["blocks"]))
        self.assertGreater(len(largest["blocks"]), 60)
        for limit in (1, 9, 60):
            words = (largest["name"], "--max-blocks", str(limit))
            svg = self.cfgprof("report", *words, "--format", "svg").stdout
            self.open_report(*words)
            in_page = self.browser.run("return Array.from(document.querySelectorAll('.block, .fold'), e => e.id)")
            self.assertCountEqual(in_page, re.findall(r'<g id="((?:B|fold)\d+)"', svg))
            self.assertTrue(any(node.startswith("fold") for node in in_page))

    def test_no_layout_of_a_real_program_has_overlaps_or_loose_edges(self) -> None:
        self.walk_through(Path(shutil.which("gzip") or "gzip"))
        self.open_report()
        checked = self.run_check("layoutFaults")
        self.assertEqual(checked["faults"], [])
        self.assertGreater(checked["pictures"], 100)

    def test_functions_of_several_builds_are_all_analysed(self) -> None:
        for name in ("gzip", "sed", "grep"):
            self.walk_through(Path(shutil.which(name) or name))
        self.open_report()
        self.assertEqual(set(self.run_check("binaries")), {"gzip", "sed", "grep"})

    def test_a_static_estimate_needs_no_other_program(self) -> None:
        bare = {**os.environ, "PATH": str(self.folder)}
        self.cfgprof("estimate", compiled("explored.c"), "--function", "tally", "-o", "page.html", env=bare)
        self.browser.open((self.folder / "page.html").as_uri())
        self.assertIn("static estimate", self.browser.text("#facts"))
        self.assertEqual(self.browser.texts("#world .edge.measured"), [])
        self.assertTrue(self.browser.readable_blocks())

    def test_the_live_page_follows_calls_and_a_growing_database(self) -> None:
        self.walk_through(compiled("explored.c", "gcc", "-O2", "-g"))
        url = f"http://127.0.0.1:{self.serve()}/"
        browser = self.browser
        browser.open(url)
        for name in ("renamed", "tally"):
            browser.press("/", name, Keys.ENTER)
            browser.wait_for_function(name)
        self.follow_call_to_weigh()
        self.walk_through(compiled("ratios.c"))
        browser.open(browser.driver.current_url)
        self.assertEqual(browser.text("#name"), "weigh")
        self.assertIn("choose_arms", browser.texts(".row b"))
