"""How `cfgprofd` deals with its service manager."""

import os
import queue
import signal
import socket
import subprocess
import threading
import time

from support.programs import TIMEOUT_SECONDS, SamplingTest, Word, compiled, product


class ServiceTest(SamplingTest):
    """Stands in for systemd: it takes the daemon's notifications and poses as the journal."""

    def setUp(self) -> None:
        super().setUp()
        manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        manager.bind(str(self.folder / "notify"))
        self.messages: queue.Queue[str] = queue.Queue()

        # A socket that is not read fills up, and then blocks the daemon.
        def listen() -> None:
            with manager:
                while message := manager.recv(4096):
                    self.messages.put(message.decode())

        self.listener = threading.Thread(target=listen, daemon=True)
        self.listener.start()
        self.addCleanup(self.stop_listening)

    def stop_listening(self) -> None:
        if self.listener.is_alive():
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.sendto(b"", str(self.folder / "notify"))
            self.listener.join()

    def next_message(self) -> str:
        return self.messages.get(timeout=TIMEOUT_SECONDS)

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
        return str(self.start(compiled("ratios.c"), str(TIMEOUT_SECONDS), stdout=subprocess.DEVNULL).pid)

    def next_state(self) -> str:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while (message := self.next_message()) == "WATCHDOG=1":
            self.assertLess(time.monotonic(), deadline, self.daemon_messages())
        return message

    def stop_service(self, daemon: subprocess.Popen[bytes]) -> None:
        daemon.terminate()
        self.assertEqual(self.next_state(), "STOPPING=1")
        self.assertEqual(daemon.wait(TIMEOUT_SECONDS), 0, self.daemon_messages())


class NotifyTest(ServiceTest):
    def test_each_state_is_told_and_the_watchdog_is_pinged(self) -> None:
        daemon = self.start_service(*self.collect_options, "--pid", self.start_target())
        self.assertRegex(self.next_state(), r"\AREADY=1\nSTATUS=sampling process")
        self.assertEqual([self.next_message() for _ in range(3)], ["WATCHDOG=1"] * 3)
        daemon.send_signal(signal.SIGHUP)
        self.assertRegex(self.next_state(), r"\ARELOADING=1\nMONOTONIC_USEC=\d+\Z")
        self.assertRegex(self.next_state(), r"\AREADY=1\n")
        self.stop_service(daemon)
        self.assertGreater(self.samples_kept(), 0)
        self.assertRegex(self.daemon_messages(), r"\A<6>sampling .*\n<6>reloading after .*\n<6>sampling .*\n<6>stopped")

    def test_a_daemon_that_cannot_start_is_never_ready(self) -> None:
        daemon = self.start_service("--pid", "2147483647")
        self.assertEqual(daemon.wait(TIMEOUT_SECONDS), 1)
        self.assertEqual(self.daemon_messages(), "<3>there is no process 2147483647\n")
        self.stop_listening()
        self.assertTrue(self.messages.empty())
