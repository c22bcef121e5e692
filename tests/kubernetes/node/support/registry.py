"""A registry on loopback, and the images that the tests push to it."""

import functools
import json

from node.support.commands import INPUTS, STATE, run, start_service, wait_for
from node.support.network import CERTIFICATE, KEY, REGISTRY, set_up_network


@functools.cache
def start_registry() -> None:
    set_up_network()
    config = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": f"{STATE}/registry"}},
        "http": {"addr": "127.0.0.1:443", "tls": {"certificate": str(CERTIFICATE), "key": str(KEY)}},
    }
    (STATE / "registry.json").write_text(json.dumps(config))
    start_service("registry", "docker-registry", "serve", STATE / "registry.json")
    wait_for("the registry", lambda: run("curl", "--fail", f"https://{REGISTRY}/v2/"))


@functools.cache
def program_image(program: str) -> str:
    """An image of nothing but that program, at a path that the node does not have."""
    start_registry()
    image = f"{REGISTRY}/{program}:1"
    run("tar", "--create", f"--file={program}.tar", f"--directory={INPUTS}", program)
    run("podman", "import", f'--change=ENTRYPOINT ["/{program}"]', f"{program}.tar", image)
    run("podman", "push", image)
    return image
