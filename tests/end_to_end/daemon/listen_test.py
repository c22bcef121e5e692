"""What `cfgprofd --listen` answers and to whom, and that its network child cannot disturb sampling."""

import contextlib
import gzip
import http.client
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from daemon.daemon_test import DaemonTest
from support.servers import free_port
from support.programs import NOBODY, TIMEOUT_SECONDS, compiled, product

TOKEN = "a-token-of-the-tests"


def children_of(pid: int) -> list[int]:
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return [int(child) for task in tasks for child in (task / "children").read_text().split()]


class ListenTest(DaemonTest):
    def setUp(self) -> None:
        super().setUp()
        self.port = free_port()
        self.config = self.folder / "a.toml"
        self.config.touch()
        (self.folder / "token").write_text(TOKEN + "\r\n")

    def listen(self, *options: str) -> subprocess.Popen[bytes]:
        daemon = self.launch("--config", "a.toml", "--listen", f"127.0.0.1:{self.port}", *options)
        self.wait_for_message("serving metrics")
        return daemon

    def get(self, path: str, **headers: str) -> tuple[int, bytes]:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, TIMEOUT_SECONDS)) as connection:
            connection.request("GET", path, headers=headers)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def metrics(self) -> dict[str, float]:
        status, body = self.get("/metrics")
        self.assertEqual(status, 200)
        lines = (line.removeprefix("cfgprof_").rpartition(" ") for line in body.decode().splitlines() if line[0] != "#")
        return {name: float(value) for name, _, value in lines}

    def network_child(self, daemon: subprocess.Popen[bytes]) -> int:
        (child,) = (pid for pid in children_of(daemon.pid) if "network" in Path(f"/proc/{pid}/comm").read_text())
        return child

    def wait_for_more_samples(self) -> None:
        before = self.samples_kept()
        self.wait_until("more samples are stored", lambda: self.samples_kept() > before)


class Answers(ListenTest):
    def test_metrics_agree_with_the_database_across_a_pause(self) -> None:
        daemon = self.listen("--pid", self.start_target())
        series = f'function_share_ratio{{binary="{compiled("ratios.c")}",function="choose_arms"}}'
        self.wait_until("the hot function shows", lambda: series in self.metrics())
        running = self.metrics()
        self.assertGreater(running[series], 0.8)
        self.assertEqual(running['function_share_info{event="",measure="cpu-time"}'], 1)
        self.assertEqual(
            [name for name in running if "source" in name and running[name]], ['source_in_use{source="timer"}']
        )
        self.assertEqual((running["healthy"], running["overhead_limit_ratio"]), (1, 0.1))
        self.assertNotIn("spool_lag_seconds", running)
        self.assertEqual(self.get("/healthz"), (200, b"ok\n"))

        child = self.network_child(daemon)
        self.reload(daemon)
        self.wait_for_more_samples()
        self.config.write_text("paused = true")
        self.reload(daemon)
        self.wait_until("it shows the pause", lambda: self.get("/healthz") == (200, b"paused\n"))
        paused, totals = self.metrics(), self.json("status")["database"]["totals"]
        self.assertEqual(paused["samples_kept_total"], totals["kept"])
        for name in ("profiled_cpu_seconds", "added_cpu_seconds"):
            self.assertAlmostEqual(paused[name + "_total"], totals[name], places=5)
        self.assertEqual((paused["paused"], paused['source_in_use{source="timer"}']), (1, 0))
        self.assertEqual(self.network_child(daemon), child)
        self.stop_service(daemon)
        self.assertFalse(Path(f"/proc/{child}").exists())

    def test_two_builds_of_one_name_have_a_series_each(self) -> None:
        other = self.start(compiled("ratios.c", "gcc", "-O1"), str(TIMEOUT_SECONDS))
        self.listen("--pid", self.start_target(), "--pid", str(other.pid))

        def builds() -> set[str]:
            return {row["build"][:8] for row in self.json("top") if row["function"] == "choose_arms"}

        self.wait_for_more_samples()
        self.wait_until("both are sampled", lambda: len(builds()) == 2)
        self.wait_until("they are ranked", lambda: any("choose_arms" in name for name in self.metrics()))
        labelled = re.findall(r'build="(\w+)",function="choose_arms"', " ".join(self.metrics()))
        self.assertEqual(set(labelled), builds())

    def test_a_database_that_cannot_be_written_shows_at_once(self) -> None:
        daemon = self.listen("--pid", self.start_target())
        self.wait_for_more_samples()
        self.wait_until("stacks are counted", lambda: self.metrics()['stack_ends_total{end="whole"}'] > 0)
        _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (4096, hard))
        self.wait_until("it is unhealthy", lambda: self.get("/healthz") == (503, b"the database cannot be written\n"))
        self.wait_until("losses show", lambda: self.metrics()['samples_dropped_total{reason="store-failed"}'] > 0)
        self.assertEqual(self.metrics()["healthy"], 0)
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (hard, hard))
        self.wait_until("it is healthy", lambda: self.get("/healthz")[0] == 200)

    def test_a_profile_holds_the_seconds_asked_for_and_no_earlier_ones(self) -> None:
        earlier = self.start(shutil.copy(compiled("ratios.c"), self.folder / "earlier"), "100")
        self.listen("--pid", self.start_target(), "--pid", str(earlier.pid))
        self.wait_until("it is sampled", lambda: "earlier" in self.cfgprof("list", "builds").stdout)
        earlier.kill()
        for _ in range(2):
            self.wait_for_more_samples()
        began = time.monotonic()
        status, body = self.get("/debug/pprof/profile?seconds=2")
        self.assertEqual(status, 200, body)
        self.assertGreaterEqual(time.monotonic() - began, 2)
        self.assertIn(b"choose_arms", gzip.decompress(body))
        self.assertNotIn(b"earlier", gzip.decompress(body))
        (self.folder / "cpu.pb.gz").write_bytes(body)
        stacks = self.execute("go", "tool", "pprof", "-symbolize=none", "-traces", "cpu.pb.gz").stdout
        self.assertRegex(stacks, r"choose_arms\s+(\S+\s+){1,5}_start\n")
        for seconds in ("0", "61", "-1", "soon", ""):
            self.assertEqual(self.get(f"/debug/pprof/profile?seconds={seconds}")[0], 400)

    def test_a_reader_that_hangs_is_killed(self) -> None:
        network = self.network_child(self.listen("--pid", self.start_target()))
        self.wait_for_more_samples()
        stopped: list[int] = []
        with ThreadPoolExecutor(1) as pool:
            while not stopped:
                asked = pool.submit(self.get, "/debug/pprof/profile?seconds=1")
                while not stopped and not asked.done():
                    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                        for reader in children_of(network):
                            if os.getsid(reader) == reader:  # it has begun to confine itself
                                os.kill(reader, signal.SIGSTOP)
                                stopped.append(reader)
                if b"took more than 20 s" not in asked.result()[1]:
                    self.assertEqual(asked.result()[0], 200)
                    stopped.clear()  # it had replied already
        self.assertEqual(children_of(network), [])

    def test_waiting_profiles_hold_up_neither_health_nor_a_stop(self) -> None:
        daemon = self.listen("--pid", self.start_target())
        with ThreadPoolExecutor(6) as pool:
            asked = [pool.submit(self.get, "/debug/pprof/profile?seconds=60") for _ in range(6)]
            self.wait_until("two are refused", lambda: sum(each.done() for each in asked) == 2)
            self.assertEqual({each.result()[0] for each in asked if each.done()}, {503})
            self.assertEqual(self.get("/healthz")[0], 200)
            self.stop_service(daemon)
        self.assertEqual(sum(each.exception() is not None for each in asked), 4)


class Guards(ListenTest):
    def test_nothing_listens_unless_configured_and_a_reload_changes_that(self) -> None:
        daemon = self.launch("--config", "a.toml", "--pid", self.start_target())
        self.assertRaises(ConnectionRefusedError, self.get, "/healthz")
        self.config.write_text(f"listen = {self.port}\ntoken_file = 'token'")
        self.reload(daemon)
        self.wait_for_message("serving metrics")
        for path in ("/metrics", "/debug/pprof/profile", "/healthz/../metrics", "/"):
            self.assertEqual(self.get(path)[0], 401)
        self.assertEqual(self.get("/healthz", Host=f"10.244.0.7:{self.port}"), (200, b"ok\n"))  # as a kubelet asks
        self.assertEqual(self.get("/metrics", Authorization=f"Bearer {TOKEN}")[0], 200)
        child = self.network_child(daemon)
        self.assertNotIn(TOKEN, Path(f"/proc/{child}/cmdline").read_text() + self.daemon_messages())
        self.config.write_text("")
        self.reload(daemon)
        self.wait_until("the child has gone", lambda: not Path(f"/proc/{child}").exists())
        self.assertRaises(ConnectionRefusedError, self.get, "/healthz")
        self.stop_service(daemon)

    def test_beyond_loopback_takes_a_token_from_a_file_or_a_credential(self) -> None:
        check = (product("cfgprofd"), "--check-config", "--config", "a.toml", "--listen", "0.0.0.0:9000")
        self.assertIn("takes a token", self.execute(*check, status=1).stderr)
        self.assertIn("absent", self.execute(*check, "--token-file", "absent", status=1).stderr)
        self.execute(*check, "--token-file", "token")
        (self.folder / "token").rename(self.folder / "listen-token")
        self.execute(*check, env=os.environ | {"CREDENTIALS_DIRECTORY": str(self.folder)})

    def test_a_reload_needs_no_sight_of_the_credentials(self) -> None:
        credentials = self.folder / "credentials"
        credentials.mkdir()
        (self.folder / "token").rename(credentials / "listen-token")
        with mock.patch.dict(os.environ, CREDENTIALS_DIRECTORY=str(credentials)):
            daemon = self.listen("--pid", self.start_target())
            (credentials / "listen-token").unlink()
            self.execute(product("cfgprofd"), "--check-config", "--config", "a.toml", "--listen", "0.0.0.0:9000")
        child = self.network_child(daemon)
        self.reload(daemon)
        for _ in range(3):
            self.wait_for_more_samples()
        self.assertEqual(self.network_child(daemon), child)
        self.assertEqual(self.get("/metrics")[0], 401)

    def test_without_a_token_other_names_and_users_are_refused(self) -> None:
        self.need_root()
        self.listen("--pid", self.start_target())
        self.assertEqual(self.get("/metrics", Host="profiles.example")[0], 403)
        self.become_ordinary_user()
        ask = f"import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', {self.port}); "
        ask += "c.request('GET', sys.argv[1]); print(c.getresponse().status)"
        for path, status in (("/healthz", "200"), ("/metrics", "403"), ("/debug/pprof/profile", "403")):
            self.assertEqual(self.execute(sys.executable, "-c", ask, path).stdout.strip(), status)

    def test_under_sudo_the_children_read_the_callers_database(self) -> None:
        self.need_root()
        os.chown(self.folder, NOBODY, NOBODY)
        with mock.patch.dict("os.environ", SUDO_UID=str(NOBODY), SUDO_GID=str(NOBODY)):
            self.listen("--pid", self.start_target())
        self.assertEqual(self.database.stat().st_uid, NOBODY)
        self.wait_until("functions are named", lambda: b"choose_arms" in self.get("/metrics")[1])

    def test_only_the_child_has_sockets_and_it_has_no_privilege(self) -> None:
        self.need_root()
        daemon = self.listen("--pid", self.start_target())
        child = self.network_child(daemon)
        for task in Path(f"/proc/{child}/task").iterdir():
            status = dict(re.findall(r"(\w+):\t(.*)", (task / "status").read_text()))
            self.assertEqual(
                [int(status[name], 16) for name in ("CapPrm", "CapEff", "CapAmb", "NoNewPrivs")], [0, 0, 0, 1]
            )
        (inode,) = (
            row.split()[9]
            for row in Path("/proc/net/tcp").read_text().splitlines()
            if f":{self.port:04X} 00000000:0000 0A" in row
        )
        for pid, listens in ((daemon.pid, False), (child, True)):
            held = {os.path.realpath(each).rpartition("/")[2] for each in Path(f"/proc/{pid}/fd").iterdir()}
            self.assertEqual(f"socket:[{inode}]" in held, listens)
            self.assertEqual("anon_inode:[perf_event]" in held, not listens)


class Supervision(ListenTest):
    def test_a_child_that_dies_or_hangs_is_replaced_while_sampling_goes_on(self) -> None:
        daemon = self.listen("--pid", self.start_target())
        for lives, (blow, cause) in enumerate(((signal.SIGKILL, "status 137"), (signal.SIGSTOP, "no answer")), 2):
            os.kill(self.network_child(daemon), blow)
            self.wait_for_more_samples()
            self.wait_until("it is replaced", lambda: self.daemon_messages().count("serving metrics") == lives)
            self.assertIn(cause, self.daemon_messages())
            self.assertEqual(self.get("/healthz")[0], 200)
        os.kill(self.network_child(daemon), signal.SIGSTOP)
        self.stop_service(daemon)
        database = self.json("status")["database"]
        self.assertEqual(database["runs"], 1)
        self.assertFalse({"lost", "store-failed", "store-too-slow"} & set(database["totals"]["dropped"]))

    def test_the_child_ends_with_a_daemon_that_is_killed(self) -> None:
        daemon = self.listen("--pid", self.start_target())
        daemon.kill()

        def is_refused() -> bool:
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) != 0

        self.wait_until("the port is closed", is_refused)

    def test_a_port_that_is_taken_is_reported_once_and_tried_again(self) -> None:
        with socket.create_server(("127.0.0.1", self.port)):
            daemon = self.launch("--listen", str(self.port), "--pid", self.start_target())
            self.wait_for_message("cannot listen")
            self.wait_for_more_samples()
            time.sleep(2)
        self.wait_for_message("serving metrics")
        self.stop_service(daemon)
        self.assertEqual(self.daemon_messages().count("cannot listen"), 1)
