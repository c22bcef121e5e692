"""The daemon's metrics, the alert rules and the Grafana dashboard, against a real Prometheus."""

import json
import re
import shutil
import socket
import subprocess
import urllib.parse
import urllib.request
from typing import Any

from daemon.listen_test import TOKEN, ListenTest
from support.servers import free_port, server_folder
from support.programs import HERE, TIMEOUT_SECONDS, ProgramTest, compiled

ROOT = HERE.parents[1]
RULES = ROOT / "monitoring/prometheus-alerts.yml"
DASHBOARD = ROOT / "monitoring/grafana-dashboard.json"


class Rules(ProgramTest):
    def test_promtool_accepts_them_and_each_fires_on_its_trouble_alone(self) -> None:
        promtool = server_folder("prometheus") / "bin/promtool"
        self.execute(promtool, "check", "rules", "--lint-fatal", RULES)
        self.execute(promtool, "test", "rules", HERE / "daemon/alerts_cases.yml")
        for alert in re.findall(r"alert: (\w+)", RULES.read_text()):
            self.assertIn(f'"{alert}"', (HERE / "daemon/alerts_cases.yml").read_text())
            self.assertIn(f"`{alert}`", (ROOT / "docs/reference/production/metrics.md").read_text())


class Scraped(ListenTest):
    def start_prometheus(self) -> None:
        job = {
            "job_name": "cfgprof",
            "authorization": {"credentials": TOKEN},
            "static_configs": [{"targets": [f"127.0.0.1:{self.port}"]}],
        }
        settings = {"global": {"scrape_interval": "3s"}, "rule_files": [str(RULES)], "scrape_configs": [job]}
        (self.folder / "prometheus.yml").write_text(json.dumps(settings))
        self.address = f"127.0.0.1:{free_port()}"
        self.start(
            server_folder("prometheus") / "bin/prometheus",
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=series",
            f"--web.listen-address={self.address}",
            stderr=subprocess.DEVNULL,
        )

    def query(self, expression: str) -> list[Any]:
        """Nothing until the server is up."""
        url = f"http://{self.address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                url, timeout=TIMEOUT_SECONDS
            ) as reply:
                return list(json.load(reply)["data"]["result"])
        except OSError:
            return []

    def test_prometheus_scrapes_it_and_every_query_of_the_dashboard_has_data(self) -> None:
        # A port that refuses connections stands for a ClickHouse that is down, so that the spool lags.
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        self.config.write_text(f"clickhouse = {{url = 'http://127.0.0.1:{closed.getsockname()[1]}', interval = '1s'}}")
        odd = shutil.copy(compiled("ratios.c"), self.folder / 'a"b\\c}\udcff')
        daemon = self.listen("--token-file", "token", "--pid", str(self.start(odd, str(TIMEOUT_SECONDS)).pid))
        self.start_prometheus()

        dashboard = json.loads(DASHBOARD.read_text())
        for panel in dashboard["panels"]:
            for target in panel["targets"]:
                expression = target["expr"].replace("$instance", ".*").replace("$__rate_interval", "1m")
                self.wait_until(f"{expression} has data", lambda: self.query(expression))
                self.assertNotIn("NaN", [each["value"][1] for each in self.query(expression)])
        self.assertEqual(dashboard["templating"]["list"][1]["query"], "label_values(cfgprof_healthy, instance)")
        self.assertEqual(self.query("cfgprof_healthy")[0]["metric"]["instance"], f"127.0.0.1:{self.port}")
        (hottest,) = self.query("cfgprof_function_share_ratio > 0.5")
        self.assertEqual(hottest["metric"]["binary"], f'{self.folder}/a"b\\c}}\\xff')
        self.wait_until("the spool lags", lambda: self.query("cfgprof_spool_lag_seconds > 3"))
        self.assertRegex(self.cfgprof("status").stdout, r"spool lag +[1-9]")

        text = self.get("/metrics", Authorization=f"Bearer {TOKEN}")[1].decode()
        self.execute(server_folder("prometheus") / "bin/promtool", "check", "metrics", input=text)
        served = set(re.findall(r"# TYPE (\w+)", text))
        self.assertEqual(
            served, set(re.findall(r"cfgprof_\w+", (ROOT / "docs/reference/production/metrics.md").read_text()))
        )
        self.assertLessEqual(set(re.findall(r"cfgprof_\w+", RULES.read_text())), served)
        self.stop_service(daemon)
