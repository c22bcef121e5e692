"""Sends a server its requests one at a time, each after the reply to the last, so that every run is alike."""

import re
import socket
import time
from collections.abc import Callable, Sequence
from pathlib import Path

NUMBERS = 1000  # the values of `{n}` in one repeat
TIMEOUT_SECONDS = 120  # Valgrind is slow to start


def connect(connection: socket.socket, path: Path, is_running: Callable[[], bool]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while connection.connect_ex(str(path)) != 0:
        if not is_running() or time.monotonic() > deadline:
            raise ConnectionError(f"nothing listens on '{path.name}' in its working directory")
        time.sleep(0.02)


def is_whole(reply: bytes) -> bool:
    """HTTP servers may write the head and the body apart. Any other reply must come in one piece."""
    if not reply.startswith(b"HTTP/"):
        return bool(reply)
    head, blank_line, body = reply.partition(b"\r\n\r\n")
    if length := re.search(rb"(?im)^content-length: *(\d+)", head):
        return bool(blank_line) and len(body) >= int(length[1])
    if re.search(rb"(?im)^transfer-encoding: *chunked", head):
        return (b"\r\n" + body).endswith(b"\r\n0\r\n\r\n")
    return bool(blank_line)


def send_requests(path: Path, templates: Sequence[str], repeats: int, is_running: Callable[[], bool]) -> None:
    requests = [template.replace("{n}", str(n)).encode() for n in range(NUMBERS) for template in templates]
    for _ in range(repeats):
        # Some servers limit the requests of one connection.
        with socket.socket(socket.AF_UNIX) as connection:
            connect(connection, path, is_running)
            connection.settimeout(TIMEOUT_SECONDS)
            for request in requests:
                connection.sendall(request)
                reply = b""
                while not is_whole(reply):
                    piece = connection.recv(1 << 16)
                    if not piece:
                        raise ConnectionError("it closed the connection")
                    reply += piece
