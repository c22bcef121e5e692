"""Both pages on a real recording by the timer, which has time but sees no branches."""

from support.browser import PageTest
from support.programs import ROOT, SamplingTest
from support.serving import ServeTest


class Timer(PageTest, SamplingTest, ServeTest):
    def check_text(self) -> None:
        self.assertNotRegex(self.browser.find("body").text, r"NaN|undefined|null|Infinity")

    def test_from_the_dashboard_to_a_graph_and_its_tabs(self) -> None:
        self.execute("gcc", "-O2", "-g", ROOT / "bench/programs/planted/filter.c", "-o", "filter")
        self.record("./filter")
        hottest = self.json("top")[0]["function"]
        browser = self.browser
        browser.open(f"http://127.0.0.1:{self.serve()}/dashboard")
        self.assertEqual(browser.texts("#functions code")[0], hottest)
        self.check_text()

        browser.click("#functions a[href]")
        browser.wait_for_function(hottest)
        self.assertIn("timer", browser.find("body").text)
        self.assertTrue(browser.readable_blocks())
        tabs = browser.texts("#tabs button")
        self.assertGreaterEqual(len(tabs), 3)
        for number in range(len(tabs)):
            browser.click(f"#tabs button:nth-of-type({number + 1})")
            browser.settle()
            self.check_text()
        self.assertNotIn("simulated on", browser.text("body"))
