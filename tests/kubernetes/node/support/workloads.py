"""Deployments of programs/busy.c, and the kernel's own count of their CPU time."""

import os
import signal
from pathlib import Path
from typing import Any

from node.support import api
from node.support.commands import wait_for
from node.support.registry import program_image

BURST_SECONDS = 6


def deploy(namespace: str, name: str, container: str, program: str) -> None:
    """In a new namespace, at the strictest level of Pod Security."""
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    api.request("POST", "/api/v1/namespaces", {"metadata": {"name": namespace, "labels": labels}})
    security = {
        "runAsNonRoot": True,
        "runAsUser": 10001,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    spec = {
        "name": container,
        "image": program_image(program),
        "args": [str(BURST_SECONDS)],
        "securityContext": security,
    }
    template = {
        "metadata": {"labels": {"app": name}},
        "spec": {"automountServiceAccountToken": False, "containers": [spec]},
    }
    selector = {"matchLabels": {"app": name}}
    api.create(
        namespace, "deployments", {"metadata": {"name": name}, "spec": {"selector": selector, "template": template}}
    )


class Container:
    """The only one of a running pod."""

    def __init__(self, pod: Any) -> None:
        self.pod = pod
        self.pod_name: str = pod["metadata"]["name"]
        identity = pod["status"]["containerStatuses"][0]["containerID"].split("//")[1]
        self.cgroup = next(Path("/sys/fs/cgroup/kubepods.slice").rglob(f"*{identity}.scope"))
        self.bursts = 1

    def seconds(self) -> float:
        """Of the whole pod, with its sandbox."""
        counts = dict(line.split() for line in (self.cgroup.parent / "cpu.stat").read_text().splitlines())
        return int(counts["usage_usec"]) / 1e6

    def pid(self) -> int:
        return int((self.cgroup / "cgroup.procs").read_text())

    def finish_burst(self) -> None:
        def has_finished() -> bool:
            stat = Path(f"/proc/{self.pid()}/stat").read_text().split()
            used = (int(stat[13]) + int(stat[14])) / os.sysconf("SC_CLK_TCK")
            return stat[2] == "S" and used > (self.bursts - 0.5) * BURST_SECONDS

        wait_for(f"{self.pod_name} to compute", has_finished)

    def burst(self) -> None:
        self.finish_burst()
        self.bursts += 1
        os.kill(self.pid(), signal.SIGUSR1)
        self.finish_burst()
