"""Databases on a read-only file system, and writers that are interrupted while they make a new one."""

import contextlib
import os
import shutil
import signal
import sqlite3
import subprocess
from pathlib import Path

from support.programs import HERE, TIMEOUT_SECONDS, Lack, Outcome, ProgramTest, Word, compiled, product


def restore(path: Path) -> None:
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript((HERE.parent / "storage/sqlite/databases/version_2.sql").read_text())


class ReadOnly(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        can_mount = subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode == 0
        self.skip_unless(can_mount, Lack.PRIVILEGE, "it needs a mount namespace")
        (self.folder / "media").mkdir()
        restore(self.database)

    def with_media(self, *words: Word, status: int = 0) -> Outcome:
        script = 'mount --bind -o ro media media && exec "$@"'
        return self.execute("unshare", "--mount", "sh", "-c", script, "-", product("cfgprof"), *words, status=status)

    def test_a_copy_is_read_with_whatever_side_files_it_has(self) -> None:
        with contextlib.closing(sqlite3.connect(self.database)) as writer:
            writer.executescript("PRAGMA journal_mode = WAL; UPDATE series_labels SET value = 'only in the log'")
            for endings in ([""], ["", "-shm"], ["", "-wal"], ["", "-wal", "-shm"]):
                with self.subTest(endings):
                    name = "".join(["copy", *endings, ".db"])
                    for ending in endings:
                        shutil.copy(f"{self.database}{ending}", self.folder / f"media/{name}{ending}")
                    labels = self.with_media("list", "labels", "--db", f"media/{name}").stdout
                    self.assertEqual("only in the log" in labels, "-wal" in endings)
                    self.with_media("merge", "--db", name, f"media/{name}")
                    self.assertEqual(self.cfgprof("list", "labels", "--db", name).stdout, labels)

    def test_writers_give_the_true_cause(self) -> None:
        shutil.copy(self.database, self.folder / "media/old.db")
        writers: list[tuple[Word, ...]] = [
            ("merge", self.database),
            ("import", "/dev/null"),
            ("estimate", compiled("ratios.c")),
            ("record", "--source", "timer", "--", "true"),
        ]
        for command, *rest in writers:
            for name in ("old.db", "new.db"):
                with self.subTest(command=command, name=name):
                    message = self.with_media(command, "--db", f"media/{name}", *rest, status=1).stderr
                    self.assertRegex(message, f"media/{name}: (Read-only file system|its file system is read-only)")
        page = self.with_media("export", "--format", "json", "-o", "media/new.json", status=1)
        self.assertIn("Read-only file system", page.stderr)


class Interrupted(ProgramTest):
    def check_leaves_nothing(self, *words: Word) -> None:
        """The command must wait for something once it has made its database."""
        for number in (signal.SIGINT, signal.SIGTERM):
            with self.subTest(number):
                command: tuple[Word, ...] = ("env", "--default-signal", product("cfgprof"), *words, "--db", "new.db")
                writer = self.start(*command, stderr=subprocess.PIPE, process_group=0)
                self.wait_until("it has begun", (self.folder / "new.db-wal").exists)
                os.killpg(writer.pid, number)
                writer.communicate(timeout=TIMEOUT_SECONDS)
                self.assertEqual(writer.returncode, -number)
                self.assertEqual(list(self.folder.glob("new.db*")), [])

    def test_a_merge_into_a_new_file_leaves_nothing(self) -> None:
        for name in ("first.db", "locked.db"):
            restore(self.folder / name)
        with contextlib.closing(sqlite3.connect(self.folder / "locked.db")) as other:
            other.executescript("PRAGMA journal_mode = WAL; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
            self.check_leaves_nothing("merge", "first.db", "locked.db")

    def test_an_import_into_a_new_file_leaves_nothing(self) -> None:
        os.mkfifo(self.folder / "silent")
        self.check_leaves_nothing("import", "silent")
