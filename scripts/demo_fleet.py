"""The body of scripts/demo-fleet."""

import contextlib
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests/end_to_end"))
from support.clickhouse_server import ENDS_WITH_PARENT, DebianServer  # noqa: E402
from support.servers import free_port  # noqa: E402

CFGPROF = ROOT / "build/cfgprof"
# Each host's version label, and what it does with some text over and over.
HOSTS = {"web1": ("1.4", "gzip -9"), "web2": ("1.5", "gzip -1"), "batch1": ("1.4", "sort")}


def start(stack: contextlib.ExitStack, *words: str | Path) -> subprocess.Popen[bytes]:
    process = stack.enter_context(subprocess.Popen([*ENDS_WITH_PARENT, *words], process_group=0))
    stack.callback(process.terminate)
    return process


def start_host(stack: contextlib.ExitStack, folder: Path, name: str) -> subprocess.Popen[bytes]:
    version, work = HOSTS[name]
    workload = start(stack, "nice", "sh", "-c", f'while :; do {work} <"$0" >/dev/null; sleep 1; done', folder / "text")
    options = f"--source timer --overhead 5 --flush-interval 1s --label host={name} --label version={version}"
    files = ("--config", folder / "cfgprofd.toml", "--db", folder / f"{name}.db")
    return start(stack, ROOT / "build/cfgprofd", *files, "--pid", str(workload.pid), *options.split())


def run(stack: contextlib.ExitStack, minutes: float) -> None:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="cfgprof-fleet-")))
    stack.callback(lambda: print("Removing the fleet's files, which can take a minute.", flush=True))
    server = DebianServer(folder / "server")
    stack.callback(server.kill)
    server.start()
    subprocess.run([CFGPROF, "clickhouse", "setup", "--db", server.url], check=True)

    (folder / "text").write_bytes(b"".join(map(Path.read_bytes, Path("/usr/share/common-licenses").iterdir())) * 50)
    (folder / "cfgprofd.toml").write_text(f'[clickhouse]\nurl = "{server.url}"\ninterval = "3s"\n')
    daemons = [start_host(stack, folder, name) for name in HOSTS]
    shipped = "SELECT uniqExact(host) FROM cfgprof.binary_time"
    while server.number(shipped) < len(HOSTS):
        if any(daemon.poll() is not None for daemon in daemons):
            sys.exit("demo-fleet: a daemon could not start; where only root may sample, run this through sudo")
        time.sleep(0.5)

    print(f"\n$ build/cfgprof top --db {server.url} -n 10", flush=True)
    subprocess.run([CFGPROF, "top", "--db", server.url, "-n", "10"], check=True)
    print(
        f"\nThe fleet runs for {minutes:g} minutes, or until Ctrl-C. In another terminal, try:\n"
        f"  build/cfgprof report --db {server.url} --label host=web1\n"
        f"  build/cfgprof diff --db {server.url} label.host=web1 label.host=web2 --per 1,1\n",
        flush=True,
    )
    start(stack, CFGPROF, "serve", "--db", server.url, "--listen", f":{free_port()}")
    time.sleep(60 * minutes)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as started:
        run(started, float(sys.argv[1]))
