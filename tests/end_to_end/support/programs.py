"""What the end-to-end tests share: the programs, a folder to run them in, and the rules for skipping."""

import atexit
import enum
import functools
import json
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]
HERE = ROOT / "tests/end_to_end"
BUILD = Path(os.environ.get("CFGPROF_BUILD", ROOT / "build"))
NOBODY = 65534
SLOWNESS = int(os.environ.get("CFGPROF_SLOWNESS", 1))
# Only a hang takes this long, even on a loaded machine.
TIMEOUT_SECONDS = 120 * SLOWNESS

# No test may reach the servers that whoever runs it has configured.
os.environ.pop("DEBUGINFOD_URLS", None)

Word = str | Path
Outcome = subprocess.CompletedProcess[str]


class Lack(enum.Enum):
    HARDWARE = enum.auto()
    PRIVILEGE = enum.auto()
    SHARED_FILES = enum.auto()


def new_folder() -> Path:
    """Any user can enter it, which may not hold for the checkout."""
    folder = Path(tempfile.mkdtemp(prefix="cfgprof-test-")).resolve()
    folder.chmod(0o755)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@functools.cache
def product(name: str) -> Path:
    """A program of the build, or of the unpacked release that CFGPROF_RELEASE names."""
    if release := os.environ.get("CFGPROF_RELEASE"):
        return Path(shutil.copytree(release, new_folder() / "release")) / "bin" / name
    return Path(shutil.copy(BUILD / name, new_folder()))


@functools.cache
def compiled(source: str, *compiler: str) -> Path:
    """A file of programs/, built once for each command line."""
    program = new_folder() / Path(source).stem
    subprocess.run([*(compiler or ("gcc", "-O2")), "-o", program, HERE / "programs" / source], check=True)
    return program


class ProgramTest(unittest.TestCase):
    """Each test runs its commands in a fresh folder, where the default database is its own."""

    def setUp(self) -> None:
        self.folder = new_folder()
        self.database = self.folder / "cfgprof.db"
        self.identity: dict[str, Any] = {}

    def skip_unless(self, condition: bool, lack: Lack, reason: str) -> None:
        """In CI only a lack of hardware may skip a test; any other fails it."""
        if condition:
            return
        if lack is not Lack.HARDWARE and "CI" in os.environ:
            self.fail(f"CI may not skip this test: {reason}")
        print(f"\nSKIPPED {self.id()}: {reason}", flush=True)
        self.skipTest(reason)

    def need_root(self) -> None:
        self.skip_unless(os.geteuid() == 0, Lack.PRIVILEGE, "it needs root")

    def become_ordinary_user(self) -> None:
        """Applies to the commands that follow."""
        if os.geteuid() == 0:
            os.chown(self.folder, NOBODY, NOBODY)
            self.identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []}

    def need_source(self, source: str) -> None:
        empty = self.folder / "empty.db"
        empty.touch()
        verdict = next(each for each in self.json("status", "--db", empty)["sources"] if each["source"] == source)
        self.skip_unless(
            verdict["usable"], Lack.HARDWARE if source == "hardware" else Lack.PRIVILEGE, verdict["reason"]
        )

    def check_sampling_allowed(self, words: tuple[Word, ...]) -> None:
        if "CFGPROF_NO_SAMPLING" in os.environ and {"record", "status", "cfgprofd"} & {Path(w).name for w in words}:
            self.fail(f"{words} samples: take this suite off the list `without_sampling` in CMakeLists.txt")

    def execute(self, *words: Word, status: int = 0, **options: Any) -> Outcome:
        self.check_sampling_allowed(words)
        outcome = subprocess.run(
            words, cwd=self.folder, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, **self.identity, **options
        )
        self.assertEqual(outcome.returncode, status, f"{words}: {outcome.stderr}")
        return outcome

    def start(self, *words: Word, **options: Any) -> subprocess.Popen[bytes]:
        """The process ends with the test at the latest."""
        self.check_sampling_allowed(words)
        process: subprocess.Popen[bytes] = subprocess.Popen(words, cwd=self.folder, **self.identity, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def cfgprof(self, *words: Word, status: int = 0, **options: Any) -> Outcome:
        return self.execute(product("cfgprof"), *words, status=status, **options)

    def json(self, *words: Word) -> Any:
        return json.loads(self.cfgprof(*words, "--format", "json").stdout)

    def refusal(self, *words: Word, status: int = 1, **options: Any) -> str:
        """The one message of a command that must fail. Indented lines continue it."""
        outcome = self.cfgprof(*words, status=status, **options)
        self.assertEqual(outcome.stdout, "")
        self.assertRegex(outcome.stderr, r"\Acfgprof: .+\n(  .+\n)*\Z")
        return outcome.stderr

    def wait_until(self, what: str, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline, f"waited in vain until {what}")
            time.sleep(0.2)


class SamplingTest(ProgramTest):
    """A subclass that sets `source` repeats its parent's tests with that source."""

    source = "timer"

    def setUp(self) -> None:
        super().setUp()
        self.need_source(self.source)
        # A generous budget gives enough samples in a short run.
        self.collect_options = ("--source", self.source, "--overhead", "10")

    def record(self, *command: Word, status: int = 0, **options: Any) -> Outcome:
        return self.cfgprof("record", *self.collect_options, "--", *command, status=status, **options)

    def start_daemon(self, pid: int, *wrapper: str) -> subprocess.Popen[bytes]:
        """`daemon_messages` gives what it has said so far."""
        with (self.folder / "daemon.log").open("w") as log:
            options = (*self.collect_options, "--pid", str(pid), "--flush-interval", "200ms")
            return self.start(*wrapper, product("cfgprofd"), *options, stderr=log)

    def daemon_messages(self) -> str:
        return (self.folder / "daemon.log").read_text()

    def stop_daemon(self, daemon: subprocess.Popen[bytes]) -> None:
        self.assertIsNone(daemon.poll(), self.daemon_messages())
        daemon.terminate()
        self.assertEqual(daemon.wait(TIMEOUT_SECONDS), 0, self.daemon_messages())

    def samples_kept(self) -> int:
        if not self.database.exists():
            return 0
        return int(self.json("status")["database"]["totals"]["kept"])
