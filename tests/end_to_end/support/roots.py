"""Runs commands inside the root folder of another system, which stays unchanged."""

import functools
import json
import subprocess
from pathlib import Path

from support.browser import PageTest
from support.programs import HERE, ROOT, Outcome, SamplingTest, Word

# The mounts are in a namespace of their own. After the root come pairs of a folder and its place in the root.
ENTER = """
root=$1 && shift
mount --bind -o ro "$root" "$root"
for each in dev proc sys; do mount --rbind "/$each" "$root/$each"; done
mount -t tmpfs none "$root/tmp"
while [ "$1" != -- ]; do mount --bind --mkdir "$1" "$root$2" && shift 2; done
shift
exec env -i HOME=/tmp PATH=/usr/local/bin:/usr/bin:/bin "$(command -v unshare)" --root "$root" --wd "$PWD" "$@"
"""


@functools.cache
def debian_root(release: str, *lists: str) -> Path:
    return Path(subprocess.check_output([ROOT / "scripts/test-root", release, *lists], text=True).strip())


class RootTest(PageTest, SamplingTest):
    """In the root, the test's folder is at its own path, and so are those of `visible`."""

    root: Path

    def setUp(self) -> None:
        super().setUp()
        self.need_root()
        self.visible = {self.folder: self.folder}

    def entering(self) -> list[Word]:
        pairs = [each for pair in self.visible.items() for each in pair]
        return ["unshare", "--mount", "sh", "-ec", ENTER, "-", self.root, *pairs, "--"]

    def inside(self, *words: Word, status: int = 0) -> Outcome:
        return self.execute(*self.entering(), *words, status=status)

    def check_main_job(self, cfgprof: Word) -> None:
        """Records a program with known branches, and reads the result as JSON and in the browser."""
        self.execute("gcc", "-O2", "-static", "-o", "ratios", HERE / "programs/ratios.c")
        self.inside(cfgprof, "record", "--overhead", "10", "--", "./ratios", "2")
        hottest = json.loads(self.inside(cfgprof, "top", "--format", "json").stdout)[0]
        self.assertEqual(hottest["binary"], str(self.folder / "ratios"))
        report = json.loads(self.inside(cfgprof, "report", hottest["function"], "--format", "json").stdout)
        self.assertTrue(any(edge["origin"] != "static" for edge in report["functions"][0]["edges"]))
        self.inside(cfgprof, "report", hottest["function"], "-o", "page.html")
        self.browser.open((self.folder / "page.html").as_uri())
        self.browser.wait_for_function(hottest["function"])
        self.assertTrue(self.browser.readable_blocks())
