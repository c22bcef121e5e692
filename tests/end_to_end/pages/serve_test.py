"""What `cfgprof serve` answers, and what it refuses."""

import base64
import contextlib
import http.client
import json
import os
import re
import select
import socket
from unittest import mock
from urllib.parse import quote

from support.serving import ServeTest
from support.programs import NOBODY, TIMEOUT_SECONDS, compiled


class Serve(ServeTest):
    def setUp(self) -> None:
        super().setUp()
        self.walk_through(compiled("explored.c"))
        self.port = self.serve(" LocalHost:0 ")

    def ask(self, path: str, method: str = "GET", **headers: str) -> tuple[int, str]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)
        self.addCleanup(connection.close)
        connection.request(method, path, headers=headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()

    def connect(self) -> socket.socket:
        connection = socket.create_connection(("127.0.0.1", self.port), TIMEOUT_SECONDS)
        self.addCleanup(connection.close)
        return connection

    def test_it_serves_the_page_and_its_functions_and_changes_nothing(self) -> None:
        before = self.database.read_bytes()
        status, page = self.ask("/")
        self.assertEqual(status, 200)
        key = re.findall(r'"name":"tally","binary":"explored","key":"([^"]+)"', page)[0]
        self.assertEqual(json.loads(self.ask(f"/function?key={quote(key)}")[1])["name"], "tally")
        self.assertEqual(self.ask("/", "HEAD"), (200, ""))
        self.assertEqual(self.ask("/", Range="bytes=0-1,0-1"), (200, page))
        build = key.split("+")[0]
        for path in ("/cfgprof.db", "/function", "/function?key=x%2B0x1", f"/function?key={build}%2B0xffffffffff"):
            self.assertEqual(self.ask(path)[0], 404, path)
        for method in ("POST", "PUT", "DELETE"):
            self.assertEqual(self.ask("/", method)[0], 405)
        self.assertEqual(self.database.read_bytes(), before)

    def test_only_loopback_names_are_answered(self) -> None:
        for host in ("localhost", "LOCALHOST:9000", "[::1]:80", "127.0.0.1"):
            self.assertEqual(self.ask("/", Host=host)[0], 200, host)
        for host in ("rebound.invalid", "localhost.invalid:80", "127.0.0.1.invalid", "localhost:80@x.invalid", ""):
            self.assertEqual(self.ask("/", Host=host)[0], 403, host)

    def status_for_nobody(self, host: str = "127.0.0.1") -> int:
        script = (
            f"import http.client; c = http.client.HTTPConnection({host!r}, {self.port}); "
            "c.request('GET', '/', headers={'Host': 'localhost'}); print(c.getresponse().status)"
        )
        return int(self.execute("/usr/bin/python3", "-c", script, user=NOBODY).stdout)

    def test_another_local_user_is_refused(self) -> None:
        self.need_root()
        self.assertEqual(self.status_for_nobody(), 403)
        with mock.patch.dict("os.environ", SUDO_UID=str(NOBODY)):
            self.port = self.serve()
        self.assertEqual(self.status_for_nobody(), 200)
        self.assertEqual(self.status_for_nobody("::ffff:127.0.0.1"), 200, "as Java connects")

    def test_with_a_token_only_those_who_show_it_are_answered(self) -> None:
        token = "open:sesame+0123456789"
        (self.folder / "token").write_text(f"\ufeff{token}\r\n")
        self.port = self.serve("0", "--token-file", "token")

        def basic(pair: str) -> str:
            return "Basic " + base64.b64encode(pair.encode()).decode()

        for shown in (f"Bearer {token}", f"bearer  {token}", basic(f":{token}"), basic(f"me:{token}")):
            self.assertEqual(self.ask("/", Authorization=shown, Host="profiles.invalid")[0], 200, shown)
        for shown in ("", "Bearer", token, f"Bearer {token[:-1]}", f"Bearer {token[:-1]}x", basic(token), "Basic !"):
            self.assertEqual(self.ask("/", Authorization=shown)[0], 401, shown)
        self.assertEqual(self.ask("/absent")[0], 401)
        self.assertNotIn(token, (self.folder / "serve.log").read_text())
        for weak in ("", "sesame", "two lines of\nsesame in one file"):
            (self.folder / "token").write_text(weak)
            message = self.refusal("serve", "--token-file", "token", status=2)
            self.assertIn("must hold a token", message)
            self.assertNotIn("sesame", message)

    def test_a_request_is_limited_in_size_and_in_time(self) -> None:
        start = b"GET / HTTP/1.1\r\nHost: localhost\r\n"
        large, slow = self.connect(), self.connect()
        large.sendall((start + b"A: b\r\n" * 6000)[:32768])
        self.assertIn(b" 431 ", large.recv(100))
        slow.sendall(start)
        self.assertEqual(self.ask("/")[0], 200, "others are served meanwhile")
        for _ in range(TIMEOUT_SECONDS):
            if select.select([slow], [], [], 0.7)[0]:
                break
            slow.sendall(b"A")
        else:
            self.fail("a request that trickles is never cut off")
        with contextlib.suppress(ConnectionResetError):
            self.assertEqual(slow.recv(100), b"")
        self.assertEqual(self.ask("/", Filler="x" * 32000)[0], 200)
        self.assertEqual(self.ask("/", Filler="x" * 33000)[0], 431)

    def test_idle_connections_hold_up_nobody(self) -> None:
        idle = [self.connect() for _ in range(100)]
        self.assertEqual(self.ask("/dashboard")[0], 200)
        self.assertLess(len(os.listdir(f"/proc/{self.server.pid}/task")), 16, "the service may have only 64 threads")
        self.assertEqual(select.select(idle, [], [], 0)[0], [], "the answer did not wait for them to be cut off")

    def test_a_database_that_goes_away_is_reported(self) -> None:
        self.database.rename(self.folder / "moved.db")
        status, text = self.ask("/")
        self.assertEqual(status, 503)
        self.assertIn("no database", text)

    def test_it_refuses_to_start_with_a_reason(self) -> None:
        for address in ("0.0.0.0:0", "[::]:0"):
            self.assertRegex(
                self.refusal("serve", "--listen", address, status=2), "not a loopback address.*--token-file.*ssh -L"
            )
        for address in ("localhost", ":70000", "::1", "elsewhere.invalid:0"):
            self.assertRegex(self.refusal("serve", "--listen", address, status=2), "HOST")
        self.assertRegex(self.refusal("serve", "--listen", str(self.port)), "already in use.*--listen")
        self.assertIn("no database", self.refusal("serve", "--db", "absent.db", "--listen", "0"))
