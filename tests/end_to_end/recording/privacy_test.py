"""Who may read the databases and the outputs that cfgprof makes, and whose they are."""

import os
import shutil
import struct
from pathlib import Path

from support.files import ALICE, BOB, SOURCE_LINE, TEAM, FileTest, mode_of
from support.programs import NOBODY, SamplingTest, Word, compiled, new_folder, product

MAKERS: tuple[tuple[Word, ...], ...] = (("import", "walk.data"), ("merge", "cfgprof.db"), ("estimate", "app"))
READERS: tuple[tuple[Word, ...], ...] = (
    ("report", "--format", "html"),
    ("report", "--format", "json"),
    ("export", "--format", "json"),
    ("export", "--format", "pprof"),
    ("diff", "cfgprof.db", "cfgprof.db"),
)


def owner_and_mode(path: Path) -> tuple[int, int, int]:
    return path.stat().st_uid, path.stat().st_gid, mode_of(path)


def acl_with_reader(user: int, permissions: int) -> bytes:
    """As the kernel takes it: the owner, that user, the group, the mask and the others."""
    entries = ((0x01, 7, -1), (0x02, permissions, user), (0x04, 0, -1), (0x10, permissions, -1), (0x20, 0, -1))
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


class Databases(FileTest):
    def test_a_new_one_is_private_whatever_the_umask(self) -> None:
        for path in self.database_files():
            path.chmod(0o644)
        for words in MAKERS:
            with self.subTest(words[0]):
                self.cfgprof(*words, "--db", f"{words[0]}.db", umask=0)
                self.assertEqual({mode_of(path) for path in self.database_files(f"{words[0]}.db")}, {0o600})

    def test_so_is_one_in_an_empty_file_or_beside_what_a_deleted_one_left(self) -> None:
        for path in self.database_files():
            path.chmod(0o644)
        self.database.unlink()
        (self.folder / "empty.db").touch(0o644)
        for name in ("cfgprof.db", "empty.db"):
            self.cfgprof("import", "walk.data", "--db", name)
            self.assertEqual({mode_of(path) for path in self.database_files(name)}, {0o600}, name)

    def test_one_that_was_shared_stays_so_and_with_that_group_alone(self) -> None:
        self.give_folder_to(ALICE)
        for path in self.database_files()[1:]:
            path.unlink()
        os.chown(self.database, ALICE, TEAM)
        self.database.chmod(0o640)
        self.identity = {"user": ALICE, "group": ALICE, "extra_groups": [TEAM]}
        self.cfgprof("estimate", "app", "--db", self.database)
        self.assertEqual({owner_and_mode(path) for path in self.database_files()}, {(ALICE, TEAM, 0o640)})

    def test_under_sudo_it_is_the_callers(self) -> None:
        self.give_folder_to(ALICE)
        self.come_through_sudo(ALICE)
        for words in MAKERS:
            with self.subTest(words[0]):
                name = f"{words[0]}.db"
                self.cfgprof(*words, "--db", name)
                self.assertEqual({owner_and_mode(path) for path in self.database_files(name)}, {(ALICE, ALICE, 0o600)})
                self.execute(product("cfgprof"), "report", "main", "--db", name, user=ALICE)

    def test_sudo_gives_no_file_where_the_caller_could_not_make_one(self) -> None:
        self.give_folder_to(ALICE)
        self.come_through_sudo(ALICE)
        service = new_folder()
        os.chown(service, BOB, ALICE)
        service.chmod(0o750)
        for name in ("linked.db", "linked.txt"):
            (self.folder / name).symlink_to(service / name)
        (self.folder / "folder").symlink_to(service)
        for name in (str(service / "direct"), "linked", "folder/inner"):
            self.cfgprof("import", "walk.data", "--db", f"{name}.db")
            self.cfgprof("report", "-o", f"{name}.txt")
        self.assertEqual(len(list(service.iterdir())), 12)
        self.assertEqual({owner_and_mode(path) for path in service.iterdir()}, {(0, 0, 0o600)})

    def test_a_strangers_link_in_a_shared_folder_is_not_followed(self) -> None:
        self.need_root()
        shared = new_folder()
        shared.chmod(0o1777)
        (shared / "link").symlink_to(self.folder / "target")
        os.lchown(shared / "link", BOB, BOB)
        for words in (("import", "walk.data", "--db"), ("report", "-o")):
            self.assertIn("another user's link", self.refusal(*words, shared / "link"))
        self.assertFalse((self.folder / "target").exists())


class Outputs(FileTest):
    def written(self, *words: Word) -> Path:
        output = self.folder / "output"
        output.unlink(missing_ok=True)
        self.cfgprof(*words, "-o", output)
        return output

    def share_database(self, mode: int = 0o644) -> None:
        for path in self.database_files():
            path.chmod(mode)

    def test_each_is_as_private_as_its_database(self) -> None:
        for mode in (0o600, 0o640, 0o644):
            self.share_database(mode)
            for words in READERS:
                self.assertEqual(mode_of(self.written(*words)), mode, words)

    def test_the_databases_folder_and_acl_count_too(self) -> None:
        self.share_database()
        self.folder.chmod(0o700)
        self.assertEqual(mode_of(self.written("report")), 0o600)
        self.folder.chmod(0o755)
        os.setxattr(self.database, "system.posix_acl_access", acl_with_reader(BOB, 4))
        self.assertEqual(mode_of(self.database) & 0o077, 0o040, "which is the mask, and not the group's")
        self.assertEqual(mode_of(self.written("report")), 0o600)

    def test_the_group_is_the_databases_or_there_is_none(self) -> None:
        self.give_folder_to(ALICE)
        self.folder.chmod(0o755)
        for path in (self.program, self.source):
            path.chmod(0o755)
        for path in self.database_files():
            os.chown(path, ALICE, TEAM)
        self.share_database(0o640)
        os.setxattr(self.folder, "system.posix_acl_default", acl_with_reader(BOB, 4))
        self.identity = {"user": ALICE, "group": ALICE, "extra_groups": [TEAM]}
        self.assertEqual(owner_and_mode(self.written("report")), (ALICE, TEAM, 0o640))
        self.assertNotIn("system.posix_acl_access", os.listxattr(self.folder / "output"))
        self.identity["extra_groups"] = []
        self.assertEqual(owner_and_mode(self.written("report")), (ALICE, ALICE, 0o600))

    def test_a_diff_is_as_private_as_either_side(self) -> None:
        self.share_database()
        Path(shutil.copy(self.database, self.folder / "private.db")).chmod(0o600)
        for sides in (("cfgprof.db", "private.db"), ("private.db", "cfgprof.db")):
            self.assertEqual(mode_of(self.written("diff", *sides)), 0o600)

    def test_binaries_and_sources_that_are_shown_count_too(self) -> None:
        self.share_database()
        lines = ("report", "choose_arms", "--lines")
        self.assertIn(SOURCE_LINE, self.written(*lines).read_text())
        self.assertEqual([mode_of(self.written(*words)) for words in (lines, ("estimate", "app"))], [0o644, 0o644])
        self.source.chmod(0o600)
        self.assertEqual(mode_of(self.written(*lines)), 0o600)
        self.program.chmod(0o700)
        for words in (("estimate", "app"), ("export", "--format", "llvm")):
            self.assertEqual(mode_of(self.written(*words)), 0o600, words)

    def test_replacing_a_file_never_widens_it_nor_keeps_it_wide(self) -> None:
        for database, before in ((0o600, 0o666), (0o644, 0o600)):
            self.share_database(database)
            page = self.written("report")
            page.chmod(before)
            self.cfgprof("report", "-o", page)
            self.assertEqual(mode_of(page), 0o600)

    def test_under_sudo_it_is_the_callers(self) -> None:
        self.give_folder_to(ALICE)
        self.come_through_sudo(ALICE)
        for words in READERS:
            self.assertEqual(owner_and_mode(self.written(*words)), (ALICE, ALICE, 0o600), words)


class Collectors(SamplingTest):
    def files(self) -> set[tuple[int, int, int]]:
        return {owner_and_mode(path) for path in self.folder.glob("cfgprof.db*")}

    def test_under_sudo_a_recording_is_the_callers_alone(self) -> None:
        self.need_root()
        os.chown(self.folder, NOBODY, NOBODY)
        self.record(compiled("ratios.c"), "0.1", umask=0, env={"SUDO_UID": str(NOBODY), "SUDO_GID": str(TEAM)})
        self.assertEqual(self.files(), {(NOBODY, TEAM, 0o600)})

    def test_a_daemon_run_by_hand_shares_nothing(self) -> None:
        self.start_daemon(self.start("sleep", "600").pid)
        self.wait_until("it samples", lambda: "sampling" in self.daemon_messages())
        self.assertEqual(len(list(self.folder.glob("cfgprof.db*"))), 4)
        self.assertEqual(self.files(), {(os.geteuid(), os.getegid(), 0o600)})

    def test_the_services_group_reads_its_database(self) -> None:
        target = self.start(compiled("ratios.c"), "1")
        as_unit = {"STATE_DIRECTORY": str(self.folder)}
        self.execute(product("cfgprofd"), *self.collect_options, "--pid", str(target.pid), umask=0, env=as_unit)
        self.assertEqual(self.files(), {(os.geteuid(), os.getegid(), 0o640)})
