"""What the tests of the dashboard share."""

import contextlib
import os
import sqlite3
import time

from support.browser import PageTest
from support.programs import compiled
from support.service_recording import ODDS, TIMES, Service
from support.serving import ServeTest

HOUR = 3600


class TwoZones(ServeTest):
    """`east` ran one build two hours ago. `west` has just run another, with a slower `route` and one jump changed."""

    def setUp(self) -> None:
        super().setUp()
        self.old = Service(compiled("service.c", "gcc", "-O1", "-g", "-fPIE", "-pie"))
        self.new = Service(compiled("service.c", "gcc", "-O1", "-g", "-fPIE", "-pie", "-DREBUILT"))
        self.store("east", self.old.recording(1, period=10_000), age=2 * HOUR)
        self.store("west", self.new.recording(2, TIMES | {"route": 6000}, ODDS | {0x1204: 0.6}, period=10_000), age=60)
        self.port = self.serve()

    def store(self, zone: str, recording: bytes, age: int) -> None:
        file = self.folder / "perf.data"
        file.write_bytes(recording)
        os.utime(file, (time.time() - age,) * 2)
        self.cfgprof("import", "--label", f"zone={zone}", "--label", f"only_{zone}=yes", file)
        with contextlib.closing(sqlite3.connect(self.database)) as database, database:
            database.execute("UPDATE runs SET host = ? WHERE id = (SELECT max(id) FROM runs)", (zone,))
            database.execute("INSERT OR REPLACE INTO series_labels SELECT max(id), 'host', ? FROM series", (zone,))


class DashboardTest(PageTest, TwoZones):
    def open(self, fields: str = "", login: str = "") -> None:
        self.browser.open(f"http://{login}127.0.0.1:{self.port}/dashboard?{fields}")

    def click(self, selector: str) -> None:
        self.browser.find(selector).click()
        self.browser.settle()
