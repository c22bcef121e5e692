"""A container's debug files name its functions and lines, also once it is gone."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from storing.database_test import query
from support.programs import HERE, SamplingTest, compiled, new_folder

SOURCE_LINE = "STIR(x, 0x1a2b3c23);"


class DebugFiles(SamplingTest):
    def setUp(self) -> None:
        super().setUp()
        self.need_root()
        self.root = new_folder()
        self.binary = self.root / "app/server"
        self.binary.parent.mkdir()

    def install(self, *options: str) -> None:
        shutil.copy(compiled("ratios.c", "gcc", "-O2", "-g", "-static", *options), self.binary)

    def move_debug_information(self, path: str) -> Path:
        debug = self.root / path
        debug.parent.mkdir(parents=True, exist_ok=True)
        self.execute("objcopy", "--only-keep-debug", self.binary, debug)
        self.execute("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", self.binary)
        return debug

    def link_by_build_id(self, target: str) -> None:
        build_id = self.json("estimate", self.binary, "--function", "main")["binary"]["build_id"]
        link = self.root / f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
        link.parent.mkdir(parents=True)
        link.symlink_to(target)

    def contained(self, seconds: str) -> tuple[str, ...]:
        enter = f"mount --bind {self.root} {self.root} && cd {self.root} && mkdir -p old && pivot_root . old"
        return ("unshare", "--mount", "sh", "-c", f"{enter} && exec /app/server {seconds}")

    def run_under_daemon(self, *wrapper: str) -> None:
        earlier = self.samples_kept()
        server = self.start(*self.contained("1000"))
        daemon = self.start_daemon(server.pid, *wrapper)
        self.wait_until("it has samples", lambda: self.samples_kept() > earlier + 100)
        self.stop_daemon(daemon)
        server.kill()
        shutil.rmtree(self.root)

    def hottest(self) -> str:
        return str(self.json("top")[0]["function"])

    def check_names_and_lines(self) -> None:
        self.assertEqual(self.hottest(), "choose_arms")
        lines = self.cfgprof("report", "choose_arms", "--lines", "--source-dir", HERE / "programs")
        self.assertIn(SOURCE_LINE, lines.stdout)

    def test_the_daemon_keeps_one_that_a_build_id_leads_to(self) -> None:
        self.install()
        self.link_by_build_id("/opt/symbols/elsewhere")
        self.move_debug_information("opt/symbols/elsewhere")
        self.run_under_daemon()
        self.check_names_and_lines()
        self.cfgprof("merge", "--db", "merged.db", self.database)
        self.assertEqual(self.json("top", "--db", "merged.db")[0]["function"], "choose_arms")

    def test_the_daemon_keeps_a_binarys_own_dwarf_for_exports_but_trusts_none_of_its_paths(self) -> None:
        self.install()
        self.run_under_daemon()
        self.check_names_and_lines()
        self.assertNotIn(SOURCE_LINE, self.cfgprof("report", "choose_arms", "--lines").stdout)
        self.cfgprof("export", "--format", "llvm", "--min-measured", "0", "-o", "server.prof")
        self.assertIn("choose_arms:", (self.folder / "server.prof").read_text())

    def test_the_daemon_says_when_they_have_filled_their_room(self) -> None:
        self.record(compiled("ratios.c"), "0.5")
        with closing(sqlite3.connect(self.database)) as database, database:
            database.execute("INSERT INTO debug_sections SELECT min(id), 9, 1, zeroblob(10000000) FROM modules")
        (self.folder / "small.toml").write_text('[retention]\nmax_size = "30MB"')
        self.install()
        self.move_debug_information("app/server.debug")
        self.run_under_daemon("sh", "-c", 'exec "$@" --config small.toml', "sh")
        self.assertRegex(self.daemon_messages(), "nearly filled .* /app/server .* Raise max_size")

    def test_record_keeps_one_that_a_debuglink_names(self) -> None:
        self.install("-Wl,--build-id=none")
        self.move_debug_information("usr/lib/debug/app/symbols.dbg")
        self.record(*self.contained("1"))
        shutil.rmtree(self.root)
        self.check_names_and_lines()

    def test_one_of_another_build_is_ignored(self) -> None:
        for options in ((), ("-Wl,--build-id=none",)):
            self.install(*options)
            debug = self.move_debug_information("app/server.debug")
            shutil.copy(compiled("ratios.c", "gcc", "-O1", "-g", "-static", *options), debug)
            self.record(*self.contained("0.5"))
            self.assertEqual(query(self.database, "SELECT module FROM debug_sections"), [])

    def test_symbols_are_kept_where_the_dwarf_is_too_large(self) -> None:
        self.install()
        debug = self.move_debug_information("app/.debug/server.debug")
        with (self.folder / "ballast").open("wb") as ballast:
            ballast.truncate(65 << 20)
        self.execute("objcopy", "--add-section", ".debug_addr=ballast", debug)
        self.record(*self.contained("1"))
        shutil.rmtree(self.root)
        self.assertEqual(self.hottest(), "choose_arms")
        self.assertIn("found no debug information", self.refusal("report", "choose_arms", "--lines"))

    def test_an_unfinished_copy_is_not_read_and_is_replaced(self) -> None:
        self.install()
        self.move_debug_information("app/server.debug")
        self.record(*self.contained("0.5"))
        with closing(sqlite3.connect(self.database)) as database, database:
            database.execute("DELETE FROM debug_sections WHERE file_offset = 0")
        self.assertRegex(self.hottest(), r"^server\+0x")
        self.record(*self.contained("0.5"))
        self.check_names_and_lines()
