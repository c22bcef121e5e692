"""Short-lived pods add up under their workloads, in both stores, the commands, the metrics and the dashboard."""

import os

from daemon.listen_test import ListenTest
from storing.database_test import query
from support.browser import PageTest
from support.clickhouse_server import DebianServer
from support.pod_churn import Node, unified_cgroup
from support.programs import Lack, product
from support.serving import ServeTest

PODS = 10_000 if int(os.environ.get("CFGPROF_TEST_EFFORT", 1)) > 1 else 300
NAMED_PODS = 16  # of one workload


class Churn(PageTest, ListenTest, ServeTest):
    def run_pods(self) -> None:
        self.need_root()
        parent = unified_cgroup()
        self.skip_unless(parent is not None, Lack.PRIVILEGE, "it needs a writable cgroup v2")
        assert parent
        node = Node(parent, self.folder / "log")
        self.addCleanup(node.close)
        self.config.write_text(f"[clickhouse]\nurl = '{self.clickhouse.url}'\n[exclude]\nnamespaces = 'secrets'")
        options = ("--config", "a.toml", "--cgroup", node.cgroup, "--listen", f"127.0.0.1:{self.port}")
        with (self.folder / "daemon.log").open("w") as log:
            words = (product("cfgprofd"), *self.collect_options, "--flush-interval", "1s", *options)
            daemon = self.start(*node.wrapper(), *words, stderr=log)
        self.wait_for_message("serving metrics")
        node.run_pod("shop", "api-5dd5756b68-4xk9z", steps=300_000)
        node.run_pod("secrets", "vault-0", steps=100_000)
        for _ in range(PODS):
            node.run_pod("ci", node.job_pod_name("build"))
        self.assertNotRegex(self.get("/metrics")[1], rb"build-|shop|pod=")
        self.stop_daemon(daemon)

    def labels(self, key: str, *options: str) -> dict[str, int]:
        return {each["value"]: each["samples"] for each in self.json("list", "labels", *options) if each["key"] == key}

    def check_store(self, *database: str) -> None:
        workloads = self.labels("workload", *database)
        self.assertEqual(set(workloads), {"api", "build"})
        self.assertEqual(sum(workloads.values()), self.samples_kept())
        pods = self.labels("pod", "--label", "workload=build", *database)
        self.assertEqual(max(pods, key=pods.__getitem__), "[other]")
        self.assertIn(len(pods) - 1, range(1, NAMED_PODS + 1))  # a pod whose samples are all dropped takes a place too
        self.assertEqual(sum(pods.values()), workloads["build"])
        rows = {row["value"]: row for row in self.json("top", "--by", "workload", *database)}
        self.assertEqual({name: row["samples"] for name, row in rows.items()}, workloads)
        api = ("--label", "namespace=shop", "--label", "workload=api", *database)
        self.assertEqual(sum(row["samples"] for row in self.json("top", *api)), workloads["api"])
        exported = [
            sum(
                int(line.split()[-1])
                for line in self.cfgprof("export", "--format", "folded", *each).stdout.splitlines()
            )
            for each in (api, database)
        ]
        self.assertAlmostEqual(exported[0] / exported[1], rows["api"]["share"], places=2)

    def check_dashboard(self) -> None:
        browser = self.browser
        browser.open(f"http://127.0.0.1:{self.serve()}/dashboard")
        cards = browser.texts("section:has(.row) h2")
        self.assertEqual(
            [each for each in cards if each in ("Namespaces", "Workloads", "Pods")], ["Namespaces", "Workloads", "Pods"]
        )
        browser.click("[aria-label=Namespaces] button[title^=shop]")
        browser.wait_until(lambda: browser.texts("[aria-label=Workloads] button") == ["api 100%"])
        self.assertEqual(browser.texts("[aria-label=Pods] button"), ["api-5dd5756b68-4xk9z 100%"])

    def test_they_make_few_series_and_lose_no_count(self) -> None:
        self.clickhouse = DebianServer(self.folder / "server")
        self.addCleanup(self.clickhouse.kill)
        self.clickhouse.start()
        self.cfgprof("clickhouse", "setup", "--db", self.clickhouse.url)
        self.run_pods()
        self.assertGreater(self.json("status")["database"]["totals"]["dropped"]["excluded"], 0)
        most_series = 2 * (NAMED_PODS + 2)  # a process that ended before it was read has no `command`
        self.assertLessEqual(len(query(self.database, "SELECT id FROM series")), most_series)
        self.assertLessEqual(self.clickhouse.number("SELECT uniqExact(series) FROM cfgprof.evidence"), most_series)
        self.check_store()
        self.check_store("--db", self.clickhouse.url)
        self.check_dashboard()
