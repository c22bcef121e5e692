"""Stands between daemons and a ClickHouse server, and spoils what passes on request."""

import contextlib
import http.client
import http.server
import threading
import urllib.parse
from collections import Counter
from typing import Any

from support.clickhouse_server import Server


class FaultyProxy:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.replies_to_lose = 0
        self.kill_after: float | None = None  # the share of the next insert that the server gets before it is killed
        self.refuses_first_code = False  # as too large, however often it comes
        self.first_code = b""
        self.inserts: Counter[str] = Counter()  # those that the server stored, by table
        self.fails_late = b""  # queries that hold this fail under the status 200, as with progress headers
        self.late_failure = (0, b"")  # the header's code, or 0 for a server that sends none, and the body
        self.insert_paths: list[str] = []
        self.lock = threading.Lock()
        proxy = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                with proxy.lock, contextlib.suppress(OSError, http.client.HTTPException):
                    proxy.pass_on(self)

            def log_message(self, *_: Any) -> None:
                pass

        self.listener = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.listener.server_port}"
        threading.Thread(target=self.listener.serve_forever, daemon=True).start()

    def close(self) -> None:
        self.listener.shutdown()
        self.listener.server_close()

    def pass_on(self, request: http.server.BaseHTTPRequestHandler) -> None:
        body = request.rfile.read(int(request.headers["Content-Length"]))
        table = urllib.parse.unquote(request.path).partition("`.")[2].partition(" ")[0]
        if table:
            self.insert_paths.append(request.path)
        if self.fails_late and self.fails_late in (request.path.encode() if table else body):
            code, answer = self.late_failure
            request.send_response(200)
            request.send_header("X-ClickHouse-Progress", "{}")
            if code:
                request.send_header("x-clickhouse-exception-code", str(code))
            request.send_header("Content-Length", str(len(answer)))
            request.end_headers()
            request.wfile.write(answer)
            return
        if table == "code":
            self.first_code = self.first_code or body
            if self.refuses_first_code and body == self.first_code:
                request.send_error(413)
                return
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.port)) as connection:
            if table == "evidence" and self.kill_after is not None:
                connection.request(
                    "POST", request.path, body[: int(len(body) * self.kill_after)], dict(request.headers)
                )
                self.server.kill()
                self.kill_after = None
                return
            connection.request("POST", request.path, body, dict(request.headers))
            reply = connection.getresponse()
            answer = reply.read()
        if table and reply.status == 200:
            self.inserts[table] += 1
        if table in ("evidence", "shipments") and self.replies_to_lose > 0:
            self.replies_to_lose -= 1
            return
        request.send_response(reply.status)
        request.send_header("Content-Length", str(len(answer)))
        request.end_headers()
        request.wfile.write(answer)
