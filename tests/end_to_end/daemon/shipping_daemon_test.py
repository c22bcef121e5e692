"""The daemon's side of shipping: its credentials, a reload, and the last samples at a stop."""

import os
from pathlib import Path
from unittest import mock

from support.clickhouse_server import DebianServer, account
from daemon.listen_test import ListenTest

PASSWORD = "pass word of the tests"


class Shipping(ListenTest):
    def setUp(self) -> None:
        super().setUp()
        self.server = DebianServer(self.folder / "server")
        self.server.users = account("host", PASSWORD, "default")
        self.addCleanup(self.server.kill)
        self.server.start()
        self.cfgprof("clickhouse", "setup", "--db", self.server.url)

    def configure(self, interval: str, more: str = "") -> None:
        self.config.write_text(
            f"[clickhouse]\nurl = '{self.server.url}'\nuser = 'host'\ninterval = '{interval}'\n{more}"
        )

    def shipped(self) -> int:
        return int(self.json("status", "--db", self.server.url)["database"]["totals"]["kept"])

    def test_a_credential_serves_as_the_password_and_a_stop_ships_the_rest(self) -> None:
        (self.folder / "clickhouse-password").write_text(PASSWORD + "\n")
        self.configure("1h")
        with mock.patch.dict(os.environ, CREDENTIALS_DIRECTORY=str(self.folder)):
            daemon = self.launch("--config", "a.toml", "--pid", self.start_target())
        self.wait_for_more_samples()
        seen = [Path(f"/proc/{self.network_child(daemon)}/cmdline").read_text()]
        self.stop_service(daemon)
        self.assertEqual(self.shipped(), self.samples_kept())
        self.assertEqual(self.json("status")["spool"], {"lag_seconds": 0, "bytes": 0, "lost_samples": 0})
        self.assertNotIn(PASSWORD, " ".join([*seen, self.daemon_messages()]))

    def test_a_start_without_the_url_keeps_what_waits(self) -> None:
        target = self.start_target()
        self.configure("1h")  # with no password, so nothing goes in
        daemon = self.launch("--config", "a.toml", "--pid", target)
        self.wait_for_more_samples()
        self.stop_service(daemon)
        waiting = self.samples_kept()

        self.config.write_text("")
        daemon = self.launch("--config", "a.toml", "--pid", target)
        self.wait_for_message(f"{waiting} samples in ")
        self.wait_for_more_samples()
        self.stop_service(daemon)
        self.assertGreater(self.json("status")["spool"]["bytes"], 0)

        (self.folder / "secret").write_text(PASSWORD)
        self.configure("1h", "password_file = 'secret'")
        self.launch("--config", "a.toml", "--pid", str(self.start("sleep", "999").pid))
        self.wait_until("it is shipped", lambda: self.shipped() == waiting)

    def test_samples_wait_until_a_reload_brings_the_right_password(self) -> None:
        (self.folder / "secret").write_text("wrong word")
        self.configure("500ms", "password_file = 'secret'")
        daemon = self.listen("--pid", self.start_target())
        self.wait_for_message("samples wait to be shipped")
        self.wait_until("the spool fills", lambda: self.metrics().get("spool_bytes", 0) > 0)
        self.assertEqual((self.shipped(), self.metrics()["healthy"]), (0, 1))
        (self.folder / "secret").write_text(PASSWORD)
        self.reload(daemon)
        self.wait_until("samples arrive", lambda: self.shipped() > 0)
        self.stop_service(daemon)
        self.assertEqual(self.shipped(), self.samples_kept())
        self.assertNotRegex(self.daemon_messages(), f"wrong word|{PASSWORD}")
