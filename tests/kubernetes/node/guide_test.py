"""Follows docs/guide/kubernetes.md, and checks names and counts at each step. Each test builds on the one before."""

import contextlib
import json
import shlex
import shutil
import sys
import unittest
from pathlib import Path
from typing import Any

from node.support import api, samples
from node.support.clickhouse import PASSWORDS, SERVER, start_clickhouse
from node.support.cluster import NODE_NAME, start_cluster
from node.support.commands import INPUTS, STATE, run, set_paranoia, start_service, wait_for
from node.support.manual import GUIDE, blocks, follow, push_image
from node.support.network import CERTIFICATE
from node.support.workloads import BURST_SECONDS, Container, deploy

BLOCKS = blocks(GUIDE)
DATABASE = Path("/var/lib/cfgprof-kubernetes/cfgprof.db")
DAEMON = "app.kubernetes.io/component=daemon"
DASHBOARD = "app.kubernetes.io/component=dashboard"
TOLERANCE = 0.15


def fetch(url: str, token: str = "") -> tuple[int, str]:
    header = ["--header", f"Authorization: Bearer {token}"] if token else []
    reply = run("curl", "--silent", "--show-error", "--write-out", "%{http_code}", *header, url)
    return int(reply[-3:]), reply[:-3]


def token() -> str:
    return (STATE / "token").read_text().strip()


def ask_dashboard(path: str) -> Any:
    request = ("--header", f"Authorization: Bearer {token()}", f"http://127.0.0.1:8377/api/{path}")
    return json.loads(wait_for(path, lambda: run("curl", "--fail-with-body", *request)))


def rights_in(cgroup: Path) -> dict[str, tuple[int, int]]:
    """How many capabilities and seccomp filters each process has, by its name."""
    rights = {}
    for pid in (cgroup / "cgroup.procs").read_text().split():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            name = Path(Path(f"/proc/{pid}/cmdline").read_text().split("\0")[0]).name
            status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
            rights[name] = (int(status["CapPrm"], 16).bit_count(), int(status["Seccomp_filters"]))
    return rights


class GuideTest(unittest.TestCase):
    daemon: Any
    api_server: Container
    worker: Container

    @classmethod
    def setUpClass(cls) -> None:
        start_cluster()
        push_image()
        set_paranoia(2)
        install, _ = BLOCKS["Install it"]
        # An emulated CPU is too slow to give enough samples at 1%, and takes minutes to store Kubernetes's own code.
        settings = "config.overhead=10,config.flush_interval=3s,config.exclude.units={test-*,job.service}"
        follow(install.split("\n", 1)[1] + f" --set '{settings}'")
        cls.daemon = api.ready_pod("cfgprof", DAEMON)
        deploy("shop", "api", "server", "api")
        deploy("media", "thumbnail-worker", "resizer", "worker")
        cls.api_server = Container(api.ready_pod("shop", "app=api"))
        cls.worker = Container(api.ready_pod("media", "app=thumbnail-worker"))

    def wait_for_new_daemon(self) -> None:
        GuideTest.daemon = api.ready_pod("cfgprof", DAEMON, replacing=self.daemon)

    def assert_shows(self, section: str, output: str, pattern: str) -> None:
        """The real output and the page's sample both match, so a sample fails here when it goes stale."""
        self.assertRegex(output, pattern)
        self.assertRegex("\n".join(blocks(GUIDE, "text")[section]), pattern)

    def assert_counted(self, expected: float, **labels: str) -> None:
        """The time with these labels is what the cgroups have counted."""
        wait_for(f"{expected} s of {labels}", lambda: samples.seconds(DATABASE, **labels) > expected * (1 - TOLERANCE))
        self.wait_for_flushes()
        stored = samples.seconds(DATABASE, **labels)
        print(f"\n  {labels}: {stored:.2f} s stored, {expected:.2f} s by the cgroups", file=sys.stderr)
        self.assertAlmostEqual(stored, expected, delta=expected * TOLERANCE)

    def wait_for_flushes(self) -> None:
        """The first may hold older samples only. The node is never idle, so each adds some time."""
        for _ in range(2):
            before = samples.seconds(DATABASE)
            wait_for("a flush", lambda: samples.seconds(DATABASE) > before + 0.001)

    def assert_dashboard_shows_workloads(self, port_forward: str) -> None:
        program, *arguments = shlex.split(port_forward)
        start_service(
            "forward", str(shutil.which(program)), *arguments, "--kubeconfig=/etc/kubernetes/super-admin.conf"
        )
        self.addCleanup(run, "systemctl", "stop", "test-forward")
        self.assertEqual(wait_for("the port", lambda: fetch("http://127.0.0.1:8377/dashboard"))[0], 401)
        self.assertEqual(fetch("http://127.0.0.1:8377/dashboard", token())[0], 200)
        labels = {(label["key"], label["value"]) for label in ask_dashboard("overview")["labels"]}
        self.assertLessEqual({("namespace", "shop"), ("workload", "api"), ("host", NODE_NAME)}, labels)
        self.assertEqual(ask_dashboard("functions?label=workload%3Dapi")["functions"][0]["function"], "price_order")

    def test_0_every_section_is_followed(self) -> None:
        tests = "".join(file.read_text() for file in Path(__file__).parent.glob("*_test.py"))
        self.assertEqual([section for section in BLOCKS if f'["{section}"]' not in tests], [])

    def test_1_the_daemon_runs_with_few_rights(self) -> None:
        log = follow(BLOCKS["Install it"][1])
        self.assert_shows("Install it", log, r"cfgprofd: sampling the whole machine .*\(lookahead\) into ")
        self.assertNotRegex(log, "CAP_|cannot")
        self.assertNotIn("serviceaccount", json.dumps(self.daemon["spec"]["containers"][0]["volumeMounts"]))
        self.assertEqual({file.stat().st_mode & 0o077 for file in DATABASE.parent.iterdir()}, {0})
        self.assertEqual(fetch(f"http://{self.daemon['status']['podIP']}:8378/metrics")[0], 401)

        # A child starts when it is first needed, and then confines itself. The runtime's filter is the first.
        expected = {"cfgprofd": (6, 1)} | {f"cfgprof-{name}": (0, 2) for name in ("analyser", "network", "unwinder")}
        cgroup = Container(self.daemon).cgroup
        wait_for(f"the rights {expected}", lambda: rights_in(cgroup) == expected)

    def test_2_workloads_have_their_names_and_their_time(self) -> None:
        for container, command, name, names in (
            (self.api_server, "api", "server", {"namespace": "shop", "workload": "api"}),
            (self.worker, "worker", "resizer", {"namespace": "media", "workload": "thumbnail-worker"}),
        ):
            container.finish_burst()
            of_pod = names | {"pod": container.pod_name, "host": NODE_NAME}
            self.assert_counted(container.seconds(), **of_pod)
            # The first samples can come before the container's name.
            found = sorted(samples.rows(DATABASE, command=command), key=lambda row: -row[1])
            self.assertEqual(found[0][0], of_pod | {"command": command, "container": name})
            self.assertEqual({labels["pod"] for labels, _ in found}, {container.pod_name})

    def test_3_a_restarted_workload_keeps_its_name(self) -> None:
        old, earlier = self.api_server, self.api_server.seconds()
        run("kubectl", "-n", "shop", "rollout", "restart", "deployment/api")
        new = GuideTest.api_server = Container(api.ready_pod("shop", "app=api", replacing=old.pod))
        new.finish_burst()
        self.assert_counted(earlier + new.seconds(), workload="api")
        pods = {labels["pod"] for labels, _ in samples.rows(DATABASE, workload="api")}
        self.assertEqual(pods, {old.pod_name, new.pod_name})

    def test_4_it_is_read_and_exported(self) -> None:
        (read,) = BLOCKS["Read a node"]
        tops = follow(read)
        self.assertIn("thumbnail-worker", tops)
        self.assert_shows("Read a node", tops, r"Binary +Function\n.* api +price_order")
        self.assertNotIn("resize_image", tops)

        (export,) = BLOCKS["Export a profile for its next build"]
        said = wait_for("the debug file to be stored", lambda: follow(export))
        self.assert_shows("Export a profile for its next build", said, "of the hot code is measured")
        self.assert_is_profile_of_api()

    def assert_is_profile_of_api(self) -> None:
        profile = (STATE / "api.prof").read_text()
        (STATE / "api.prof").unlink()
        self.assertRegex(profile, r"(?m)^price_order:[1-9]\d*:\d+\n( .*\n)* !CFGChecksum: ")
        self.assertNotIn("resize_image", profile)

    def test_5_a_new_daemon_keeps_the_data_and_excludes_by_name_and_by_uid(self) -> None:
        before = {pod: samples.seconds(DATABASE, pod=pod) for pod in (self.api_server.pod_name, self.worker.pod_name)}
        used = self.api_server.seconds()
        (exclude,) = BLOCKS["Exclude what holds secrets"]
        follow(f"{exclude} --set 'config.exclude.pods={{{self.worker.pod['metadata']['uid']}}}'")
        self.wait_for_new_daemon()

        deploy("vault", "keys", "keeper", "worker")
        self.worker.burst()
        Container(api.ready_pod("vault", "app=keys")).finish_burst()
        self.api_server.burst()
        pod = self.api_server.pod_name
        self.assert_counted(before[pod] + self.api_server.seconds() - used, pod=pod)
        self.assertAlmostEqual(samples.seconds(DATABASE, pod=self.worker.pod_name), before[self.worker.pod_name])
        self.assertEqual(samples.rows(DATABASE, namespace="vault"), [])
        self.assertEqual(
            {labels.get("pod") for labels, _ in samples.rows(DATABASE, command="worker")}, {self.worker.pod_name}
        )

    def test_6_the_dashboard_shows_its_node(self) -> None:
        enable, port_forward = BLOCKS["Open the dashboard"]
        follow(enable)
        self.assert_dashboard_shows_workloads(port_forward)

    def test_7_secrets_reach_clickhouse_and_the_metrics(self) -> None:
        start_clickhouse()
        (STATE / "host-password").write_text(PASSWORDS["cfgprof_host"] + "\n")
        (STATE / "reader-password").write_text(PASSWORDS["reader"])
        shutil.copy(INPUTS / "api", STATE)
        api.create(
            "cfgprof", "secrets", {"metadata": {"name": "ca"}, "stringData": {"ca.crt": CERTIFICATE.read_text()}}
        )
        old_dashboard = api.ready_pod("cfgprof", DASHBOARD)
        ship, read = (block.replace("db.example:8443", SERVER) for block in BLOCKS["Combine the nodes"])
        more = "secrets.clickhouseCA.name=ca,secrets.metricsToken.name=dashboard,config.clickhouse.interval=10s"
        follow(f"{ship} --set {more}")
        self.wait_for_new_daemon()
        self.api_server.burst()

        query = "SELECT sum(cpu_seconds) FROM cfgprof.binary_time WHERE command = 'api'"
        enough = BURST_SECONDS * (1 - TOLERANCE)
        wait_for("the shipments", lambda: float(run("curl", "--data", query, "http://127.0.0.1:8123")) > enough)
        # On a busy emulated CPU, several TLS handshakes at once can take longer than a reader waits.
        top = wait_for("a reply", lambda: follow(f"export CFGPROF_CLICKHOUSE_CA_FILE={CERTIFICATE}\n{read}"))
        self.assertRegex(top, r"Binary +Function\n.* api +price_order")
        self.assert_is_profile_of_api()

        dashboard = api.ready_pod("cfgprof", DASHBOARD, replacing=old_dashboard)
        self.assertEqual(dashboard["metadata"]["ownerReferences"][0]["kind"], "ReplicaSet")
        self.assert_dashboard_shows_workloads(BLOCKS["Open the dashboard"][1].replace("daemonset/", "service/"))

        _, metrics = fetch(f"http://{self.daemon['status']['podIP']}:8378/metrics", token())
        self.assertIn("cfgprof_healthy 1", metrics)
        self.assertEqual(self.daemon["status"]["containerStatuses"][0]["restartCount"], 0)
