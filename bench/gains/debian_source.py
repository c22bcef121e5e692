"""Fetches the source of a Debian package, without changing the system's lists of packages."""

import os
import shutil
from pathlib import Path

from gains.trial import run

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cfgprof/sources"


def fetch_source(package: str) -> Path:
    """The folder of the source as its authors released it, which later runs use again."""
    source = CACHE / package
    if source.exists():
        return source
    work = CACHE / f"{package}.partial"
    shutil.rmtree(work, ignore_errors=True)
    (work / "lists/partial").mkdir(parents=True)
    line = "deb-src $(REPO_URI) $(RELEASE) main"
    mirrors = run("apt-get", "indextargets", "--format", line, "Identifier: Packages", "Label: Debian")
    (work / "sources.list").write_text("\n".join(sorted(set(mirrors.splitlines()))))
    settings = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "none", "State::Lists": "lists", "Cache": "."}
    apt = ["apt-get", *(f"-oDir::{name}={work / path}" for name, path in settings.items())]
    run(*apt, "update")
    run(*apt, "source", "--download-only", package, folder=work)
    run("dpkg-source", "--skip-patches", "--extract", *work.glob("*.dsc"), "unpacked", folder=work)
    (work / "unpacked").rename(source)
    shutil.rmtree(work)
    return source
