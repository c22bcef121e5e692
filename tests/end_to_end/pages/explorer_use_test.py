"""The explorer keeps what the user chose in sight, and says what it does not show."""

import re
import shutil
import signal
from pathlib import Path

from selenium.webdriver import Keys

from support import wide_switch
from support.browser import PageTest
from support.programs import compiled
from support.serving import ServeTest

TEMPLATES = """
struct Parser { __attribute__((noinline)) static int parse(int n) { return n % 7 ? n : 3; } };
struct a_very_long_name_that_makes_the_list_hide_the_arguments_of_parse {};
volatile int sink;
template <typename T> __attribute__((noinline)) void visit_every_node_of_the_tree(int n) {
  for (int i = 0; i < n; ++i) sink = sink * 3 + i;
}
int main(int argc, char**) {
  visit_every_node_of_the_tree<a_very_long_name_that_makes_the_list_hide_the_arguments_of_parse>(argc);
  return Parser::parse(argc);
}
"""


class ExplorerTest(PageTest, ServeTest):
    def open_file(self, *words: str) -> None:
        self.cfgprof("report", *words, "-o", "page.html")
        self.browser.open((self.folder / "page.html").as_uri())

    def open_live(self, name: str, fields: str = "") -> None:
        self.port = self.serve()
        self.browser.open(f"http://127.0.0.1:{self.port}/?{fields}")
        self.browser.press("/", name, Keys.ENTER)
        self.browser.wait_for_function(name)

    def walk_through_tally(self) -> None:
        self.walk_through(compiled("explored.c", "gcc", "-O2", "-g"))


class InSight(ExplorerTest):
    def test_unfolding_shows_a_new_block(self) -> None:
        wide_switch.write(self.folder / "wide", self.folder / "wide.data")
        self.cfgprof("import", "wide.data")
        self.open_file()
        browser = self.browser
        for _ in range(3):
            before = set(browser.run("return Array.from(document.querySelectorAll('.block'), e => e.id)"))
            browser.press("+++", "m")
            self.assertTrue(browser.readable_blocks() - before)

    def test_a_wide_tab_does_not_cover_the_selected_block(self) -> None:
        self.walk_through_tally()
        self.open_file("tally")
        browser = self.browser
        browser.press("+++", "n")
        block, canvas = browser.box(".block.selected"), browser.box("#canvas")
        right, down = canvas["right"] - 30 - block["right"], canvas["top"] + canvas["height"] / 2 - block["top"]
        browser.actions().drag_and_drop_by_offset(browser.find("#canvas"), int(right), int(down)).perform()
        self.assertGreater(browser.box(".block.selected")["right"], canvas["right"] - 100)
        selected = browser.find(".block.selected").get_dom_attribute("id")
        self.assertIn(selected, browser.readable_blocks())
        browser.click("[data-tab=source]")
        browser.wait_until(lambda: selected in browser.readable_blocks())

    def test_a_narrow_window_has_the_details_beside_the_graph(self) -> None:
        self.walk_through_tally()
        browser = self.browser
        size = browser.driver.get_window_size()
        self.addCleanup(browser.driver.set_window_size, size["width"], size["height"])
        browser.driver.set_window_size(600, 900)
        self.open_file("tally")
        browser.press("n")
        height = browser.run("return innerHeight")
        for part in (".block.selected", "#details .figures"):
            self.assertTrue(0 <= browser.box(part)["top"] and browser.box(part)["bottom"] <= height, part)


class Clicks(ExplorerTest):
    def test_after_a_click_in_the_list_the_keys_are_for_the_graph(self) -> None:
        self.walk_through_tally()
        self.open_file("weigh")
        browser = self.browser
        browser.click(".row[title^=tally]")
        browser.wait_for_function("tally")
        before = browser.box("#world")["top"]
        browser.press(Keys.DOWN)
        self.assertLess(browser.box("#world")["top"], before)

    def test_an_edge_s_label_selects_its_block(self) -> None:
        self.walk_through_tally()
        self.open_file("weigh")
        self.browser.click("#world .label")
        (source,) = re.findall(r"(B\d+) ->", self.browser.texts("#world .label")[0])
        self.assertEqual(self.browser.find(".block.selected").get_dom_attribute("id"), source)

    def test_a_search_prefers_the_name_to_hidden_arguments(self) -> None:
        (self.folder / "tree.cpp").write_text(TEMPLATES)
        self.execute("g++", "-O1", "tree.cpp", "-o", "tree")
        self.walk_through(self.folder / "tree")
        self.open_file("main")
        browser = self.browser
        for _ in range(2):  # whichever of the two is first in the list
            browser.press("/", "parse")
            self.assertEqual([name[:13] for name in browser.texts(".row b")], ["Parser::parse", "visit_every_n"])
            browser.click("[data-sort=share]")

    def test_the_theme_outlasts_the_page(self) -> None:
        self.walk_through_tally()
        self.open_live("tally")
        ink = "return getComputedStyle(document.body).color"
        before = self.browser.run(ink)
        self.browser.press("t")
        self.browser.open(f"http://127.0.0.1:{self.port}/dashboard")
        self.assertNotEqual(self.browser.run(ink), before)


class Contents(ExplorerTest):
    def test_the_cases_of_a_switch_have_their_values(self) -> None:
        cases = "".join(f"case {value}: sink = sink * {value + 9}; break;" for value in range(97, 104))
        (self.folder / "pick.c").write_text(f"volatile int sink; int main(int n) {{ switch (n) {{ {cases} }} }}")
        self.execute("gcc", "-O2", "pick.c", "-o", "pick")
        self.walk_through(self.folder / "pick")
        self.open_file("main")
        self.assertCountEqual(re.findall(r"case (\d+)", self.browser.text(".block .title")), map(str, range(97, 104)))

    def test_cold_callees_are_listed_apart(self) -> None:
        self.walk_through_tally()
        self.open_file("tally")
        self.assertRegex(self.browser.text("#details"), r"Calls.*weigh.*never seen.*abort")

    def test_the_pipeline_follows_the_selection(self) -> None:
        self.walk_through_tally()
        browser = self.browser
        entry = "#world .block:has(.title) .title"

        def select_entry() -> str:
            browser.press("0")
            (title,) = (each for each in browser.texts(entry) if "entry" in each)
            browser.click(f"#{title.split()[0]} .title")
            return title.split()[0]

        self.open_file("tally")
        browser.click("[data-tab=pipeline]")
        loop = browser.texts("#details .chip")
        block = select_entry()
        self.assertNotIn(block, loop)
        self.assertIn(f"--timeline --block {block}", browser.text("#details"))
        browser.click("#details .retry")
        self.assertEqual(browser.texts("#details .chip"), loop)

        self.open_live("tally")
        browser.click("[data-tab=pipeline]")
        browser.wait_until(lambda: browser.texts("#details .chip") == loop)
        select_entry()
        browser.wait_until(lambda: browser.texts("#details .chip") == [block])

    def test_a_page_of_one_binary_says_so_and_has_no_dead_links(self) -> None:
        (self.folder / "helper.c").write_text("volatile int sink; int help(int n) { return n % 3 ? sink : n / 5; }")
        (self.folder / "app.c").write_text("int help(int); int main(int n) { while (help(n)) n++; }")
        self.execute("gcc", "-O1", "-shared", "-fPIC", "helper.c", "-o", "libhelper.so")
        self.execute("gcc", "-O1", "app.c", "-L.", "-lhelper", "-o", "app")
        for name in ("app", "libhelper.so"):
            self.walk_through(self.folder / name)
        browser = self.browser
        self.open_file("main")
        self.assertEqual(browser.texts(".callee[href] code"), ["help"])
        build = self.json("estimate", "app")["binary"]["build_id"]
        for is_live in (False, True):
            if is_live:
                self.open_live("main", f"build={build}")
            else:
                self.open_file("main", "--binary", "app")
            self.assertIn("only the functions of app", browser.text("#notes"))
            self.assertEqual(browser.texts(".callee:not([href]) code"), ["help"])
            browser.press("/", Keys.BACKSPACE)
            self.assertEqual(set(browser.texts(".row small")), {"app"})


class Server(ExplorerTest):
    def test_a_linked_callee_without_samples_can_be_found(self) -> None:
        wide_switch.write(self.folder / "wide", self.folder / "wide.data")
        self.cfgprof("import", "wide.data")
        program = Path(shutil.copy(compiled("explored.c", "gcc", "-O2", "-g"), self.folder))
        self.cfgprof("estimate", program, "--db", self.database)
        profile = self.json("estimate", program, "--function", "tally")
        key = f"{profile['binary']['build_id']}%2B{profile['functions'][0]['address']}"
        browser = self.browser
        browser.open(f"http://127.0.0.1:{self.serve()}/?utm_source=mail#f={key}")
        self.assertEqual(browser.text("#name"), "tally")
        browser.press("/", "weigh", Keys.ENTER)
        browser.wait_for_function("weigh")

    def test_a_slow_or_stopped_server_shows_as_such(self) -> None:
        self.walk_through_tally()
        self.open_live("tally")
        browser = self.browser
        self.server.send_signal(signal.SIGSTOP)
        try:
            browser.press("/", "weigh", Keys.ENTER)
            browser.wait_until(lambda: "Waiting" in browser.find("#notice").text)
            self.assertEqual(browser.text("#world") + browser.text("#details") + browser.text("#facts"), "")
        finally:
            self.server.send_signal(signal.SIGCONT)
        browser.wait_for_function("weigh")

        self.server.terminate()
        self.server.wait()
        browser.press("/", "tally", Keys.ENTER)
        browser.wait_until(lambda: "does not answer" in browser.text("#notice"))
        self.serve(f"127.0.0.1:{self.port}")
        browser.click("#notice .retry")
        browser.wait_until(browser.readable_blocks)
        self.expect_failed_requests()
