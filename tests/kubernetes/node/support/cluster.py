"""A cluster of one node, set up as kubeadm does, but with services in place of its images."""

import functools
import json
import os
import shutil
from pathlib import Path

from node.support.api import API_PORT, request
from node.support.commands import STATE, run, start_service, wait_for
from node.support.network import NODE_ADDRESS
from node.support.registry import program_image

# It is not the machine's name, so that a test can tell which one labels the samples.
NODE_NAME = "node-1"
PKI = "/etc/kubernetes/pki"
# An emulated CPU is slow, so the cluster does only what the tests need.
CONTROLLERS = "daemonset,deployment,replicaset,serviceaccount,namespace,garbagecollector,nodelifecycle"
UNUSED_APIS = ("autoscaling/v1", "autoscaling/v2", "batch/v1", "certificates.k8s.io/v1")


def start_component(name: str, options: str) -> None:
    start_service(name, shutil.which(name) or name, *options.split())


def start_control_plane() -> None:
    version = run("kubeadm", "version", "--output=short").strip()
    for phase in ("certs", "kubeconfig"):
        name = ["--node-name", NODE_NAME] if phase == "kubeconfig" else []
        address = f"--apiserver-advertise-address={NODE_ADDRESS}"
        run("kubeadm", "init", "phase", phase, "all", f"--kubernetes-version={version}", address, *name)
    os.environ["KUBECONFIG"] = "/etc/kubernetes/super-admin.conf"
    start_component("etcd", "--data-dir=/run/etcd --heartbeat-interval=1000 --election-timeout=5000")
    start_component(
        "kube-apiserver",
        f"""--etcd-servers=http://127.0.0.1:2379 --advertise-address={NODE_ADDRESS} --authorization-mode=Node,RBAC
        --service-cluster-ip-range=10.96.0.0/12 --client-ca-file={PKI}/ca.crt
        --tls-cert-file={PKI}/apiserver.crt --tls-private-key-file={PKI}/apiserver.key
        --kubelet-client-certificate={PKI}/apiserver-kubelet-client.crt
        --kubelet-client-key={PKI}/apiserver-kubelet-client.key --kubelet-preferred-address-types=InternalIP
        --service-account-key-file={PKI}/sa.pub --service-account-signing-key-file={PKI}/sa.key
        --service-account-issuer=https://kubernetes.default.svc --allow-privileged=false
        --enable-priority-and-fairness=false --runtime-config={",".join(f"{api}=false" for api in UNUSED_APIS)}""",
    )
    start_component("kubectl", f"proxy --kubeconfig={os.environ['KUBECONFIG']} --port={API_PORT}")
    wait_for("the API server", lambda: request("GET", "/readyz"))
    alone = f"--kubeconfig={os.environ['KUBECONFIG']} --leader-elect=false --secure-port=0"
    start_component("kube-controller-manager", f"{alone} --controllers={CONTROLLERS}")
    start_component("kube-scheduler", alone)


def start_runtime() -> None:
    network = {
        "cniVersion": "1.0.0",
        "name": "pods",
        "type": "bridge",
        "isDefaultGateway": True,
        "ipam": {"type": "host-local", "subnet": "198.51.100.0/24"},
    }
    (STATE / "cni").mkdir()
    (STATE / "cni/pods.conf").write_text(json.dumps(network))
    (STATE / "containerd.toml").write_text(
        f"""version = 2
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{program_image("pause")}"
        cni = {{bin_dir = "/usr/lib/cni", conf_dir = "{STATE}/cni"}}
        containerd.runtimes.runc = {{runtime_type = "io.containerd.runc.v2", options = {{SystemdCgroup = true}}}}
        """
    )
    start_component("containerd", f"--config={STATE}/containerd.toml")


def start_kubelet() -> None:
    config = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "cgroupDriver": "systemd",
        "authentication": {"x509": {"clientCAFile": f"{PKI}/ca.crt"}},
        "authorization": {"mode": "AlwaysAllow"},
        "makeIPTablesUtilChains": False,
        "runtimeRequestTimeout": "10m",
        # The guest's disk is small.
        "evictionHard": {"nodefs.available": "1%"},
        "imageGCHighThresholdPercent": 100,
    }
    (STATE / "kubelet.json").write_text(json.dumps(config))
    start_component(
        "kubelet",
        f"""--config={STATE}/kubelet.json --kubeconfig=/etc/kubernetes/kubelet.conf
        --hostname-override={NODE_NAME} --node-ip={NODE_ADDRESS} --housekeeping-interval=1m""",
    )


@functools.cache
def start_cluster() -> None:
    # Two emulated CPUs spend half their time waking each other.
    if run("systemd-detect-virt").strip() != "kvm":
        Path("/sys/devices/system/cpu/cpu1/online").write_text("0")
    start_runtime()
    start_control_plane()
    start_kubelet()
    wait_for("the node", lambda: "taints" not in json.loads(request("GET", f"/api/v1/nodes/{NODE_NAME}"))["spec"])
