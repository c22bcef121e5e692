"""What the tests of files' owners, of -o and of confinement share."""

import os
import shutil
from pathlib import Path
from unittest import mock

from support.serving import ServeTest
from support.programs import HERE, Word, compiled

# Users and a group that need not exist.
ALICE, BOB, TEAM = 61001, 61002, 61100
SOURCE_LINE = "choose_arms(uint64_t x)"


def lacking(feature: str) -> tuple[Word, ...]:
    """What to put before a command."""
    return (compiled("lacking.c", "gcc", "-Wl,--no-as-needed", "-lseccomp"), feature)


def mode_of(path: Path) -> int:
    return path.stat().st_mode & 0o7777


class FileTest(ServeTest):
    """The folder holds ratios.c, its program `app`, a recording `walk.data`, and the database made from that."""

    def setUp(self) -> None:
        super().setUp()
        self.addCleanup(os.umask, os.umask(0o022))
        self.enterContext(mock.patch.dict(os.environ))
        for name in ("SUDO_UID", "SUDO_GID"):
            os.environ.pop(name, None)
        self.source = Path(shutil.copy(HERE / "programs/ratios.c", self.folder))
        self.source.chmod(0o644)
        self.program = self.folder / "app"
        self.execute("gcc", "-O1", "-g", "ratios.c", "-o", "app")
        self.walk_through(self.program)

    def database_files(self, name: str = "cfgprof.db") -> list[Path]:
        return [self.folder / (name + ending) for ending in ("", "-wal", "-shm")]

    def give_folder_to(self, user: int) -> None:
        """Makes it a private home."""
        self.need_root()
        for path in (self.folder, *self.folder.iterdir()):
            os.chown(path, user, user)
            path.chmod(mode_of(path) & 0o700)

    def come_through_sudo(self, user: int) -> None:
        self.need_root()
        os.environ.update(SUDO_UID=str(user), SUDO_GID=str(user))

    def stand_in_for_dot(self, script: str) -> None:
        """Applies to the commands that follow."""
        (self.folder / "bin").mkdir()
        (self.folder / "bin/dot").write_text(script)
        (self.folder / "bin/dot").chmod(0o755)
        os.environ["PATH"] = f"{self.folder}/bin:{os.environ['PATH']}"
