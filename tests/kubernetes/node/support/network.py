"""The guest's own addresses. It has no network device, so nothing here can reach another machine."""

import functools
from pathlib import Path

from node.support.commands import STATE, run

NODE_ADDRESS = "192.0.2.1"
REGISTRY = "registry.example"
CERTIFICATE = STATE / "server.crt"
KEY = STATE / "server.key"


@functools.cache
def set_up_network() -> None:
    """Also makes a certificate for the node's servers, which the node trusts and images do not."""
    run("ip", "link", "set", "lo", "up")
    run("ip", "address", "add", f"{NODE_ADDRESS}/32", "dev", "lo")
    Path("/etc/hosts").write_text(f"127.0.0.1 localhost guest {REGISTRY}\n")
    Path("/etc/resolv.conf").write_text("nameserver 127.0.0.1\n")
    run(
        *"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=guest -addext".split(),
        f"subjectAltName=DNS:{REGISTRY},IP:{NODE_ADDRESS}",
        f"-keyout={KEY}",
        f"-out={CERTIFICATE}",
    )
    with open("/etc/ssl/certs/ca-certificates.crt", "a") as trusted:
        trusted.write(CERTIFICATE.read_text())
