"""Flame graphs in a real browser: in the explorer's file, from `cfgprof serve`, in the dashboard and in a diff."""

import random
import re
from collections import Counter
from typing import Any

from selenium.webdriver import Keys

from support.browser import PageTest, chromium_only
from support.programs import compiled
from support.serving import ServeTest
from support.stack_recording import STACKS, import_stacks, layers

HOSTILE = """</script><script>alert("ran")</script><img>&amp;{name}\\"""
SLOWER_COPY = STACKS | {"_start main serve route query copy": 1500}


class Flames(PageTest, ServeTest):
    def open_output(self, *words: str) -> None:
        self.cfgprof(*words, "-o", "page.html")
        self.browser.open((self.folder / "page.html").as_uri())

    def frame(self, name: str, within: str = "#flame") -> Any:
        """The first one from the top."""
        script = "return Array.from(document.querySelectorAll(arguments[0])).find(e => e.textContent == arguments[1])"
        frame = self.browser.wait_until(lambda: self.browser.run(script, f"{within} .frame", name))
        self.browser.run("arguments[0].scrollIntoView({block: 'center'})", frame)
        return frame

    def share_of_width(self, name: str) -> float:
        width = self.browser.despite_redraws(lambda: self.frame(name).rect["width"])
        return float((width + 1) / self.browser.box("#flame .picture")["width"])

    def click_bar(self, name: str) -> None:
        def click() -> None:
            frame = self.frame(name)
            self.browser.actions().move_to_element_with_offset(frame, frame.rect["width"] // 2 - 5, 0).click().perform()

        self.browser.despite_redraws(click)

    def click_name(self, name: str, within: str = "#flame") -> None:
        self.browser.despite_redraws(
            lambda: self.browser.actions().click(self.frame(name, within).find_element("css selector", "*")).perform()
        )

    def tooltip(self, name: str, within: str = "#flame") -> str:
        self.browser.despite_redraws(lambda: self.browser.actions().move_to_element(self.frame(name, within)).perform())
        return " ".join(self.browser.texts(f"{within} .tip > :not(dl), {within} .tip dl > *"))

    def colour(self, name: str, within: str = "#flame") -> str:
        return str(self.frame(name, within).value_of_css_property("background-color"))

    def test_from_a_frame_to_its_graph_and_back(self) -> None:
        import_stacks(self)
        self.open_output("report", "--flame")
        browser = self.browser
        self.assertAlmostEqual(self.share_of_width("route"), 0.4, delta=0.002)
        self.click_bar("route")
        browser.press("/", "COPY|tcp kernel")
        self.assertEqual(browser.text(".matched"), "Matches hold 57%, 40% in view")
        for _ in range(2):  # after Back, and in a new page
            self.assertAlmostEqual(self.share_of_width("query"), 0.75, delta=0.002)
            self.assertEqual(browser.texts(".frame.match"), ["copy", "copy"])
            self.click_name("query")  # it has no time of its own there
            browser.wait_for_function("query")
            self.assertTrue(browser.readable_blocks())
            browser.driver.back()
            browser.wait_for_function("Flame graph")
            self.assertAlmostEqual(self.share_of_width("query"), 0.75, delta=0.002)
            browser.open(browser.driver.current_url)
        browser.click("#flame [data-key='0']")
        for name, holder in (("main", "main"), ("checksum", "parse")):
            self.click_name(name)
            browser.wait_for_function(holder)
            self.assertTrue(browser.readable_blocks())
            browser.press("f")

    def test_kinds_tooltips_and_inlined_frames(self) -> None:
        import_stacks(self)
        self.open_output("report", "--flame")
        browser = self.browser
        kinds = ("parse", "checksum", "tcp_send", "[anonymous code]", "[truncated]")
        light = {self.colour(name) for name in kinds}
        browser.press("t")
        self.assertEqual(len(light | {self.colour(name) for name in kinds}), 2 * len(kinds))
        self.assertIn("Total 40%, 800 ms Self 15.0%, 300 ms From 800 samples", self.tooltip("parse"))
        self.assertIn("layers, inlined", self.tooltip("checksum"))
        self.assertIn("No graph: the kernel's code", self.tooltip("tcp_send"))
        self.assertIn("callers of these stacks were not found", self.tooltip("[truncated]"))
        self.assertEqual(browser.texts(".frame:is(.kernel, .jit, .marker) a"), [])
        self.click_name("tcp_send")
        self.assertIn("No graph", browser.text(".subject"))
        browser.press("0", "i")
        self.assertNotIn("checksum", browser.texts(".frame"))
        self.assertIn("Total 40%, 800 ms Self 35%, 700 ms", self.tooltip("parse"))

    def test_a_binary_keeps_its_callers_but_not_their_graphs(self) -> None:
        import_stacks(self)
        self.open_output("report", "--flame", "--binary", "[kernel]")
        self.assertEqual(self.browser.texts(".frame"), ["all", "_start", "main", "render", "sys_write", "tcp_send"])
        self.assertRegex(self.tooltip("main"), "Total 12.0%.*its binary is not in the selection")
        self.assertEqual(self.browser.texts(".frame a"), [])

    def test_keys_and_callers(self) -> None:
        import_stacks(self)
        self.open_output("report", "--flame")
        browser = self.browser
        browser.press(Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.RIGHT, " ")
        self.assertEqual((browser.text(".subject code"), self.share_of_width("render")), ("render", 1))
        browser.press("/", "copy", Keys.ENTER, "c")
        self.assertEqual(browser.text(".frame.focus"), "copy")
        self.assertAlmostEqual(self.share_of_width("checksum"), 1 / 9, delta=0.002)
        self.assertLess(self.frame("query").rect["y"], self.frame("copy").rect["y"])
        self.assertIn("Called this way 30%, 600 ms", self.tooltip("query"))
        frames = browser.texts(".frame")
        browser.press(Keys.UP, Keys.ENTER)
        browser.wait_for_function("query")
        browser.press("c")
        browser.wait_until(lambda: browser.text(".frame.focus") == "query")
        browser.press("a")
        self.assertEqual(browser.texts(".frame")[0], "all")
        self.open_output("report", "--flame", "copy")
        self.assertEqual(browser.texts(".frame"), frames)

    @chromium_only
    def test_a_narrow_window(self) -> None:
        import_stacks(self)
        self.open_output("report", "--flame")
        browser = self.browser
        size = {"width": 400, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.addCleanup(browser.driver.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        browser.wait_until(lambda: browser.box(".frame")["right"] < 400)
        self.click_bar("serve")
        self.assertLessEqual(browser.run("return document.body.scrollWidth"), 400)
        self.assertLess(browser.box(".subject a")["right"], 400)

    def test_100000_frames(self) -> None:
        chance = random.Random(1)
        names = ["serve", "route", "query", "render", "copy", "parse"]
        paths = [("_start", *chance.choices(names, k=40)) for _ in range(3000)]
        self.assertGreater(len({path[:depth] for path in paths for depth in range(42)}), 100_000)
        import_stacks(self, Counter(" ".join(path) for path in paths))
        self.open_output("report", "--flame")
        browser = self.browser
        self.assertLess((self.folder / "page.html").stat().st_size, 500_000)
        browser.press("/", "copy", Keys.ENTER, "c")
        self.assertEqual(browser.text(".frame.focus"), "copy")
        self.assertIn(f"{sum('copy' in path for path in paths):,} samples", self.tooltip("copy"))
        self.assertLess(browser.run("return document.querySelectorAll('#flame *').length"), 1000)

    def test_hostile_names_stay_text(self) -> None:
        copy = self.folder / "<b>&\"'<!--"
        self.execute("objcopy", "--redefine-sym", f"route={HOSTILE}\x1b", layers(), copy)
        import_stacks(self, copy=copy)
        import_stacks(self, SLOWER_COPY, "--db", "b.db", copy=copy)
        browser = self.browser
        for words in (("diff", "cfgprof.db", "b.db"), ("report", "--flame", HOSTILE + "\x1b")):
            self.open_output(*words)
            label = next(text for text in browser.texts(".frame") if "alert" in text)
            self.assertIn(f"{HOSTILE}\\x1b {copy.name} ", self.tooltip(label))
            self.assertEqual(browser.texts("img, #flame :is(script, b:not(p b))"), [])
        self.assertIn("alert", browser.text(".frame.focus"))

    def test_a_diff_colours_only_what_changed(self) -> None:
        import_stacks(self)
        import_stacks(self, SLOWER_COPY, "--db", "b.db", program=layers("-DREBUILT"))
        self.open_output("diff", "cfgprof.db", "b.db")
        browser = self.browser
        self.assertEqual(browser.texts(".frame.rise"), ["all", "_start", "main", "serve", "route", "query", "copy"])
        self.assertEqual(browser.texts(".frame.fall"), [])
        self.assertNotEqual(self.colour("route"), self.colour("parse"))
        self.assertIn("Net change within noise", self.tooltip("parse"))
        self.assertRegex(
            self.tooltip("route"), r"Net change \+11[23]% \(noise ±\d+%\) Total 800 ms → 1.70 s .*only of the"
        )
        link = browser.find(".frame.rise a").get_dom_attribute("href")
        self.assertRegex(browser.text(link), "^copy in layers@")

    def test_the_dashboard_follows_its_selection(self) -> None:
        import_stacks(self, STACKS, "--label", "zone=east")
        import_stacks(self, SLOWER_COPY, "--label", "zone=west")
        browser = self.browser
        site = f"http://127.0.0.1:{self.serve()}"
        browser.open(f"{site}/dashboard?before.label=zone%3Deast&after.label=zone%3Dwest")
        self.assertAlmostEqual(self.share_of_width("route"), 2500 / 4900, delta=0.002)
        self.assertIn("Net change +", self.tooltip("route", "#change-flame"))
        self.click_name("route", "#change-flame")
        browser.wait_for_function("route")
        self.assertIn("zone=west", browser.text("#overview"))
        browser.press("f")
        self.assertAlmostEqual(self.share_of_width("route"), 1700 / 2900, delta=0.002)

        browser.open(f"{site}/dashboard")
        self.click_bar("serve")
        browser.run(
            "Array.from(document.querySelectorAll('#groups .row')).find(e => /east/.test(e.textContent)).click()"
        )
        browser.wait_until(lambda: re.match("2,000 samples", browser.text("#flame .summary")))
        self.click_name("route")
        browser.wait_for_function("route")
        browser.driver.back()
        self.assertAlmostEqual(self.share_of_width("route"), 0.5, delta=0.002)

    def test_without_stacks_the_pages_say_so(self) -> None:
        self.walk_through(compiled("explored.c", "gcc", "-O2", "-g"))
        self.open_output("report")
        browser = self.browser
        self.assertFalse(browser.find("#to-flame").is_displayed())
        site = f"http://127.0.0.1:{self.serve()}"
        for page in ("/#flame", "/dashboard"):
            browser.open(site + page)
            self.assertIn("have no stacks", browser.text("#flame"))
