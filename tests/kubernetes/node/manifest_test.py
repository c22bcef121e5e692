"""The plain manifest, and what its pod says and loses when it lacks something."""

import copy
import shutil
import signal
import subprocess
import unittest
from pathlib import Path
from typing import Any

from node.support import api, samples
from node.support.cluster import start_cluster
from node.support.commands import INPUTS, STATE, run, set_paranoia, wait_for
from node.support.manual import GUIDE, blocks, follow, push_image

DAEMON = "app.kubernetes.io/component=daemon"
SAMPLING = "sampling the whole machine (lookahead)"
HIDDEN_CGROUP = Path("/sys/fs/cgroup/hidden")


def setUpModule() -> None:
    start_cluster()
    push_image()
    set_paranoia(3)
    (install,) = blocks(GUIDE)["Or install it without Helm"]
    follow(install)


def tearDownModule() -> None:
    """The namespace stays, since deleting one takes minutes here."""
    for kind in ("daemonsets", "configmaps", "pods"):
        api.request("DELETE", api.path_of("cfgprof", kind))
    wait_for("the pods to end", lambda: not api.pods("cfgprof"))
    shutil.rmtree("/var/lib/cfgprof-kubernetes")


class Variant:
    """A pod like the DaemonSet's, with a database of its own."""

    def __init__(self, name: str) -> None:
        self.name = name.lower().replace("_", "-")
        self.database = STATE / "variants" / self.name / "cfgprof.db"
        self.spec = copy.deepcopy(api.get("cfgprof", "daemonsets", "cfgprof")["spec"]["template"]["spec"])
        self.spec["restartPolicy"] = "Never"
        self.volumes = {volume["name"]: volume for volume in self.spec["volumes"]}
        self.volumes["database"]["hostPath"]["path"] = str(self.database.parent)
        (self.container,) = self.spec["containers"]
        del self.container["startupProbe"]
        self.security: Any = self.container["securityContext"]

    def start(self) -> None:
        api.create("cfgprof", "pods", {"metadata": {"name": self.name}, "spec": self.spec})

    def log(self) -> list[str]:
        """Its lines once it samples or has ended."""

        def read() -> list[str]:
            has_ended = api.get("cfgprof", "pods", self.name)["status"]["phase"] == "Failed"
            log = api.log_of("cfgprof", self.name)
            return log.splitlines() if has_ended or "cfgprofd: sampling" in log else []

        return wait_for(f"the log of {self.name}", read)

    def problems(self) -> list[str]:
        return [line for line in self.log() if not line.startswith(("cfgprofd: sampling", "cfgprofd: serving"))]


class DebianKernelTest(unittest.TestCase):
    def test_the_log_names_two_remedies_and_each_works(self) -> None:
        admin = Variant("admin")
        admin.security["capabilities"]["add"].append("SYS_ADMIN")
        admin.start()
        self.addCleanup(api.request, "DELETE", f"{api.path_of('cfgprof', 'pods')}/admin")
        pod = wait_for("the daemon's pod", lambda: api.pods("cfgprof", DAEMON))[0]["metadata"]["name"]
        (line,) = wait_for("its log", lambda: api.log_of("cfgprof", pod)).splitlines()
        self.assertRegex(line, "cannot sample without CAP_SYS_ADMIN.* Grant it .* or set that sysctl to 2")
        self.assertIn(SAMPLING, admin.log()[0])

        set_paranoia(2)
        api.request("DELETE", f"{api.path_of('cfgprof', 'pods')}/{pod}")
        pod = api.ready_pod("cfgprof", DAEMON)["metadata"]["name"]
        self.assertIn(SAMPLING, api.log_of("cfgprof", pod))


def start_hidden_program() -> subprocess.Popen[bytes]:
    """Another user's process, which computes in a private library that has been deleted."""
    folder = Path("/home/user/private")
    run("install", "--directory", "--owner=user", "--mode=700", folder)
    run("install", "--owner=user", "--mode=700", INPUTS / "hidden", INPUTS / "libhidden.so", folder)
    process = subprocess.Popen([folder / "hidden", "5"], user="user", env={"LD_LIBRARY_PATH": str(folder)})
    HIDDEN_CGROUP.mkdir()
    (HIDDEN_CGROUP / "cgroup.procs").write_text(str(process.pid))
    wait_for("its library", lambda: "libhidden" in Path(f"/proc/{process.pid}/maps").read_text())
    shutil.rmtree(folder)
    return process


class LackTest(unittest.TestCase):
    variants: dict[str, Variant]
    problems: dict[str, list[str]]

    @classmethod
    def define_variants(cls) -> None:
        cls.variants = {name: Variant(name) for name in ("whole", "apparmor", "no-btf", "wrong-value")}
        for capability in cls.variants["whole"].security["capabilities"]["add"]:
            cls.variants[capability] = Variant(capability)
            cls.variants[capability].security["capabilities"]["add"].remove(capability)
        cls.variants["apparmor"].security["appArmorProfile"]["type"] = "RuntimeDefault"
        cls.variants["no-btf"].container["volumeMounts"].append({"name": "scratch", "mountPath": "/sys/kernel/btf"})
        wrong = {"cfgprofd.toml": '[retention]\nmax_age = "30"'}
        api.create("cfgprof", "configmaps", {"metadata": {"name": "wrong"}, "data": wrong})
        cls.variants["wrong-value"].volumes["config"]["projected"]["sources"][0]["configMap"]["name"] = "wrong"

    @classmethod
    def setUpClass(cls) -> None:
        set_paranoia(2)
        hidden = start_hidden_program()
        cls.addClassCleanup(hidden.wait)
        cls.addClassCleanup(hidden.kill)
        cls.define_variants()
        api.request("DELETE", f"{api.path_of('cfgprof', 'daemonsets')}/cfgprof")
        cls.problems = {}
        for name, variant in cls.variants.items():
            # If they all sampled the whole machine, an emulated CPU would do nothing else.
            variant.container["args"] += [f"--cgroup={HIDDEN_CGROUP}", "--overhead=3"]
            variant.start()
            cls.problems[name] = variant.problems()
        run("sh", "-c", f"echo $$ >{HIDDEN_CGROUP}/cgroup.procs; prlimit --cpu=3 cat /dev/urandom >/dev/null || true")
        hidden.send_signal(signal.SIGUSR1)
        wait_for("the library's code", lambda: "hidden_work" in cls.functions("whole"))
        # A daemon stores all that it has before it ends.
        api.request("DELETE", f"{api.path_of('cfgprof', 'pods')}?labelSelector=!app.kubernetes.io/name")
        wait_for("the pods to end", lambda: not api.pods("cfgprof", "!app.kubernetes.io/name"))

    @classmethod
    def functions(cls, variant: str, *selection: str) -> set[str]:
        return {row["function"] for row in samples.cfgprof(cls.variants[variant].database, "top", *selection)}

    def assert_says(self, variant: str, pattern: str) -> None:
        """Later lines may name the files that it could not read."""
        problems = self.problems[variant]
        self.assertRegex(problems[0], pattern)
        self.assertEqual([line for line in problems[1:] if "kept without its code" not in line], [])

    def test_with_the_defaults_nothing_is_lacking(self) -> None:
        self.assertEqual(self.problems["whole"], [])
        self.assertEqual(
            {name for name in self.variants if name.isupper()},
            {"PERFMON", "BPF", "SYSLOG", "SYS_PTRACE", "DAC_READ_SEARCH", "CHECKPOINT_RESTORE"},
            "each capability needs a test that shows its use",
        )

    def test_without_perfmon_it_ends(self) -> None:
        self.assert_says("PERFMON", "cannot sample without CAP_PERFMON.* Grant it")

    def test_without_bpf_or_on_a_kernel_without_btf_it_has_the_timer(self) -> None:
        self.assert_says("BPF", "look-ahead cannot run: .* grant CAP_BPF")
        self.assert_says("no-btf", "look-ahead cannot run: .* Use a kernel built with CONFIG_DEBUG_INFO_BTF")
        for variant in ("BPF", "no-btf"):
            self.assertIn("hidden_work", self.functions(variant))

    def test_without_syslog_the_kernel_has_no_names(self) -> None:
        self.assert_says("SYSLOG", "Grant CAP_SYSLOG")
        for variant, has_names in (("whole", True), ("SYSLOG", False)):
            names = {name for name in self.functions(variant, "--binary", "[kernel]") if not name.startswith("[")}
            self.assertEqual(bool(names), has_names, names)

    def test_without_the_others_code_is_lost(self) -> None:
        for capability in ("SYS_PTRACE", "DAC_READ_SEARCH", "CHECKPOINT_RESTORE"):
            with self.subTest(capability):
                self.assert_says(capability, f"without CAP_{capability}. Grant it")
                self.assertNotIn("hidden_work", self.functions(capability))

    def test_under_the_runtimes_apparmor_profile_code_is_lost(self) -> None:
        self.assert_says("apparmor", "appArmorProfile.type: Unconfined")
        self.assertNotIn("hidden_work", self.functions("apparmor"))

    def test_a_wrong_value_is_named(self) -> None:
        self.assert_says("wrong-value", "cfgprofd.toml:2: retention.max_age: '30' needs a unit, as in \"30d\"")
