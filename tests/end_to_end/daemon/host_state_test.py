"""What the dashboard says of a real daemon, while it runs and after it has stopped."""

import contextlib
import sqlite3

from daemon.service_test import ServiceTest
from support.browser import PageTest
from support.programs import SLOWNESS
from support.serving import ServeTest

# With a sanitizer, a daemon really is over its budget.
HEARD = (["ok"], ["▲ over budget"]) if SLOWNESS > 1 else (["ok"],)


class HostState(PageTest, ServeTest, ServiceTest):
    def state_shown(self, fields: str = "") -> list[str]:
        self.browser.open(f"http://127.0.0.1:{self.port}/dashboard?{fields}")
        return self.browser.texts("#collectors .row:not(.heading) > :nth-child(2)")

    def change(self, statement: str) -> None:
        with contextlib.closing(sqlite3.connect(self.database)) as database, database:
            database.execute(statement)

    def let_pass(self, seconds: int) -> None:
        self.change(f"UPDATE windows SET start_time = start_time - {seconds}e9, end_time = end_time - {seconds}e9")

    def test_a_daemon_that_stops_is_silent_whatever_is_selected(self) -> None:
        options = ("--flush-interval", "200ms", "--label", "host=web1", "--pid", self.start_target())
        daemon = self.start_service(*self.collect_options, *options)
        self.assertIn("READY=1", self.next_state())
        self.port = self.serve()
        self.wait_until("it is listed", lambda: bool(self.state_shown()))
        self.assertIn(self.state_shown(), HEARD)
        self.stop_service(daemon)

        self.let_pass(120)
        for fields in ("", "label=host%3Dweb1", "label=command%3Dratios", "since=1m"):
            self.assertEqual(self.state_shown(fields), ["▲ silent"], fields)
        self.assertIn(self.state_shown("until=100s"), HEARD, "it had not been missed yet")
        self.let_pass(3 * 86400)
        self.assertEqual(self.state_shown("since=1h"), ["▲ silent"])
        self.assertEqual(self.state_shown(), ["▲ silent"])
        self.assertIn("1 silent", self.browser.text("#figures"))
