"""Databases with rebuilt programs, several events and kernel time, made of seeded recordings."""

import contextlib
import os
import shutil
import sqlite3
import struct
import subprocess
import time
from collections.abc import Mapping

from support.serving import ServeTest
from support.service_recording import Service
from support.programs import compiled


class SelectionTest(ServeTest):
    """`old` and `new` are two builds of the program at `path`."""

    def setUp(self) -> None:
        super().setUp()
        self.old = Service(compiled("service.c", "gcc", "-O1", "-g", "-fPIE", "-pie"))
        self.new = Service(compiled("service.c", "gcc", "-O1", "-g", "-fPIE", "-pie", "-DREBUILT"))
        self.path = self.folder / "service"
        self.runs = 0

    def sql(self, text: str, *values: object) -> None:
        with contextlib.closing(sqlite3.connect(self.database)) as database, database:
            database.execute(text, values)

    def add_run(
        self, service: Service, times: Mapping[str, float], program: str = "record", period: int = 1000
    ) -> None:
        """Each is a minute later than the last, and has its number as the label `run`. It is of user time only."""
        self.runs += 1
        shutil.copy(service.program, self.path)
        file = self.folder / "perf.data"
        lengths = {name: samples * period / 1000 for name, samples in times.items()}
        file.write_bytes(service.recording(self.runs, lengths, period=period, path=self.path))
        os.utime(file, (time.time() - 3600 + 60 * self.runs,) * 2)
        self.cfgprof("import", "--label", f"run={self.runs}", file)
        self.sql("UPDATE runs SET program = ? WHERE id = ?", program, self.runs)

    def call_last_run(self, event: str) -> None:
        """Makes its samples those of an event that does not stand for time."""
        self.sql("UPDATE series SET event = ?, unit = 'events' WHERE id = ?", event, self.runs)

    def add_time(self, name: str, kind: str, weight: float, samples: int = 0) -> None:
        """To the last run, in cycles. The blob is as docs/internals/storage.md describes it."""
        columns = b"\0\0\0" + b"\2" + struct.pack("<H", samples) + b"\0"
        (bits,) = struct.unpack("<I", struct.pack("<f", weight))
        chunk = b"\1" + struct.pack("<f", 0) + columns + b"\4" + struct.pack("<I", 2 * bits)
        packed = subprocess.run(
            ["zstd", "-c", f"--stream-size={len(chunk)}"], input=chunk, capture_output=True, check=True
        ).stdout
        self.sql(
            "INSERT OR IGNORE INTO modules (identity, kind, path, build_id) VALUES (?, ?, ?, '')",
            f"path:{name}",
            kind,
            name,
        )
        self.sql(
            "INSERT INTO evidence SELECT ?1, ?1, id, 'samples', id, ?2, ?3, ?4, 0, 0, NULL "
            "FROM modules WHERE path = ?5",
            *(self.runs, samples, weight, packed, name),
        )
        self.sql("UPDATE series SET covers_kernel = 1 WHERE id = ?", self.runs)

    def cycles(self) -> float:
        with contextlib.closing(sqlite3.connect(self.database)) as database:
            return float(database.execute("SELECT total(weight) FROM evidence WHERE kind = 'samples'").fetchone()[0])
