"""What the Helm chart renders, and what it refuses. This needs no cluster."""

import importlib
import json
import re
import subprocess
import tomllib
import unittest
from pathlib import Path
from typing import Any

yaml = importlib.import_module("yaml")  # It comes without types.

ROOT = Path(__file__).resolve().parents[2]
CHART = ROOT / "packaging/kubernetes/chart"
URL = "https://db.example:8443"
WITH_DASHBOARD = "dashboard.enabled=true,secrets.dashboardToken.name=dashboard"


def template(settings: str = "", values: Any = None) -> subprocess.CompletedProcess[str]:
    command = ["helm", "template", "prof", str(CHART), "--values=-", "--set=image.repository=registry.example/cfgprof"]
    command += [f"--set={settings}"] if settings else []
    return subprocess.run(command, input=json.dumps(values or {}), capture_output=True, text=True)


def pod_of(workload: Any) -> Any:
    return workload["spec"]["template"]["spec"]


class ChartTest(unittest.TestCase):
    def render(self, settings: str = "", values: Any = None) -> dict[str, Any]:
        """The objects by KIND/NAME."""
        done = template(settings, values)
        self.assertEqual(done.returncode, 0, done.stderr)
        return {f"{each['kind']}/{each['metadata']['name']}": each for each in yaml.safe_load_all(done.stdout)}

    def config(self, settings: str = "", values: Any = None) -> dict[str, Any]:
        return tomllib.loads(self.render(settings, values)["ConfigMap/prof"]["data"]["cfgprofd.toml"])

    def test_helm_finds_nothing_wrong(self) -> None:
        for settings in ("", f",{WITH_DASHBOARD}", f",{WITH_DASHBOARD},config.clickhouse.url={URL}"):
            command = ["helm", "lint", "--strict", "--quiet", str(CHART), f"--set=image.repository=cfgprof{settings}"]
            subprocess.run(command, check=True)

    def test_the_manifest_is_current(self) -> None:
        rendered = subprocess.check_output(ROOT / "scripts/render-manifest", text=True)
        self.assertEqual(
            (CHART.parent / "cfgprof.yaml").read_text(),
            rendered,
            "run scripts/render-manifest > packaging/kubernetes/cfgprof.yaml",
        )

    def test_it_has_the_version_of_the_programs(self) -> None:
        (version,) = re.findall(r"project\(cfgprof VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
        chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
        self.assertEqual((chart["version"], chart["appVersion"]), (version, version))
        for page in ("../README.md", "guide/kubernetes.md", "reference/production/kubernetes.md"):
            named = re.findall(r"cfgprof[-_:](\d+\.\d+\.\d+)", (ROOT / "docs" / page).read_text())
            self.assertEqual(set(named), {version}, page)

    def test_the_manual_has_every_value(self) -> None:
        page = (ROOT / "docs/reference/production/kubernetes.md").read_text()
        for key, value in yaml.safe_load((CHART / "values.yaml").read_text()).items():
            for name in [f"{key}.{each}" for each in value] if key in ("image", "secrets", "dashboard") else [key]:
                self.assertRegex(page, rf"(?m)^\| [^|]*`{name}(\.NAME)?`")

    def test_it_takes_every_setting_that_it_does_not_make_itself(self) -> None:
        example = re.sub(r"(?m)^#(?=\w+ = )", "", (ROOT / "systemd/cfgprofd.toml").read_text())
        config = tomllib.loads(example)
        del config["listen"], config["token_file"]
        del config["clickhouse"]["password_file"], config["clickhouse"]["ca_file"]
        rendered = self.config(values={"config": config})
        self.assertEqual({key: rendered[key] for key in config}, config)

    def test_a_rule_may_be_one_pattern(self) -> None:
        self.assertEqual(self.config("config.exclude.namespaces=vault")["exclude"], {"namespaces": "vault"})

    def test_text_stays_text(self) -> None:
        texts = ['"\\n[exclude] \\', "'''", "{{ .Release.Name }}", "# a: [b", "---", "null", "1.10", "é☃", "$(HOME)"]
        config = {"labels": {text: text for text in texts}, "exclude": {"commands": texts}}
        rendered = self.config(values={"config": config})
        self.assertEqual({key: rendered[key] for key in config}, config)

        values = {
            "hostPath": "/a: b #c",
            "image": {"tag": "1.10", "pullSecrets": ["true"]},
            "secrets": {"metricsToken": {"name": "123", "key": "null"}},
            "podAnnotations": {"a": "b\nc: d"},
        }
        daemons = self.render(values=values)["DaemonSet/prof"]
        pod = pod_of(daemons)
        volumes = {volume["name"]: volume for volume in pod["volumes"]}
        self.assertEqual(volumes["database"]["hostPath"]["path"], "/a: b #c")
        self.assertEqual(pod["containers"][0]["image"], "registry.example/cfgprof:1.10")
        self.assertEqual(pod["imagePullSecrets"], [{"name": "true"}])
        secret = {"name": "123", "items": [{"key": "null", "path": "listen-token"}]}
        self.assertIn({"secret": secret}, volumes["config"]["projected"]["sources"])
        self.assertEqual(daemons["spec"]["template"]["metadata"]["annotations"]["a"], "b\nc: d")

    def test_it_refuses_wrong_values_by_name(self) -> None:
        for settings, message in {
            "image.repository=": "--set image.repository=",
            "image.repository=registry.example/cfgprof:0.1.0": "A tag or digest goes in image.tag",
            "overhead=2": "'overhead' not allowed",
            "config.overhead=200": "/config/overhead",
            "config.overhead=much": "/config/overhead",
            "config.source=lbr": "'auto', 'hardware', 'lookahead', 'timer'",
            "config.listen=:80": "'listen' not allowed",
            "config.exclude.namespace={vault}": "'namespace' not allowed",
            "config.labels.a=b\u2028c": "/config/labels/a",
            "config.labels.a=b\nc": "/config/labels/a",
            "config.clickhouse.user=me": "missing property 'url'",
            "config.clickhouse.url=https://me:secret@db.example": "The account goes in config.clickhouse.user",
            "config.clickhouse.url=db.example:8443": "must be like https://",
            "dashboard.clickhouseUser=reader": "Set config.clickhouse.url",
            "secrets.clickhousePassword.name=db": "Set config.clickhouse.url",
            "dashboard.enabled=true": "set secrets.dashboardToken.name",
            "hostPath=/": "/hostPath",
            "hostPath=cfgprof": "/hostPath",
            "capabilities.CAP_SYS_ADMIN=true": "'CAP_SYS_ADMIN' not allowed",
            "resources.limits.memory=512m": "resources.limits.memory must be a size",
            "dashboard.resources.requests.memory=512": "such as 512Mi",
            "seccompProfile.type=Localhost": "and seccompProfile.localhostProfile",
            "seccompProfile.type=unconfined": "'Unconfined'",
        }.items():
            with self.subTest(settings):
                done = template(settings)
                self.assertNotEqual(done.returncode, 0)
                self.assertIn(message, done.stderr)

    def test_a_change_of_settings_replaces_the_daemons_and_the_dashboard_does_not(self) -> None:
        plain, changed, with_dashboard = (
            self.render(settings)["DaemonSet/prof"]["spec"]["template"]
            for settings in ("", "config.overhead=0.5", WITH_DASHBOARD)
        )
        self.assertNotEqual(plain, changed)
        self.assertEqual(plain, with_dashboard)

    def test_capabilities_are_added_and_removed_one_by_one(self) -> None:
        def granted(settings: str) -> set[str]:
            (container,) = pod_of(self.render(settings)["DaemonSet/prof"])["containers"]
            return set(container["securityContext"]["capabilities"]["add"])

        self.assertEqual(
            granted("capabilities.SYS_ADMIN=true,capabilities.BPF=false") ^ granted(""), {"SYS_ADMIN", "BPF"}
        )

    def test_the_dashboard_has_no_privileges(self) -> None:
        local = self.render(WITH_DASHBOARD)
        shared = self.render(f"{WITH_DASHBOARD},config.clickhouse.url={URL}")
        self.assertNotIn("Service/prof-dashboard", local)
        for pod in map(pod_of, (local["DaemonSet/prof-dashboard"], shared["Deployment/prof-dashboard"])):
            (container,) = pod["containers"]
            self.assertNotIn("hostPID", pod)
            self.assertFalse(pod["automountServiceAccountToken"])
            self.assertEqual(container["securityContext"]["capabilities"], {"drop": ["ALL"]})
            writable = [mount["name"] for mount in container["volumeMounts"] if not mount.get("readOnly")]
            self.assertEqual(writable, ["scratch"])
