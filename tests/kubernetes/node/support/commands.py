"""Runs programs in the guest."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

if not Path("/usr/local/sbin/run-job").exists():
    raise SystemExit("These tests take over the machine, so they run only in scripts/vm. Use tests/kubernetes/run.")

ROOT = Path(__file__).resolve().parents[4]
# tests/kubernetes/run puts the unpacked release there, its image, and the programs that the tests profile.
INPUTS = Path(os.environ["INPUTS"])
STATE = Path("/var/lib/test")
PATIENCE_SECONDS = 600
# On an emulated CPU, Go's programs spend most of their time on idle threads, garbage and wide vectors.
GO_SETTINGS = {"GOMAXPROCS": "1", "GOGC": "400", "GODEBUG": "cpu.avx=off,cpu.avx2=off"}


class CommandFailed(AssertionError):
    pass


def run(*command: str | Path, stdin: str = "") -> str:
    """Returns the standard output."""
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=STATE, timeout=PATIENCE_SECONDS)
    if done.returncode != 0:
        raise CommandFailed(f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def set_paranoia(level: int) -> None:
    Path("/proc/sys/kernel/perf_event_paranoid").write_text(str(level))


def start_service(name: str, *command: str | Path) -> None:
    """Its messages go to the journal. It is restarted, since it may start before one that it needs."""
    properties = ("Restart=always", "RestartSec=1", "StartLimitIntervalSec=0", "Delegate=yes", "KillMode=process")
    options = [f"--property={each}" for each in properties] + [f"--setenv={key}" for key in GO_SETTINGS]
    run("systemd-run", f"--unit=test-{name}", f"--working-directory={STATE}", *options, *command)


def wait_for(what: str, attempt: Callable[[], T | None]) -> T:
    """Repeats the attempt until its commands succeed and it returns something true."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    last: object = None
    while time.monotonic() < deadline:
        try:
            if result := attempt():
                return result
            last = result
        except CommandFailed as failure:
            last = failure
        time.sleep(1)
    raise AssertionError(f"waited in vain for {what}: {last}")


STATE.mkdir(exist_ok=True)
os.environ.update(GO_SETTINGS)
run("systemctl", "start", "dbus")  # Runtimes ask systemd for cgroups through it.
