"""The commands that parse other people's files give up their rights first, and still do their work."""

import ctypes
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import urllib.request
from contextlib import closing
from pathlib import Path

from support.files import ALICE, BOB, SOURCE_LINE, FileTest, lacking
from support.perf_data import Event, Recording
from support.programs import HERE, NOBODY, TIMEOUT_SECONDS, Lack, Word, new_folder, product

READ_ANY_FILE = 1 << 2  # CAP_DAC_READ_SEARCH
LANDLOCK_VERSION = ctypes.CDLL(None).syscall(444, None, 0, 1)
FIRST_LANDLOCK_WITH_SIGNALS = 6


def status_fields(text: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+):\t(\w+)", text))


class Confinement(FileTest):
    def need_landlock(self) -> None:
        self.skip_unless(LANDLOCK_VERSION > 0, Lack.HARDWARE, "the kernel has no Landlock")

    def assert_confined(self, status: str, capabilities: int) -> None:
        fields = status_fields(status)
        self.assertEqual([int(fields[name], 16) for name in ("CapPrm", "CapEff")], [capabilities] * 2)
        self.assertEqual((fields["NoNewPrivs"], fields["Seccomp"]), ("1", "2"))

    def test_every_command_is_confined_before_it_reads_its_input(self) -> None:
        self.need_root()
        shutil.copy(self.database, self.folder / "locked.db")
        with closing(sqlite3.connect(self.folder / "locked.db")) as locker:
            # In this mode a lock holds readers up too. The side files tell cfgprof that it has nothing to prepare.
            locker.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
            (self.folder / "locked.db-shm").touch()
            for command in ("top", "report", "export --format json", "list builds", "diff since=1h since=2h", "serve"):
                self.expect_confined_wait(*command.split(), "--db", "locked.db")
            self.expect_confined_wait("merge", "locked.db")
        self.expect_confined_wait("import", "-")

    def expect_confined_wait(self, *words: Word) -> None:
        with self.subTest(words[0]):
            with self.start(product("cfgprof"), *words, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as command:
                status = Path(f"/proc/{command.pid}/status")
                filters = int(status_fields(Path("/proc/self/status").read_text())["Seccomp_filters"])
                self.wait_until(
                    "it is filtered",
                    lambda: command.poll() is not None
                    or int(status_fields(status.read_text())["Seccomp_filters"]) > filters,
                )
                self.assertIsNone(command.poll())
                self.assert_confined(status.read_text(), READ_ANY_FILE)
                command.kill()

    def meddle(self, *prefix: Word, words: str = "report") -> tuple[set[str], str]:
        """What a program that cfgprof runs could do to files of the same user, and that program's status."""
        targets = new_folder()
        for name in ("file", "other"):
            (targets / name).write_text("precious")
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(targets / "socket"))
            listener.listen()
            for path in (targets, *targets.iterdir()):
                os.chown(path, self.identity.get("user", -1), -1)
            os.environ.update(TARGETS=str(targets), BYSTANDER=str(self.start("sleep", "600").pid))
            if not (self.folder / "bin").exists():
                self.stand_in_for_dot((HERE / "support/meddling_dot.py").read_text())
            if words:
                self.execute(*prefix, product("cfgprof"), *words.split(), "-o", "graph.svg", "--force")
                picture = (self.folder / "graph.svg").read_text()
            else:
                picture = self.execute("dot", env=os.environ | {"TMPDIR": str(targets)}).stdout
        return set(re.findall(r"could (\S+)", picture)), picture

    def assert_harmless(self, deeds: set[str]) -> None:
        if LANDLOCK_VERSION < FIRST_LANDLOCK_WITH_SIGNALS:
            deeds.discard("signal")
        self.assertEqual(deeds, {"read", "scratch"})

    def test_unconfined_the_fake_program_can_do_all_that_it_tries(self) -> None:
        self.assertEqual(len(self.meddle(words="")[0]), (HERE / "support/meddling_dot.py").read_text().count('\n    "'))

    def test_root_can_change_nothing(self) -> None:
        self.need_root()
        self.need_landlock()
        for words in ("report", "estimate app --function main"):
            deeds, status = self.meddle(words=words)
            self.assert_harmless(deeds)
            self.assert_confined(status, 0)

    def test_an_ordinary_user_can_change_nothing(self) -> None:
        self.need_landlock()
        if os.geteuid() == 0:
            self.give_folder_to(ALICE)
            self.identity = {"user": ALICE, "group": ALICE, "extra_groups": []}
        deeds, status = self.meddle()
        self.assert_harmless(deeds)
        self.assert_confined(status, 0)

    def test_without_landlock_root_becomes_nobody(self) -> None:
        self.need_root()
        deeds, status = self.meddle(*lacking("landlock"))
        self.assertEqual(deeds, {"read", "scratch"})
        self.assert_confined(status, READ_ANY_FILE)
        self.assertEqual(status_fields(status)["Uid"], str(NOBODY))

    def test_root_still_reads_a_private_home(self) -> None:
        self.give_folder_to(ALICE)
        for prefix in ((), lacking("landlock")):
            with self.subTest(prefix):
                cfgprof = (*prefix, product("cfgprof"))
                self.assertIn(SOURCE_LINE, self.execute(*cfgprof, "report", "choose_arms", "--lines").stdout)
                self.assertIn("IPC", self.execute(*cfgprof, "report", "--timeline").stdout)
                self.execute(*cfgprof, "report", "-o", "graph.svg")
                self.assertIn("</svg>", (self.folder / "graph.svg").read_text())
                self.execute(*cfgprof, "estimate", "app", "--db", self.database)

    def test_a_root_that_may_not_read_every_file_reads_as_the_databases_owner(self) -> None:
        self.give_folder_to(ALICE)
        as_in_docker = ("setpriv", "--bounding-set", "-dac_read_search", product("cfgprof"))
        self.assertIn(SOURCE_LINE, self.execute(*as_in_docker, "report", "choose_arms", "--lines").stdout)

    def test_a_change_of_user_does_not_make_that_users_binaries_trusted(self) -> None:
        self.give_folder_to(ALICE)
        os.chown(self.source, BOB, BOB)
        lines = self.cfgprof("estimate", "app", "--function", "choose_arms", "--lines", "--db", self.database).stdout
        self.assertIn("ratios.c", lines)
        self.assertNotIn(SOURCE_LINE, lines)

    def test_a_copy_is_read_with_locks_and_the_scratch_folder_is_removed(self) -> None:
        os.environ["TMPDIR"] = str(scratch := new_folder())
        shutil.copy(self.database, self.folder / "copy.db")
        self.assertEqual(self.json("top", "--db", "copy.db"), self.json("top"))
        self.assertTrue(all(path.exists() for path in self.database_files("copy.db")))
        self.assertEqual(list(scratch.iterdir()), [])

    def test_a_reader_waits_for_a_starting_writer_to_build_the_index(self) -> None:
        self.need_root()
        self.need_landlock()
        expected = self.cfgprof("list", "builds").stdout
        with closing(sqlite3.connect(self.database)) as writer:
            writer.execute("PRAGMA user_version").fetchall()
            # In another process, since closing the file would release this one's locks.
            self.execute("dd", "if=/dev/zero", "of=cfgprof.db-shm", "bs=96", "count=1", "conv=notrunc")
            reader = self.start(product("cfgprof"), "list", "builds", stdout=subprocess.PIPE)
            call = Path(f"/proc/{reader.pid}/wchan")
            self.wait_until("it waits", lambda: reader.poll() is not None or "nanosleep" in call.read_text())
            writer.execute("PRAGMA user_version").fetchall()
            self.assertEqual(reader.communicate(timeout=TIMEOUT_SECONDS)[0].decode(), expected)

    def test_the_server_survives_deletion_of_the_side_files(self) -> None:
        port = self.serve()
        for path in self.database_files()[1:]:
            path.unlink()
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/", timeout=TIMEOUT_SECONDS) as reply:
            self.assertIn("choose_arms", reply.read().decode())

    def test_the_sqlite_shell_leaves_a_servers_side_files_and_a_writer_still_fills_the_file(self) -> None:
        self.serve()
        self.execute("sqlite3", self.database, "SELECT count(*) FROM runs")
        self.assertTrue(all(path.exists() for path in self.database_files()))
        with self.waiting_import() as command:
            self.finish_import(command, status=0)
        shutil.copy(self.database, self.folder / "copy.db")
        self.assertEqual(self.execute("sqlite3", "copy.db", "SELECT count(*) FROM runs").stdout, "2\n")

    def waiting_import(self) -> subprocess.Popen[bytes]:
        command = self.start(product("cfgprof"), "import", "-", stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        self.wait_until("it reads", lambda: "pipe" in Path(f"/proc/{command.pid}/wchan").read_text())
        return command

    def finish_import(self, command: subprocess.Popen[bytes], status: int) -> str:
        event = Event()
        recording = Recording().as_pipe([event.map(1, 7, 0x1000, 0x1000, "/piped"), event.sample(2, 7, 0x1010)])
        said = command.communicate(recording, TIMEOUT_SECONDS)[1].decode()
        self.assertEqual(command.returncode, status, said)
        return said

    def test_the_sqlite_shell_does_not_spoil_a_piped_import(self) -> None:
        with self.waiting_import() as command:
            self.execute("sqlite3", self.database, "SELECT count(*) FROM runs")
            self.finish_import(command, status=0)
        self.assertIn("piped", self.cfgprof("list", "builds").stdout)

    def test_a_piped_import_is_kept_if_its_database_can_no_longer_be_opened(self) -> None:
        self.need_landlock()
        with self.waiting_import() as command:
            for path in self.database_files()[1:]:
                path.unlink()
            said = self.finish_import(command, status=1)
        self.cfgprof(*said.splitlines()[-1].split()[1:])
        self.assertIn("piped", self.cfgprof("list", "builds").stdout)
