"""Real daemons ship to real servers."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import urllib.request
from pathlib import Path
from typing import Any

from support.clickhouse_server import DebianServer, Server, account, cluster_of
from support.faulty_proxy import FaultyProxy
from support.servers import free_port
from support.programs import TIMEOUT_SECONDS, ProgramTest, SamplingTest, compiled, new_folder, product

PASSWORD = "hunter2: it's odd & long"


class FleetTest(SamplingTest):
    def serve(self, *servers: Server) -> None:
        for server in servers:
            self.addCleanup(server.kill)
            server.start()

    def start_workload(self, name: str, optimisation: str = "-O2") -> int:
        """Runs a copy of a program, so that a test can delete the file before it reports."""
        program = self.folder / name
        if not program.exists():
            shutil.copy(compiled("ratios.c", "gcc", optimisation), program)
        return self.start("nice", program, str(5 * TIMEOUT_SECONDS)).pid

    def start_host(
        self, name: str, pid: int | str, overhead: int = 5, flush: str = "300ms", **keys: Any
    ) -> subprocess.Popen[bytes]:
        config = self.folder / f"{name}.toml"
        lines = [f"{key} = {json.dumps(value)}" for key, value in ({"interval": "2s"} | keys).items()]
        config.write_text("\n".join(["[clickhouse]", *lines]))
        options = f"--db {name}.db --source timer --overhead {overhead} --flush-interval {flush} --label host={name}"
        with (self.folder / "daemon.log").open("a") as log:
            return self.start(product("cfgprofd"), "--config", config, "--pid", str(pid), *options.split(), stderr=log)

    def waiting(self, host: str) -> int:
        with contextlib.closing(sqlite3.connect(self.folder / f"{host}.db")) as spool:
            counts = " + ".join(f"(SELECT count(*) FROM {table})" for table in ("unshipped", "outbox", "outbox_code"))
            return int(spool.execute(f"SELECT {counts}").fetchone()[0])

    def finish(self, host: str, **keys: Any) -> None:
        """On a loaded machine a daemon may stop before all is sent. The next, of an idle process, sends the rest."""
        while self.waiting(host):
            shipper = self.start_host(host, self.start("sleep", "999").pid, flush="1h", **keys)
            self.wait_until("the rest is shipped", lambda: not self.waiting(host))
            self.stop_daemon(shipper)

    def await_shipments(self, server: Server, hosts: int) -> None:
        """Waits until that many hosts have shipped samples that they took after now."""
        sql = "SELECT uniqExact(label_values[indexOf(label_keys, 'host')]) FROM cfgprof.evidence WHERE start_time > "
        last = server.number("SELECT max(end_time) FROM cfgprof.shipments")
        self.wait_until("shipments arrive", lambda: server.number(f"{sql}{last}") == hosts)

    def assert_close(self, ours: Any, theirs: Any, path: str = "") -> None:
        """Weights are 32-bit floats that are summed in another order, so what follows from them may differ slightly."""
        if isinstance(ours, dict):
            self.assertEqual(ours.keys(), theirs.keys(), path)
            for key in ours:
                self.assert_close(ours[key], theirs[key], f"{path}.{key}")
        elif isinstance(ours, list):
            self.assertEqual(len(ours), len(theirs), path)
            for our, their in zip(ours, theirs):
                self.assert_close(our, their, path)
        elif isinstance(ours, float) or path.endswith((".count", ".calls")):
            self.assertAlmostEqual(
                ours, theirs, msg=path, delta=1e-4 * abs(ours) + (1 if isinstance(ours, int) else 1e-6)
            )
        else:
            self.assertEqual(ours, theirs, path)


class OneServer(FleetTest):
    def set_up_servers(self) -> list[DebianServer]:
        server = DebianServer(new_folder())
        self.serve(server)
        self.cfgprof("clickhouse", "setup", "--db", server.url)
        return [server]

    def test_the_fleet_equals_the_merge_of_its_hosts_whatever_fails(self) -> None:
        servers = self.set_up_servers()
        server = servers[0]
        proxy = FaultyProxy(server)
        self.addCleanup(proxy.close)
        # Two hosts share a build, and all differ in their rate.
        plans = {"a": ("-O2", 2), "b": ("-O2", 8), "c": ("-O1", 5)}
        workloads = {host: self.start_workload(f"work{flag}", flag) for host, (flag, _) in plans.items()}

        def start(host: str) -> subprocess.Popen[bytes]:
            return self.start_host(host, workloads[host], plans[host][1], url=proxy.url)

        daemons = {host: start(host) for host in plans}
        self.await_shipments(server, 3)

        for share in (0.5, 1.0):
            proxy.kill_after = share
            self.wait_until("the server is killed", lambda: proxy.kill_after is None)
            server.start()
        self.await_shipments(server, 3)

        # Merges would hide the repeats that readers must cope with.
        for each in servers:
            each.run("SYSTEM STOP MERGES")
        proxy.replies_to_lose = 1 << 30
        self.wait_until("replies are lost", lambda: proxy.replies_to_lose < (1 << 30) - 3)
        daemons["a"].kill()
        daemons["a"].wait()
        self.stop_daemon(daemons["b"])
        proxy.replies_to_lose = 0
        daemons |= {host: start(host) for host in "ab"}
        self.await_shipments(server, 3)
        for daemon in daemons.values():
            self.stop_daemon(daemon)
        for pid in workloads.values():
            os.kill(pid, signal.SIGKILL)
        for host in daemons:
            self.finish(host, url=proxy.url)
        for program in self.folder.glob("work-*"):
            program.unlink()

        # A cluster is asked before a resend, so only one server is sure to get repeats.
        count = "SELECT count() FROM cfgprof.evidence"
        if len(servers) == 1:
            self.assertGreater(server.number(count), server.number(f"{count} FINAL"))
        builds = server.number("SELECT uniqExact(module) FROM cfgprof.code")
        # Hosts that meet a build at the same moment may each upload it.
        self.assertTrue(2 <= builds <= proxy.inserts["code"] <= 3 * builds, proxy.inserts)
        self.assertRegex(self.daemon_messages(), r"(?s)samples wait to be shipped: .*samples are shipped again")
        self.cfgprof("merge", "--db", "merged.db", "a.db", "b.db", "c.db")
        self.compare(servers[-1].url, "merged.db")

    def compare(self, url: str, merged: str) -> None:
        def both(*words: str) -> list[Any]:
            return [self.json(*words, "--db", database) for database in (url, merged)]

        def same(*words: str) -> Any:
            ours, theirs = both(*words)
            self.assert_close(ours, theirs)
            return ours

        kept = [status["database"]["totals"] for status in both("status")]
        self.assertEqual(kept[0], kept[1])
        self.assertEqual({each["value"] for each in same("list", "labels") if each["key"] == "host"}, set("abc"))

        tops = [
            {(row["function"], row["build_id"]): (row["samples"], row["share"]) for row in top} for top in both("top")
        ]
        ours, theirs = ({str(key): list(row) for key, row in top.items()} for top in tops)
        self.assert_close(ours, theirs)
        self.assertEqual(sum(samples for samples, _ in tops[0].values()), kept[0]["kept"])

        builds = [build for function, build in tops[0] if function == "choose_arms"]
        self.assertEqual(len(builds), 2)
        for build in builds:
            for words in (("report", "choose_arms"), ("export",)):
                reports = [report["functions"] for report in both(*words, "--binary", build)]
                self.assert_close(*reports)
                self.assertGreater(sum(function["samples"] for function in reports[0]), 0)
        self.assert_close(*(report["functions"] for report in both("report", "--label", "host=b")))
        self.assert_close(*(diff["functions"] for diff in both("diff", "label.host=a", "label.host=b")))

        server = self.start(
            product("cfgprof"), "serve", "--db", url, "--listen", f":{(port := free_port())}", stderr=subprocess.PIPE
        )
        assert server.stderr
        with server.stderr:
            self.assertIn(f"serving {url} ", server.stderr.readline().decode())
            with urllib.request.urlopen(f"http://127.0.0.1:{port}/", timeout=TIMEOUT_SECONDS) as reply:
                self.assertIn("choose_arms", reply.read().decode())
            with urllib.request.urlopen(f"http://127.0.0.1:{port}/api/overview", timeout=TIMEOUT_SECONDS) as reply:
                overview = json.load(reply)
            self.assertEqual(overview["samples"], kept[0]["kept"])
            self.assertEqual(sum(each["kept"] for each in overview["collectors"]), kept[0]["kept"])
            self.assertEqual([each["host"] for each in overview["collectors"]], list("abc"))
            with urllib.request.urlopen(f"http://127.0.0.1:{port}/api/functions", timeout=TIMEOUT_SECONDS) as reply:
                functions = json.load(reply)
            self.assertEqual(functions["functions"][0]["function"], "choose_arms")
            self.assertAlmostEqual(sum(functions["history"]), overview["cpu_seconds"], delta=0.1)


class TwoShards(OneServer):
    def set_up_servers(self) -> list[DebianServer]:
        shards = [DebianServer(new_folder()) for _ in range(2)]
        for shard in shards:
            shard.settings = cluster_of([each.native_port for each in shards])
        self.serve(*shards)
        for shard in shards:
            self.cfgprof("clickhouse", "setup", "--db", shard.url, "--cluster", "fleet")
        return shards


class Builds(FleetTest):
    def test_every_path_is_shipped_and_refused_code_blocks_no_other_build(self) -> None:
        server = DebianServer(new_folder())
        self.serve(server)
        self.cfgprof("clickhouse", "setup", "--db", server.url)
        proxy = FaultyProxy(server)
        self.addCleanup(proxy.close)
        proxy.refuses_first_code = True
        pids = [self.start_workload("one"), self.start_workload("same"), self.start_workload("other", "-O1")]
        self.start_host("a", ",".join(map(str, pids)), url=proxy.url)
        self.wait_until("code is refused", lambda: "bodies of 20 MB" in self.daemon_messages())
        self.wait_until("other code arrives", lambda: proxy.inserts["code"])
        paths = "SELECT uniqExact(path) FROM cfgprof.modules WHERE path LIKE '%/one' OR path LIKE '%/same'"
        self.wait_until("both paths arrive", lambda: server.number(paths) == 2)
        for name in ("one", "same"):
            (self.folder / name).unlink()
        one, same = (self.json("list", "builds", "--db", server.url, "--binary", name) for name in ("one", "same"))
        self.assertEqual(one[0]["build_id"], same[0]["build_id"])


class Secured(FleetTest):
    def make_certificates(self, folder: Path) -> Path:
        def request(name: str, *options: str) -> None:
            self.execute(
                *"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split(),
                *("-subj", f"/CN={name}", "-keyout", f"{folder}/{name}.key", "-out", f"{folder}/{name}.crt", *options),
            )

        request("authority")
        signed = ("-CA", f"{folder}/authority.crt", "-CAkey", f"{folder}/authority.key")
        request("server", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
        return folder / "authority.crt"

    def test_a_private_authority_and_accounts_with_few_rights(self) -> None:
        server = DebianServer(new_folder())
        authority = self.make_certificates(server.folder)
        port = free_port()
        server.settings = f"""<https_port>{port}</https_port><openSSL><server>
            <certificateFile>server.crt</certificateFile><privateKeyFile>server.key</privateKeyFile>
            <verificationMode>none</verificationMode></server></openSSL>"""
        own = "<allow_databases><database>cfgprof</database></allow_databases>"
        server.users = account("shipper", PASSWORD, "no_ddl", own) + account("reader", PASSWORD, "readonly1", own)
        self.serve(server)
        self.cfgprof("clickhouse", "setup", "--db", server.url)
        right, wrong = self.folder / "right", self.folder / "wrong"
        right.write_text(f"{PASSWORD}\r\n")
        wrong.write_text("hunter2 is wrong")
        url = f"https://127.0.0.1:{port}"
        keys: dict[str, Any] = {"url": url, "user": "shipper", "ca_file": str(authority), "upload_code": False}
        keys["password_file"] = str(right)
        workload = self.start_workload("work")

        for fault, message in (
            ({"password_file": str(wrong)}, "refused"),
            ({"ca_file": f"{server.folder}/server.key"}, "no answer"),
        ):
            faulty: dict[str, Any] = keys | fault
            daemon = self.start_host("a", workload, **faulty)
            self.wait_until("the daemon logs the failure", lambda: message in self.daemon_messages())
            self.stop_daemon(daemon)
        daemon = self.start_host("a", workload, **keys)
        self.await_shipments(server, 1)
        for child in Path(f"/proc/{daemon.pid}/task").glob("*/children"):
            for pid in child.read_text().split():
                with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                    self.assertNotIn(b"hunter2", Path(f"/proc/{pid}/cmdline").read_bytes())
        self.stop_daemon(daemon)
        self.finish("a", **keys)
        self.assertEqual(server.number("SELECT count() FROM cfgprof.code"), 0)

        def environment(password: Path = right, trusted: Path | str = authority) -> dict[str, str]:
            files = {"CFGPROF_CLICKHOUSE_PASSWORD_FILE": str(password), "CFGPROF_CLICKHOUSE_CA_FILE": str(trusted)}
            return os.environ | files

        reader = url.replace("//", "//reader@")
        top = json.loads(self.cfgprof("top", "--db", reader, "--format", "json", env=environment()).stdout)
        self.assertEqual(top[0]["function"], "choose_arms")
        self.assertEqual(top[0]["samples"], self.json("top", "--db", "a.db")[0]["samples"])
        self.cfgprof("export", "--db", reader, "--format", "pprof", "-o", "fleet.pb.gz", env=environment(), umask=0)
        self.assertEqual((self.folder / "fleet.pb.gz").stat().st_mode & 0o777, 0o600)
        refusals = {
            "CFGPROF_CLICKHOUSE_CA_FILE": self.refusal("top", "--db", reader, env=environment(trusted="")),
            "CFGPROF_CLICKHOUSE_PASSWORD_FILE": self.refusal("top", "--db", reader, env=environment(wrong)),
            "no answer": self.refusal("top", "--db", reader.replace("127.0.0.1", "localhost"), env=environment()),
            "refused": self.refusal("clickhouse", "setup", "--db", url.replace("//", "//shipper@"), env=environment()),
        }
        for expected, message in refusals.items():
            self.assertIn(expected, message)
        self.assertNotIn("hunter2", self.daemon_messages() + "".join(refusals.values()))
        self.assertNotIn(b"hunter2", b"".join(file.read_bytes() for file in self.folder.glob("a.db*")))


class Urls(ProgramTest):
    def test_a_password_in_a_url_is_refused_and_never_repeated(self) -> None:
        server = f"127.0.0.1:{free_port()}"
        for url in (f"http://me:hunter2@{server}", f"me:hunter2@{server}", f"http://{server}/?password=hunter2"):
            commands: list[tuple[str, ...]] = [(name, "--db", url) for name in ("top", "report", "status", "serve")]
            commands.append(("clickhouse", "setup", "--db", url))
            if "://" in url:
                commands += [("diff", url, "b"), ("diff", "a", f"db={url},since=1h")]
            for words in commands:
                with self.subTest(words):
                    message = self.refusal(*words, status=2)
                    self.assertIn("CFGPROF_CLICKHOUSE_PASSWORD_FILE", message)
                    self.assertNotIn("hunter2", message)

    def test_a_server_that_is_down_is_named(self) -> None:
        url = f"http://127.0.0.1:{free_port()}"
        self.assertIn("no answer", self.refusal("diff", f"{url},label.unit=getty@tty1", url))
        self.assertRegex(
            self.refusal("top", "--db", url), f"no answer from {url}/cfgprof: .*check that the server runs"
        )
