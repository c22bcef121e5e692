"""The daemon's configuration file: what it accepts, how it refuses, and what a reload does."""

import os
import re
import signal
import subprocess
from pathlib import Path

from daemon.service_test import ServiceTest
from support.programs import HERE, ProgramTest, product

ROOT = HERE.parents[1]
TIMER = "source = 'timer'\n"


class CheckTest(ProgramTest):
    def check(self, content: str | bytes, status: int = 0) -> str:
        (self.folder / "a.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        outcome = self.execute(product("cfgprofd"), "--config", "a.toml", "--check-config", status=status)
        self.assertFalse(self.database.exists())
        return outcome.stderr

    def test_the_shipped_file_is_valid_and_it_and_the_manual_show_every_key(self) -> None:
        shipped = (ROOT / "systemd/cfgprofd.toml").read_text()
        self.check(shipped)
        (self.folder / "secret").write_text("sixteen-or-more-letters")
        self.check(re.sub(r'"/etc/cfgprof/.*"', '"secret"', re.sub(r"(?m)^#(?=\w)", "", shipped)))
        manual = (ROOT / "docs/reference/production/configuration.md").read_text()
        for table in ("", "[retention]\n", "[include]\n", "[exclude]\n", "[clickhouse]\n"):
            for key in self.check(table + "nonsense = 1", 1).split(" are ")[1].strip().split(", "):
                self.assertRegex(shipped, rf"(?m)^(#{key} = |\[{key}\])")
                self.assertRegex(manual, rf"[`.]{key}[`.]")

    def test_files_as_people_save_them_are_taken(self) -> None:
        self.check('\ufeffoverhead = "0,5 %"\r\nsource = " Timer"\r\nflush_interval = 5\r\nexclude.units = "a"')
        self.check('retention = {max_age = "2 weeks", max_size = "1.5 GiB"}\ntick_limit = 40')
        self.check('retention.max_size = "2Gi"')

    def test_a_fault_is_named_with_its_line(self) -> None:
        for content, message in {
            "\n\noverhed = 1": "3: unknown key 'overhed'.* overhead",
            "[exclude]\n\nunit = []": "3: unknown key 'exclude.unit'.* units",
            "[labels]\npaused = true": "2: labels.paused: .*before the first table",
            "[labels]\npod = 'a'": "2: labels.pod: .*reserved",
            "source = timer": "1: .*quotes",
            "overhead = 1\noverhead = 2": "2: .*overhead",
            "overhead = nan": "1: overhead: .*percentage",
            "overhead = [1]": "1: overhead: .*one number",
            "tick_limit = '81us'": "1: tick_limit: .*10us to 80us",
            "exclude = ['a']": "1: exclude: this is a table",
            "[exclude]\ncommands = [\n'a',\n'/usr/bin/gpg']": "4: exclude.commands: .*is a path",
            "exclude.commands = '*-keyring-daemon-helper'": "1: exclude.commands: .*can never match",
            "exclude.units = 'a, b'": "1: exclude.units: .*not one name",
            "exclude.units = ['']": "1: exclude.units: .*empty",
            "exclude.pods = 'shop/web-0'": "1: exclude.pods: .*without its kind or namespace",
            "include.namespaces = 'kube_system'": "1: include.namespaces: .*not a name in Kubernetes",
            "retention.max_age = 30": "1: retention.max_age: .*needs a unit",
            "retention.max_size = 500": "1: retention.max_size: .*not a size",
            "listen = 'somewhere'": "1: listen: ",
            "clickhouse.interval = '2h'": "1: clickhouse.interval: .*100ms to 1h",
            "[[[": "1: ",
        }.items():
            self.assertRegex(self.check(content, 1), rf"\Acfgprofd: a\.toml:{message}.*\n\Z")
        self.assertIn("UTF-8", self.check("paused = true".encode("utf-16"), 1))

    def test_a_long_command_is_taken_if_its_start_can_match(self) -> None:
        self.check("exclude.commands = ['gnome-keyring-daemon*', '*[a-z][0-9][a-z][0-9]-daemon', '*123456789012345']")

    def test_a_file_given_without_its_option_gets_the_option_named(self) -> None:
        self.check("")
        self.assertIn("after --config", self.execute(product("cfgprofd"), "--check-config", "a.toml", status=2).stderr)

    def test_an_event_needs_a_source_that_takes_one(self) -> None:
        self.assertIn("Leave out `event` in a.toml", self.check("source = 'timer'\nevent = 'cycles'", 1))
        self.check("event = 'cycles'")
        line = (product("cfgprofd"), "--config", "a.toml", "--check-config", "--source", "lookahead")
        self.assertIn("`event` in a.toml, or set --source to hardware", self.execute(*line, status=1).stderr)

    def test_a_label_that_replaces_one_of_ours_is_pointed_out(self) -> None:
        said = self.check("labels = {host = 'web', command = 'all'}")
        self.assertRegex(said, "host=web, in place of .*\n.*warning: .*command=all, in place of")

    def test_the_file_and_the_flag_refuse_an_overhead_in_the_same_words(self) -> None:
        for value in ("0", "-1", "101", "much"):
            words = f"'{value}' is not a percentage from 0.01 to 100"
            self.assertIn(words, self.check(f"overhead = '{value}'", 1))
            self.assertIn(
                words, self.execute(product("cfgprofd"), "--check-config", f"--overhead={value}", status=2).stderr
            )

    def test_a_password_in_the_wrong_place_is_refused_and_not_repeated(self) -> None:
        for line in (
            "url = 'http://me:hunter2@localhost'",
            "url = http://me:hunter2@localhost",
            "password = 'hunter2'",
        ):
            said = self.check("[clickhouse]\n" + line, 1)
            self.assertIn("a.toml:2:", said)
            self.assertNotIn("hunter2", said)

    def test_the_files_that_shipping_needs_must_be_there(self) -> None:
        os.mkfifo(self.folder / "pipe")
        for key in ("password_file", "ca_file"):
            for name in ("absent", "pipe"):
                self.assertIn(name, self.check(f"clickhouse = {{url = 'http://localhost', {key} = '{name}'}}", 1))

    def test_only_a_file_will_do(self) -> None:
        os.mkfifo(self.folder / "pipe")
        for path in ("pipe", "missing.toml", "/tmp"):
            self.assertIn(path, self.execute(product("cfgprofd"), "--config", path, status=1).stderr)


class ReloadTest(ServiceTest):
    def configure(self, content: str) -> None:
        (self.folder / "a.toml").write_text(content)

    def launch(self, content: str, *options: str) -> subprocess.Popen[bytes]:
        self.configure(content)
        fixed = ("--config", "a.toml", "--flush-interval", "200ms", "--pid", self.start_target())
        daemon = self.start_service(*fixed, *options)
        self.assertIn("READY=1", self.next_state())
        return daemon

    def reload(self, daemon: subprocess.Popen[bytes], content: str) -> str:
        self.configure(content)
        daemon.send_signal(signal.SIGHUP)
        self.assertIn("RELOADING=1", self.next_state())
        return self.next_state()

    def wait_for_more_samples(self) -> None:
        before = self.samples_kept()
        self.wait_until("more samples are stored", lambda: self.samples_kept() > before)

    def test_good_settings_take_effect_and_the_command_line_wins(self) -> None:
        daemon = self.launch(
            "source = 'hardware'\nlabels = {a = 'file', b = 'old'}", "--label", "a=line", "--source", "timer"
        )
        self.wait_for_more_samples()
        self.assertIn("within 5% overhead", self.reload(daemon, "overhead = 5\nlabels.b = 'new'"))
        self.wait_for_more_samples()
        self.stop_service(daemon)
        labels = {(each["key"], each["value"]) for each in self.json("list", "labels") if each["key"] in ("a", "b")}
        self.assertEqual(labels, {("a", "line"), ("b", "old"), ("b", "new")})

    def test_bad_settings_leave_the_old_ones(self) -> None:
        daemon = self.launch(TIMER + "overhead = 5")
        # The second is valid, but cannot start.
        for content, cause in (("overhead = 7\nx = 1", "a.toml:2"), ("overhead = 7\nevent = 'no-such'", "(?!a.toml)")):
            self.assertIn("within 5% overhead", self.reload(daemon, content))
            self.assertRegex(self.daemon_messages(), f"<3>keeping the old settings: {cause}")
            self.wait_for_more_samples()
        self.stop_service(daemon)

    def test_a_pause_detaches_everything_and_status_follows(self) -> None:
        def events() -> list[Path]:
            return [each for each in Path(f"/proc/{daemon.pid}/fd").iterdir() if "perf_event" in os.path.realpath(each)]

        daemon = self.launch("paused = true")
        self.assertIn(f"Daemon: paused by its configuration (process {daemon.pid})", self.cfgprof("status").stdout)
        self.assertEqual([self.next_message() for _ in range(2)], ["WATCHDOG=1"] * 2)
        for paused in (False, True):
            self.reload(daemon, f"{TIMER}paused = {str(paused).lower()}")
            self.assertEqual(self.json("status")["daemon"], {"pid": daemon.pid, "paused": paused})
            self.assertEqual(events() == [], paused)
        daemon.kill()
        daemon.wait()
        self.assertIsNone(self.json("status")["daemon"])

    def test_an_excluded_command_is_counted_and_not_stored(self) -> None:
        daemon = self.launch(TIMER + "overhead = 5\nexclude.commands = ['rat*']")
        self.wait_until("some are excluded", lambda: "excluded" in self.json("status")["database"]["totals"]["dropped"])
        self.wait_until("it says so", lambda: "the rules have excluded all" in self.daemon_messages())
        self.assertEqual(self.json("list", "builds"), [])
        self.reload(daemon, TIMER + "overhead = 5\ninclude.commands = ['rat*']")
        self.wait_for_more_samples()
        self.stop_service(daemon)
        self.assertEqual(self.daemon_messages().count("the rules have excluded all"), 1)
