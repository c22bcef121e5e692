"""`cfgprofd` keeps going, or ends, when its database or its targets change under it."""

import contextlib
import os
import signal
import sqlite3
import subprocess
from collections.abc import Callable
from pathlib import Path

from storing.database_test import query
from daemon.service_test import ServiceTest
from support.programs import TIMEOUT_SECONDS, Lack, compiled, product

DAY = 86400 * 10**9


class DaemonTest(ServiceTest):
    def launch(self, *options: str, interval: str = "400ms") -> subprocess.Popen[bytes]:
        daemon = self.start_service(*self.collect_options, "--flush-interval", interval, *options)
        self.assertIn("READY=1", self.next_state())
        return daemon

    def reload(self, daemon: subprocess.Popen[bytes]) -> str:
        daemon.send_signal(signal.SIGHUP)
        self.assertIn("RELOADING=1", self.next_state())
        return self.next_state()

    def wait_for_message(self, text: str) -> None:
        self.wait_until(f"it says '{text}'", lambda: text in self.daemon_messages())


class Database(DaemonTest):
    def expect_late_start(self, cause: str, mend: Callable[[], object]) -> None:
        target = self.start_target()
        daemon = self.launch("--pid", target, interval="2s")
        ticks = os.sysconf("SC_CLK_TCK")

        def computed() -> float:
            return int(Path(f"/proc/{target}/stat").read_text().split()[13]) / ticks

        before = computed()
        self.wait_until("some batches are lost", lambda: computed() > before + 1.5)
        mend()
        self.wait_for_message("can be written again")
        self.stop_service(daemon)
        self.assertRegex(
            self.daemon_messages(),
            rf"\A<3>samples are being lost: .*{cause}.*\n<6>sampling .*\n<6>the database can be written again\n<6>stop",
        )
        totals = self.json("status")["database"]["totals"]
        self.assertGreater(totals["dropped"]["store-failed"], 0)
        self.assertGreater(totals["kept"], 0)

    def test_it_starts_on_one_that_is_read_only(self) -> None:
        self.become_ordinary_user()
        self.need_source("timer")
        (self.folder / "notify").chmod(0o666)
        self.cfgprof("estimate", "/bin/true", "--db", self.database)
        self.database.chmod(0o444)
        self.expect_late_start("read-only", lambda: self.execute("sh", "-c", "chmod u+w cfgprof.db*"))

    def test_it_starts_on_one_that_is_locked(self) -> None:
        self.cfgprof("estimate", "/bin/true", "--db", self.database)
        with contextlib.closing(sqlite3.connect(self.database)) as holder:
            holder.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
            daemon = self.launch("--pid", self.start_target())
            self.wait_for_message("is locked by another program")
        self.wait_for_message("is free again")
        self.stop_service(daemon)
        self.assertNotIn("store-failed", self.json("status")["database"]["totals"]["dropped"])
        self.assertEqual(query(self.database, "SELECT min(sequence) FROM batches"), [(0,)])
        self.assertEqual(list(self.folder.glob("*unmerged*")), [])

    def test_it_does_not_start_on_a_wrong_path_or_file(self) -> None:
        (self.folder / "notes").write_text("not a database\n" * 100)
        for path, cause in (("missing/a.db", "No such file"), ("notes", "not a cfgprof database")):
            options = (*self.collect_options, "--pid", str(os.getpid()), "--db", path)
            self.assertIn(cause, self.execute(product("cfgprofd"), *options, status=1).stderr)

    def test_it_prunes_its_own_old_samples_and_no_others(self) -> None:
        self.record(compiled("ratios.c"), "0.1")
        target = self.start_target()
        recorded = self.samples_kept()
        daemon = self.launch("--pid", target)
        self.wait_until("it has stored samples", lambda: self.samples_kept() > recorded)
        self.stop_service(daemon)
        query(self.database, f"UPDATE windows SET start_time = start_time - {3 * DAY}, end_time = end_time - {3 * DAY}")
        old = self.json("status")["database"]["last_run"]["id"]

        (self.folder / "a.toml").write_text("retention.max_age = '2d'")
        daemon = self.launch("--pid", target, "--config", "a.toml")
        self.wait_until("the old run is gone", lambda: (old,) not in query(self.database, "SELECT name FROM runs"))
        self.stop_service(daemon)
        self.assertEqual(sum(each["samples"] for each in self.json("top", "--until", "2d")), recorded)


class Targets(DaemonTest):
    def test_a_paused_daemon_ends_with_its_processes(self) -> None:
        (self.folder / "a.toml").write_text("paused = true")
        target = self.start("sleep", "1000")
        daemon = self.launch("--pid", str(target.pid), "--config", "a.toml")
        target.kill()
        self.assertEqual(daemon.wait(TIMEOUT_SECONDS), 0)
        self.assertIn("its processes have ended", self.daemon_messages())

    def test_a_sampling_daemon_says_why_it_ends(self) -> None:
        target = self.start("sleep", "1000")
        daemon = self.launch("--pid", str(target.pid))
        target.kill()
        self.assertEqual(daemon.wait(TIMEOUT_SECONDS), 0)
        self.assertIn("its processes have ended", self.daemon_messages())

    def test_a_reload_passes_over_a_process_that_has_ended(self) -> None:
        first, second = (self.start("sleep", "1000") for _ in range(2))
        daemon = self.launch("--pid", f"{first.pid},{second.pid}")
        first.kill()
        first.wait()
        self.assertIn(f"STATUS=sampling process {second.pid} ", self.reload(daemon))
        self.stop_service(daemon)

    def own_cgroup(self) -> Path:
        mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
        for controller, kind in (("perf_event", "cgroup"), ("", "cgroup2")):
            for _, controllers, path in (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().split()):
                for mount in mounts:
                    if controllers == controller and mount[2] == kind and controller in mount[3]:
                        return Path(mount[1] + path)
        return Path("/missing")

    def test_a_cgroup_is_sampled_again_once_it_is_made_anew(self) -> None:
        cgroup = self.own_cgroup() / self.folder.name.replace("cfgprof-", "")
        self.skip_unless(os.access(cgroup.parent, os.W_OK), Lack.PRIVILEGE, "it cannot make a cgroup")
        cgroup.mkdir()
        self.addCleanup(lambda: cgroup.rmdir() if cgroup.exists() else None)
        daemon = self.launch("--cgroup", str(cgroup))
        for life in range(3):
            name = self.folder / f"life{life}"
            name.symlink_to(compiled("ratios.c"))
            member = self.start("sh", "-c", f'echo $$ >"{cgroup}/cgroup.procs"; exec "{name}" {TIMEOUT_SECONDS}')
            self.wait_until("it is sampled", lambda: name.name in self.cfgprof("list", "labels").stdout)
            member.kill()
            member.wait()
            cgroup.rmdir()
            if life > 0:
                self.assertIn("READY=1", self.next_state())
            if life == 1:
                self.assertIn("READY=1", self.reload(daemon))
                self.assertIn("is missing", self.daemon_messages())
            if life < 2:
                cgroup.mkdir()
        self.stop_service(daemon)
