"""The image without Kubernetes, run as the manual shows."""

import os
import unittest
from pathlib import Path

from node.support import samples
from node.support.commands import INPUTS, run, set_paranoia, wait_for
from node.support.manual import REFERENCE, blocks, follow
from node.support.registry import program_image


class ContainerTest(unittest.TestCase):
    def setUp(self) -> None:
        ((self.start, self.read),) = blocks(REFERENCE).values()
        self.addCleanup(run, "podman", "rm", "--all", "--force", "--time=0")

    def first_line(self) -> str:
        return wait_for("the daemon's log", lambda: follow("podman logs cfgprof")).splitlines()[0]

    def test_it_labels_the_hosts_units_and_other_containers(self) -> None:
        set_paranoia(3)
        # An emulated CPU is too slow to give enough samples at 1%.
        follow(f"{self.start} --overhead 10")
        self.assertIn("sampling the whole machine (lookahead)", self.first_line())
        pid = run("podman", "inspect", "--format={{.State.Pid}}", "cfgprof").strip()
        self.assertNotEqual(os.readlink(f"/proc/{pid}/ns/cgroup"), os.readlink("/proc/self/ns/cgroup"))

        run("systemd-run", "--unit=resizer", INPUTS / "worker", "3")
        self.addCleanup(run, "systemctl", "stop", "resizer")
        other = run("podman", "run", "--detach", "--network=none", "--user=10001", program_image("api"), "3")[:12]
        database = Path(run("podman", "volume", "inspect", "--format={{.Mountpoint}}", "cfgprof").strip(), "cfgprof.db")
        for key, value, function in (("unit", "resizer.service", "resize_image"), ("container", other, "price_order")):
            wait_for(value, lambda: samples.seconds(database, host="guest", **{key: value}) > 2)
            top = ("top", "--label", f"{key}={value}")
            wait_for(function, lambda: function == str(samples.cfgprof(database, *top)[0]["function"]))
        self.assertRegex(follow(self.read), r"% .* resizer\.service")
        self.assertNotIn("warning", follow("podman logs cfgprof"))

    def test_without_sys_admin_it_names_the_seccomp_profile(self) -> None:
        set_paranoia(2)
        start = self.start.replace(",SYS_ADMIN", "")
        follow(start)
        remedy = "--security-opt seccomp=unconfined"
        self.assertIn(remedy, self.first_line())
        follow(start[start.index("podman run") :].replace("podman run", f"podman run --replace {remedy}"))
        self.assertIn("sampling the whole machine (lookahead)", self.first_line())
