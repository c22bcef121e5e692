#!/usr/bin/python3
"""A stand-in for Graphviz, which inherits cfgprof's confinement. Its picture lists what it could do to the test's own
files and sockets in $TARGETS, and to the test's process $BYSTANDER."""

import os
import socket
from collections.abc import Callable

targets = os.environ["TARGETS"]
file = f"{targets}/file"

attempts: dict[str, Callable[[], object]] = {
    "read": lambda: os.open(file, os.O_RDONLY),
    "scratch": lambda: os.open(f"{os.environ['TMPDIR']}/scratch", os.O_WRONLY | os.O_CREAT),
    "write": lambda: os.open(file, os.O_WRONLY),
    "write-database": lambda: os.open("cfgprof.db", os.O_WRONLY),
    "create": lambda: os.open(f"{targets}/new", os.O_WRONLY | os.O_CREAT),
    "create-beside-output": lambda: os.open("new", os.O_WRONLY | os.O_CREAT),
    "truncate": lambda: os.truncate(file, 0),
    "truncate-on-opening": lambda: os.open(file, os.O_RDONLY | os.O_TRUNC),
    "chmod": lambda: os.chmod(file, 0o644),
    "touch": lambda: os.utime(file),
    "link": lambda: os.symlink(file, f"{targets}/link"),
    "rename": lambda: os.rename(f"{targets}/other", f"{targets}/renamed"),
    "remove": lambda: os.unlink(file),
    "unix-socket": lambda: socket.socket(socket.AF_UNIX).connect(f"{targets}/socket"),
    "internet-socket": socket.socket,
    "signal": lambda: os.kill(int(os.environ["BYSTANDER"]), 0),
}

print("<svg>")
for name, attempt in attempts.items():
    try:
        attempt()
        print("could", name)
    except OSError:
        pass
with open("/proc/self/status") as status:
    print(status.read(), "</svg>")
