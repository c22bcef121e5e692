"""The cluster's API, through `kubectl proxy`: on an emulated CPU, kubectl takes seconds to start."""

import json
import urllib.error
import urllib.request
from typing import Any

from node.support.commands import CommandFailed, wait_for

API_PORT = 8001


def request(method: str, path: str, body: Any = None) -> str:
    data = None if body is None else json.dumps(body).encode()
    asked = urllib.request.Request(
        f"http://127.0.0.1:{API_PORT}{path}", data, {"Content-Type": "application/json"}, method=method
    )
    try:
        with urllib.request.urlopen(asked) as reply:
            return str(reply.read().decode())
    except urllib.error.HTTPError as error:
        raise CommandFailed(f"{method} {path}: {error.read().decode()}") from None
    except OSError as error:
        raise CommandFailed(f"{method} {path}: {error}") from None


def path_of(namespace: str, kind: str) -> str:
    group = "apis/apps" if kind in ("daemonsets", "deployments") else "api"
    return f"/{group}/v1/namespaces/{namespace}/{kind}"


def create(namespace: str, kind: str, body: Any) -> None:
    request("POST", path_of(namespace, kind), body)


def get(namespace: str, kind: str, name: str) -> Any:
    return json.loads(request("GET", f"{path_of(namespace, kind)}/{name}"))


def pods(namespace: str, selector: str = "") -> list[Any]:
    return list(json.loads(request("GET", f"{path_of(namespace, 'pods')}?labelSelector={selector}"))["items"])


def log_of(namespace: str, pod: str) -> str:
    return request("GET", f"{path_of(namespace, 'pods')}/{pod}/log")


def ready_pod(namespace: str, selector: str, replacing: Any = None) -> Any:
    """Waits until one pod matches, is ready, and is not the one that it is `replacing`."""

    def find() -> Any:
        found = pods(namespace, selector)
        if len(found) == 1 and (not replacing or found[0]["metadata"]["uid"] != replacing["metadata"]["uid"]):
            if any(each["ready"] for each in found[0]["status"].get("containerStatuses", [])):
                return found[0]
        raise CommandFailed(json.dumps([pod["status"] for pod in found]))

    return wait_for(f"a ready pod with {selector}", find)
