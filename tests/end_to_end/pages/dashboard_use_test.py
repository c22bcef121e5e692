"""The dashboard never shows old numbers under a new heading, and says why it shows none."""

import signal

from selenium.webdriver import Keys

from support.perf_data import Event, Recording
from support.programs import compiled
from support.service_recording import TIMES, Service
from support.two_zones import DashboardTest
from support.walk_recording import BASE, PID

ZONES = "before.label=zone%3Deast&after.label=zone%3Dwest"


class Selection(DashboardTest):
    def test_fields_that_a_link_picked_up_are_ignored(self) -> None:
        self.open(f"utm_source=mail&{ZONES}")
        self.assertEqual(self.browser.text("#notice") + self.browser.text("#filters"), "")
        self.assertEqual(self.browser.texts("#changes code")[0], "route")

    def test_the_advice_fits_what_was_selected(self) -> None:
        for fields, advice in (("until=9h", "Choose a longer time."), ("label=zone%3Dnorth", "Remove a filter.")):
            self.open(fields)
            self.assertEqual(self.browser.text("#notice"), f"No samples match. {advice}")
        self.cfgprof("estimate", "/bin/true", "--db", "empty.db")
        self.port = self.serve("0", "--db", "empty.db")
        self.open()
        self.assertIn("no samples yet", self.browser.text("#notice"))

    def test_long_host_names_are_shown_whole(self) -> None:
        self.store("payments-api-" * 5 + "0007.eu-west-1.example", self.old.recording(3, period=10_000), age=0)
        self.open()
        names = "return Array.from(document.querySelectorAll('.row > span:first-child'))"
        self.assertEqual(self.browser.run(names + ".filter(e => e.scrollWidth > e.clientWidth).length"), 0)

    def test_focus_stays_on_a_choice_and_back_undoes_one_step(self) -> None:
        browser = self.browser
        self.open()
        browser.find("[aria-label=Hosts] button[title^=east]").send_keys(Keys.ENTER)
        browser.settle()
        self.assertEqual(browser.texts("#filters button"), ["host=east"])
        browser.press(Keys.ENTER)
        browser.settle()
        self.assertEqual(browser.texts("#filters button"), [])
        for _ in range(2):
            self.click("[data-since='6h']")
        browser.driver.back()
        browser.wait_until(lambda: browser.texts("#ranges [aria-pressed=true]") == ["All"])


class Comparing(DashboardTest):
    def test_a_result_goes_with_the_sides_that_it_names(self) -> None:
        browser = self.browser
        self.open(f"build={self.new.build_id}&before.build={self.old.build_id}&after.build={self.new.build_id}")
        self.assertEqual(browser.texts("#changes code"), ["route", "route"])
        self.assertIn(self.old.build_id[:8], browser.text("#before :checked"))
        self.click("#before option[value*=zone]")
        self.assertEqual(browser.text("#changes"), "")

    def test_a_changed_jump_has_its_line_and_leads_to_its_block(self) -> None:
        browser = self.browser
        self.open(ZONES)
        (branch,) = self.json("diff", "label.zone=east", "label.zone=west")["branches"]
        self.assertRegex(branch["source"], r"\Aservice\.c:\d+\Z")
        way = f"{branch['source']} to {branch['leads_to']}"
        self.assertIn(way, self.cfgprof("diff", "label.zone=east", "label.zone=west").stdout)
        self.assertIn(way, browser.text("#changes"))
        browser.find("#changes a[href*=block]").click()
        browser.wait_for_function("route")
        self.assertEqual(browser.find(".block.selected").get_dom_attribute("id"), f"B{branch['block']}")

    def test_functions_of_one_side_are_listed(self) -> None:
        renamed = Service(compiled("service.c", "gcc", "-O1", "-fPIE", "-pie", "-Dreply=answer"))
        times = {name.replace("reply", "answer"): time for name, time in TIMES.items()}
        self.store("north", renamed.recording(3, times, period=10_000), age=0)
        self.open("before.label=zone%3Deast&after.label=zone%3Dnorth")
        self.assertRegex(self.browser.text("#changes"), r"Not matched.*answer")

    def store_plain_samples(self, zone: str, divisor: int) -> None:
        event, program = Event(period=10_000, branch_filter=0), self.old.program
        records = [event.exec(1, PID, "service"), event.map(2, PID, BASE, program.stat().st_size, str(program))]
        for name, time in TIMES.items():  # all in one arm of a jump, as no branch record has it
            at = max(int(edge["to"], 16) for edge in self.old.functions[name]["edges"] if edge["kind"] == "taken")
            records += [event.sample(3 + len(records) + i, PID, BASE + at, []) for i in range(time // divisor)]
        self.store(zone, Recording([event], {str(program): self.old.build_id}).as_file(records), age=0)

    def test_a_few_samples_of_another_source_change_nothing(self) -> None:
        self.store_plain_samples("east", 1000)
        diff = self.json("diff", "label.zone=east", "label.zone=west")
        self.assertNotEqual(diff["before"]["sources"], diff["after"]["sources"])
        self.assertEqual((len(diff["branches"]), diff["notes"]), (1, []))

    def test_sides_with_different_sources_are_compared_only_by_time(self) -> None:
        self.store_plain_samples("plain", 10)
        diff = self.json("diff", "label.zone=east", "label.zone=plain")
        self.assertNotEqual(diff["before"]["sources"], diff["after"]["sources"])
        self.assertEqual(diff["branches"], [])
        self.assertFalse(any(each.get("changed_blocks") for each in diff["functions"]))
        self.open("before.label=zone%3Deast&after.label=zone%3Dplain")
        self.assertIn("different sources", self.browser.text("#changes"))


class Server(DashboardTest):
    def test_a_slow_or_stopped_server_shows_as_such(self) -> None:
        browser = self.browser
        self.open()
        self.server.send_signal(signal.SIGSTOP)
        try:
            browser.find("[data-since='1h']").click()
            browser.wait_until(
                lambda: "Waiting" in browser.find("body").text and "route" not in browser.find("body").text
            )
        finally:
            self.server.send_signal(signal.SIGCONT)
        browser.settle()
        self.assertEqual(browser.texts("[aria-label=zone] button"), ["west 100%"])

        self.server.terminate()
        self.server.wait()
        self.click("[data-since='6h']")
        self.assertIn("does not answer", browser.text("#notice"))
        self.assertNotIn("route", browser.find("body").text)
        self.serve(f"127.0.0.1:{self.port}")
        self.click("#notice .retry")
        self.assertEqual(len(browser.texts("[aria-label=zone] button")), 2)
        self.expect_failed_requests()
