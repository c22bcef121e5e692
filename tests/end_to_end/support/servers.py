"""Finds the outside servers that tests start on loopback."""

import functools
import socket
import subprocess
from pathlib import Path


@functools.cache
def server_folder(name: str) -> Path:
    """scripts/test-server says what it holds."""
    script = Path(__file__).resolve().parents[3] / "scripts/test-server"
    return Path(subprocess.run([script, name], check=True, stdout=subprocess.PIPE, text=True).stdout.strip())


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
