"""Debian's Chromium, driven as a reader would drive it. It can reach no host but 127.0.0.1."""

import os
import unittest
from collections.abc import Callable
from typing import Any

from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.options import Options
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.chrome.webdriver import WebDriver
from selenium.webdriver.support.wait import WebDriverWait

from support.programs import TIMEOUT_SECONDS

# The blocks that are wholly on the canvas, in letters at least 9 pixels high.
READABLE_BLOCKS = """
  const frame = document.getElementById("canvas").getBoundingClientRect();
  return Array.from(document.querySelectorAll("#world .block")).filter((block) => {
    const box = block.getBoundingClientRect();
    return box.left >= frame.left && box.right <= frame.right && box.top >= frame.top && box.bottom <= frame.bottom &&
        block.getCTM().a * parseFloat(getComputedStyle(block).fontSize) >= 8.99;
  }).map((block) => block.id);"""


class Browser:
    def __init__(self) -> None:
        options: Any = Options
        chosen = options()
        for argument in (
            "--headless",
            "--disable-gpu",
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--no-proxy-server",
            "--window-size=1600,1100",
            *(["--no-sandbox"] if os.geteuid() == 0 else []),  # without which it refuses to run as root
        ):
            chosen.add_argument(argument)
        chosen.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver: Any = WebDriver(service=Service("/usr/bin/chromedriver"), options=chosen)
        self.driver.set_script_timeout(TIMEOUT_SECONDS)

    def open(self, url: str) -> None:
        """A file is opened with the network off."""
        self.driver.set_network_conditions(offline=url.startswith("file:"), latency=0, throughput=-1)
        self.driver.get("about:blank")
        self.driver.get(url)
        self.wait_until(lambda: self.run("return document.body.ariaBusy") == "false")

    def wait_until(self, condition: Callable[[], object]) -> None:
        waiter: Any = WebDriverWait(self.driver, TIMEOUT_SECONDS, poll_frequency=0.02)
        waiter.until(lambda _: condition())

    def wait_for_function(self, name: str) -> None:
        self.wait_until(lambda: self.text("#name") == name)

    def run(self, script: str, *arguments: object) -> Any:
        return self.driver.execute_script(script, *arguments)

    def find(self, selector: str) -> Any:
        return self.driver.find_element("css selector", selector)

    def texts(self, selector: str) -> list[str]:
        return list(
            self.run("return Array.from(document.querySelectorAll(arguments[0]), e => e.textContent)", selector)
        )

    def text(self, selector: str) -> str:
        return "\n".join(self.texts(selector))

    def box(self, selector: str) -> dict[str, float]:
        return dict(self.run("return arguments[0].getBoundingClientRect().toJSON()", self.find(selector)))

    def actions(self) -> Any:
        chains: Any = ActionChains
        return chains(self.driver, duration=0)

    def click(self, selector: str) -> None:
        self.actions().click(self.find(selector)).perform()

    def press(self, *keys: str) -> None:
        self.actions().send_keys(*keys).perform()

    def readable_blocks(self) -> set[str]:
        return set(self.run(READABLE_BLOCKS))

    def console(self) -> list[str]:
        """What it has logged since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]


class PageTest(unittest.TestCase):
    """Its tests share a browser, and must leave nothing in its console."""

    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.driver.quit)

    def tearDown(self) -> None:
        self.assertEqual(self.browser.console(), [])
