"""A Go that takes profiles, which Debian 12's does not."""

import shutil
from pathlib import Path

from support.programs import ROOT, Lack, ProgramTest


def new_go(test: ProgramTest) -> Path:
    test.skip_unless(shutil.which("micromamba") is not None, Lack.SHARED_FILES, "Go 1.26 needs micromamba")
    return Path(test.execute(ROOT / "scripts/test-compiler", "go").stdout.strip(), "bin/go")
