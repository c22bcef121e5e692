"""The programs of an earlier commit, to measure beside today's."""

import os
import subprocess
from pathlib import Path

from shared.timing import ROOT

BASELINE = "36ceaae"


def baseline_build(*targets: str) -> Path:
    """Builds it in the cache, the first time in a few minutes, and returns its folder `build`."""
    folder = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "cfgprof/commits" / BASELINE
    if not (folder / "build/build.ninja").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", BASELINE])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        subprocess.run([folder / "scripts/build"], check=True)
    subprocess.run(["ninja", "--quiet", "-C", folder / "build", "cfgprof", *targets], check=True)
    return folder / "build"
