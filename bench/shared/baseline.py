"""The programs of an earlier commit, to measure beside today's."""

import subprocess
from pathlib import Path

from shared.timing import ROOT

BASELINE = "36ceaae"


def baseline_build(*targets: str) -> Path:
    """Builds it in the cache, the first time in a few minutes, and returns its folder `build`."""
    build = Path(subprocess.check_output([ROOT / "scripts/build-commit", BASELINE], text=True).strip())
    subprocess.run(["ninja", "--quiet", "-C", build, "cfgprof", *targets], check=True)
    return build
