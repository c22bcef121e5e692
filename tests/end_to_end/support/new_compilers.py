"""Compilers that are newer than Debian 12's."""

import shutil
from pathlib import Path

from support.programs import ROOT, Lack, ProgramTest


def new_compiler(test: ProgramTest, name: str) -> Path:
    """The program `go` or `gcc`, for a name that scripts/test-compiler knows."""
    test.skip_unless(shutil.which("micromamba") is not None, Lack.SHARED_FILES, f"it needs micromamba, to fetch {name}")
    return Path(test.execute(ROOT / "scripts/test-compiler", name).stdout.strip(), "bin", name.rstrip("0123456789"))
