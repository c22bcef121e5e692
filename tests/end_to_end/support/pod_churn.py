"""Short-lived pods, with the cgroups and log files that a kubelet would make, in a cgroup and a folder of our own."""

import collections
import os
import random
import shutil
import subprocess
import time
import uuid
from pathlib import Path

RANDOM_LETTERS = "bcdfghjklmnpqrstvwxz2456789"
KEPT_PODS = 200  # a kubelet removes a pod's traces some time after it has ended


def unified_cgroup() -> Path | None:
    """This process's own, if it may make cgroups there."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    points = [fields[1] for fields in mounts if fields[2] == "cgroup2"]
    own = [line[3:] for line in Path("/proc/self/cgroup").read_text().splitlines() if line.startswith("0::")]
    return Path(points[0] + own[0]) if points and own and os.access(points[0] + own[0], os.W_OK) else None


class Node:
    """`logs` stands for /var/log, and `cgroup` holds the pods."""

    def __init__(self, parent_cgroup: Path, logs: Path) -> None:
        self.cgroup = parent_cgroup / f"cfgprof-pods-{os.getpid()}"
        self.cgroup.mkdir()
        self.logs = logs
        for name in ("pods", "containers"):
            (logs / name).mkdir(parents=True)
        self.random = random.Random(1)
        self.ended: collections.deque[tuple[Path, Path, Path]] = collections.deque()

    def wrapper(self) -> tuple[str, ...]:
        """Runs the command that follows it with these logs."""
        return ("unshare", "--mount", "sh", "-c", f'mount --bind {self.logs} /var/log && exec "$@"', "sh")

    def job_pod_name(self, job: str) -> str:
        return f"{job}-{''.join(self.random.choices(RANDOM_LETTERS, k=5))}"

    def run_pod(self, namespace: str, pod: str, steps: int = 2000, age: float = 0) -> None:
        """Its container `main` is a shell that counts, for about 2 µs a step. It seems `age` seconds old."""
        uid, container = uuid.UUID(bytes=self.random.randbytes(16)), self.random.randbytes(32).hex()
        folder = self.logs / f"pods/{namespace}_{pod}_{uid}"
        link = self.logs / f"containers/{pod}_{namespace}_main-{container}.log"
        cgroup = self.cgroup / f"pod{uid}/{container}"
        (folder / "main").mkdir(parents=True)
        os.utime(folder, (time.time() - age,) * 2)
        link.symlink_to(folder / "main/0.log")
        cgroup.mkdir(parents=True)
        self.ended.append((folder, link, cgroup))
        count = f"i=0; while [ $i -lt {steps} ]; do i=$((i + 1)); done"
        subprocess.run(["sh", "-c", f"echo 0 >{cgroup}/cgroup.procs && exec sh -c '{count}'"], check=True)
        self.remove_pods(KEPT_PODS)

    def remove_pods(self, kept: int) -> None:
        while len(self.ended) > kept:
            folder, link, cgroup = self.ended.popleft()
            shutil.rmtree(folder)
            link.unlink()
            cgroup.rmdir()
            cgroup.parent.rmdir()

    def close(self) -> None:
        self.remove_pods(0)
        self.cgroup.rmdir()
