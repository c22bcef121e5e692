"""A clone builds with a distribution's own libraries, and what it installs works once the clone is gone."""

import os
import shutil
import subprocess
from pathlib import Path

from support.programs import ROOT, Word, new_folder
from support.roots import RootTest, debian_root

CCACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ccache"
# Those that need no more than the build does.
UNIT_TESTS = "^(base|graph|infer|model|options|rows|sqlite)$"


class Source(RootTest):
    def run_long(self, *words: Word) -> None:
        outcome = subprocess.run([*self.entering(), *words], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(outcome.returncode, 0, f"{words}: {outcome.stdout[-5000:]}{outcome.stderr[-5000:]}")

    def clone(self, release: str) -> None:
        self.root = debian_root(release, "build", "unit-tests")
        self.clone_folder, origin = new_folder(), new_folder()
        self.execute("git", "clone", "--quiet", "--bare", ROOT, origin)
        CCACHE.mkdir(parents=True, exist_ok=True)
        self.visible |= {
            origin: Path("/tmp/origin.git"),
            self.clone_folder: Path("/tmp/cfgprof"),
            CCACHE: Path("/tmp/.cache/ccache"),
            new_folder(): Path("/usr/local"),
        }
        self.inside("git", "clone", "file:///tmp/origin.git", "/tmp/cfgprof")

    def build(self, *settings: str) -> None:
        self.run_long("cmake", "-S", "/tmp/cfgprof", "-B", "/tmp/cfgprof/build", *settings)
        self.run_long("cmake", "--build", "/tmp/cfgprof/build", "--parallel", str(os.cpu_count()))

    def install_and_use(self) -> None:
        self.inside("cmake", "--install", "/tmp/cfgprof/build")
        del self.visible[self.clone_folder]
        shutil.rmtree(self.clone_folder)
        self.check_main_job("cfgprof")

    def test_debian_12(self) -> None:
        self.clone("bookworm")
        self.build()
        self.install_and_use()

    def test_debian_13_with_the_unit_tests(self) -> None:
        self.clone("trixie")
        self.build("-DCFGPROF_TESTS=ON", "-DCFGPROF_WERROR=ON")
        self.run_long(
            "ctest", "--test-dir", "/tmp/cfgprof/build", "--output-on-failure", "--no-tests=error", "-R", UNIT_TESTS
        )
        self.install_and_use()
