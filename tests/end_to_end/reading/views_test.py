"""The SQL views, as docs/reference/formats/database.md shows them, in the sqlite3 shell."""

import contextlib
import json
import re
import sqlite3
from typing import Any

from support.programs import HERE, ProgramTest

DOCS = (
    (HERE.parent.parent / "docs/reference/formats/database.md").read_text().split("## SQL views")[1].split("\n## ")[0]
)


class Views(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        with contextlib.closing(sqlite3.connect(self.database)) as connection:
            connection.executescript((HERE.parent / "storage/sqlite/databases/version_1.sql").read_text())
        self.cfgprof("merge", "--db", "all.db", self.database)

    def sql(self, text: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = json.loads(self.execute("sqlite3", "-json", "all.db", text).stdout or "[]")
        return rows

    def test_the_documented_columns_are_all_there_is(self) -> None:
        documented = {
            view: ["start_time", "end_time", "host", *re.findall(r"`(\w+)`", columns)]
            for view, columns in re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", DOCS, re.MULTILINE)
        }
        views = [row["name"] for row in self.sql("SELECT name FROM sqlite_schema WHERE type = 'view'")]
        self.assertEqual(documented, {view: list(self.sql(f"SELECT * FROM {view}")[0]) for view in views})

    def test_the_examples_give_what_cfgprof_does(self) -> None:
        self.sql("UPDATE windows SET start_time = (unixepoch() - 20) * 1e9, end_time = (unixepoch() - 10) * 1e9")
        busiest, by_version, cost, drops = map(self.sql, re.findall(r"^SELECT.*?;$", DOCS, re.MULTILINE | re.DOTALL))
        self.assertEqual({row["binary_path"] for row in busiest}, {self.json("top")[0]["binary"]})
        self.assertEqual({row["version"]: row["samples"] for row in by_version}["1"], 46)
        self.assertEqual(sum(row["kept"] for row in cost), 146)
        self.assertEqual(sum(row["dropped"] for row in cost), 3)
        self.assertEqual([(row["reason"], row["samples"]) for row in drops], [("lost", 3)])

    def test_times_are_utc(self) -> None:
        (row,) = self.sql("SELECT start_time, end_time FROM binary_time WHERE source = 'hardware'")
        self.assertEqual(row, {"start_time": "2026-01-31 14:00:00", "end_time": "2026-01-31 14:00:10"})

    def test_every_unit_weighs_as_it_does_in_top(self) -> None:
        for unit in ("nanoseconds", "cycles", "instructions", "branches", "taken-branches"):
            self.sql(f"UPDATE series SET unit = '{unit}' WHERE source = 'hardware'")
            with self.subTest(unit):
                seconds = {row["source"]: row["cpu_seconds"] for row in self.sql("SELECT * FROM binary_time")}
                self.assertAlmostEqual(seconds["timer"], 0.129247442)
                self.assertAlmostEqual(seconds["hardware"] / sum(seconds.values()), self.hardware_share())

    def test_other_events_are_no_time(self) -> None:
        self.sql("UPDATE series SET unit = 'events' WHERE source = 'hardware'")
        rows = self.sql("SELECT samples, cpu_seconds FROM binary_time WHERE source = 'hardware'")
        self.assertEqual(rows, [{"samples": 100, "cpu_seconds": 0}])

    def hardware_share(self) -> float:
        """`top` gives shares by build, so that source's samples get a build of their own."""
        self.sql(
            "INSERT OR IGNORE INTO modules VALUES (9, 'path:x', 'kernel', 'x', '', NULL, NULL, '');"
            "UPDATE evidence SET module = 9 WHERE series = (SELECT id FROM series WHERE source = 'hardware')"
        )
        return float(next(row["share"] for row in self.json("top", "--db", "all.db") if row["binary"] == "x"))
