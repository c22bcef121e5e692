"""Chromium, or with CFGPROF_BROWSER=firefox Firefox, driven as a reader would drive it. It reaches only loopback."""

import os
import re
import tempfile
import unittest
from collections.abc import Callable
from typing import Any

from selenium import webdriver
from selenium.common.exceptions import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver.chrome.service import Service as ChromiumService
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.wait import WebDriverWait

from support.programs import TIMEOUT_SECONDS
from support.servers import server_folder

IS_FIREFOX = os.environ.get("CFGPROF_BROWSER") == "firefox"
chromium_only = unittest.skipIf(IS_FIREFOX, "it needs Chromium's debugging protocol")
selenium: Any = webdriver  # which has no types

# The blocks that are wholly on the canvas, in letters at least 9 pixels high.
READABLE_BLOCKS = """
  const frame = document.getElementById("canvas").getBoundingClientRect();
  return Array.from(document.querySelectorAll("#world .block")).filter((block) => {
    const box = block.getBoundingClientRect();
    return box.left >= frame.left && box.right <= frame.right && box.top >= frame.top && box.bottom <= frame.bottom &&
        block.getCTM().a * parseFloat(getComputedStyle(block).fontSize) >= 8.99;
  }).map((block) => block.id);"""


def start_chromium() -> Any:
    options = selenium.ChromeOptions()
    for argument in (
        "--headless",
        "--disable-gpu",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--no-proxy-server",
        "--window-size=1600,1100",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),  # without which it refuses to run as root
    ):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return selenium.Chrome(service=ChromiumService("/usr/bin/chromedriver"), options=options)


def start_firefox(log: str) -> Any:
    options = selenium.FirefoxOptions()
    options.binary_location = "/usr/bin/firefox-esr"
    for argument in ("--headless", "--width=1600", "--height=1100"):
        options.add_argument(argument)
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    service = FirefoxService(str(server_folder("geckodriver") / "bin/geckodriver"), log_path=log)
    return selenium.Firefox(service=service, options=options)


class Browser:
    def __init__(self) -> None:
        self.log = tempfile.NamedTemporaryFile("r", errors="replace")  # Firefox writes its console there
        self.driver = start_firefox(self.log.name) if IS_FIREFOX else start_chromium()
        self.driver.set_script_timeout(TIMEOUT_SECONDS)

    def open(self, url: str) -> None:
        """Chromium opens a file with the network off."""
        if not IS_FIREFOX:
            self.driver.set_network_conditions(offline=url.startswith("file:"), latency=0, throughput=-1)
        self.driver.get("about:blank")
        self.driver.get(url)
        self.settle()

    def settle(self) -> None:
        self.wait_until(lambda: self.run("return document.body.ariaBusy") == "false")

    def wait_until(self, condition: Callable[[], object]) -> Any:
        """The page may replace an element between finding it and using it, which means "not yet"."""
        redrawn = (NoSuchElementException, StaleElementReferenceException)
        waiter: Any = WebDriverWait(self.driver, TIMEOUT_SECONDS, poll_frequency=0.02, ignored_exceptions=redrawn)
        return waiter.until(lambda _: condition())

    def despite_redraws(self, action: Callable[[], object]) -> Any:
        """`action` must find its elements itself, since it is repeated if they are replaced."""
        return self.wait_until(lambda: [action()])[0]

    def wait_for_function(self, name: str) -> None:
        self.wait_until(lambda: self.text("#name") == name)
        self.settle()

    def run(self, script: str, *arguments: object) -> Any:
        return self.driver.execute_script(script, *arguments)

    def find(self, selector: str) -> Any:
        return self.driver.find_element("css selector", selector)

    def texts(self, selector: str) -> list[str]:
        script = "return Array.from(document.querySelectorAll(arguments[0]), e => e.textContent)"
        return list(self.run(script, selector) or [])  # Firefox gives nothing while it leaves a page

    def text(self, selector: str) -> str:
        return "\n".join(self.texts(selector))

    def box(self, selector: str) -> dict[str, float]:
        script = "return arguments[0].getBoundingClientRect().toJSON()"
        return dict(self.despite_redraws(lambda: self.run(script, self.find(selector))))

    def actions(self) -> Any:
        return selenium.ActionChains(self.driver, duration=0)

    def click(self, selector: str) -> None:
        self.despite_redraws(lambda: self.actions().click(self.find(selector)).perform())

    def press(self, *keys: str) -> None:
        self.actions().send_keys(*keys).perform()

    def readable_blocks(self) -> set[str]:
        return set(self.run(READABLE_BLOCKS))

    def console(self) -> list[str]:
        """What it has logged since the last call."""
        if IS_FIREFOX:
            return re.findall(r"JavaScript error: (?:file|http):.*", self.log.read())
        return [entry["message"] for entry in self.driver.get_log("browser")]


class PageTest(unittest.TestCase):
    """Its tests share a browser, and must leave nothing in its console."""

    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.driver.quit)

    def expect_failed_requests(self) -> None:
        self.assertEqual([line for line in self.browser.console() if "Failed to load resource" not in line], [])

    def tearDown(self) -> None:
        self.browser.run("try { localStorage.clear(); } catch {}")
        logged = self.browser.console()
        # The server stops next. A request that the page still has open would fail in the following test's console.
        self.browser.driver.get("about:blank")
        self.browser.console()
        self.assertEqual(logged, [])
