"""How `cfgprofd` deals with its service manager."""

import os
import signal
import socket
import subprocess

from support import PATIENCE_SECONDS, SamplingTest, Word, compiled, product


class ServiceTest(SamplingTest):
    """Stands in for systemd: it takes the daemon's notifications and poses as the journal."""

    def setUp(self) -> None:
        super().setUp()
        self.manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.addCleanup(self.manager.close)
        self.manager.bind(str(self.folder / "notify"))
        self.manager.settimeout(PATIENCE_SECONDS)

    def start_service(self, *options: Word) -> subprocess.Popen[bytes]:
        with (self.folder / "daemon.log").open("w") as log:
            stream = os.fstat(log.fileno())
            environment = {
                "NOTIFY_SOCKET": str(self.folder / "notify"),
                "WATCHDOG_USEC": "1000000",
                "JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}",
            }
            return self.start(product("cfgprofd"), *options, stderr=log, env=os.environ | environment)

    def start_target(self) -> str:
        return str(self.start(compiled("ratios.c"), str(PATIENCE_SECONDS), stdout=subprocess.DEVNULL).pid)

    def next_state(self) -> str:
        while (message := self.manager.recv(4096).decode()) == "WATCHDOG=1":
            pass
        return message

    def stop_service(self, daemon: subprocess.Popen[bytes]) -> None:
        daemon.terminate()
        self.assertEqual(self.next_state(), "STOPPING=1")
        self.assertEqual(daemon.wait(PATIENCE_SECONDS), 0, self.daemon_messages())


class NotifyTest(ServiceTest):
    def test_each_state_is_told_and_the_watchdog_is_pinged(self) -> None:
        daemon = self.start_service(*self.collect_options, "--pid", self.start_target())
        self.assertRegex(self.next_state(), r"\AREADY=1\nSTATUS=sampling process")
        self.assertEqual([self.manager.recv(4096) for _ in range(3)], [b"WATCHDOG=1"] * 3)
        daemon.send_signal(signal.SIGHUP)
        self.assertRegex(self.next_state(), r"\ARELOADING=1\nMONOTONIC_USEC=\d+\Z")
        self.assertRegex(self.next_state(), r"\AREADY=1\n")
        self.stop_service(daemon)
        self.assertGreater(self.samples_kept(), 0)
        self.assertRegex(self.daemon_messages(), r"\A<6>sampling .*\n<6>reloading after .*\n<6>sampling .*\n<6>stopped")

    def test_a_daemon_that_cannot_start_is_never_ready(self) -> None:
        daemon = self.start_service("--pid", "2147483647")
        self.assertEqual(daemon.wait(PATIENCE_SECONDS), 1)
        self.assertEqual(self.daemon_messages(), "<3>there is no process 2147483647\n")
        self.manager.setblocking(False)
        self.assertRaises(BlockingIOError, self.manager.recv, 4096)
