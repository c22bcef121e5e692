"""Runs ClickHouse on loopback, for tests, benchmarks and the demo. It ends with the thread that started it."""

import contextlib
import http.client
import json
import subprocess
import time
import urllib.parse
from pathlib import Path
from typing import Any

from support.servers import free_port, server_folder

START_SECONDS = 120
ENDS_WITH_PARENT = ("setpriv", "--pdeathsig", "KILL")


class Server:
    """Its data and messages are in `folder`."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process: subprocess.Popen[bytes] | None = None

    def command(self) -> list[str | Path]:
        raise NotImplementedError

    def start(self) -> None:
        log = self.folder / "server.log"
        with log.open("a") as output:
            self.process = subprocess.Popen(
                [*ENDS_WITH_PARENT, *self.command()], stdout=output, stderr=output, cwd=self.folder, process_group=0
            )
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(ConnectionError):
                self.run("SELECT 1")
                return
            time.sleep(0.05)
        self.kill()
        raise RuntimeError(f"ClickHouse did not start: {log.read_text()}")

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def run(self, sql: str, rows: bytes | None = None) -> str:
        """`rows` are those of an INSERT."""
        path = "/" if rows is None else f"/?insert_distributed_sync=1&query={urllib.parse.quote(sql)}"
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("POST", path, sql.encode() if rows is None else rows)
            reply = connection.getresponse()
            text = reply.read().decode(errors="replace")
        if reply.status != 200:
            raise RuntimeError(f"{sql}: {text}")
        return text

    def rows(self, sql: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.run(f"{sql} FORMAT JSONEachRow").splitlines()]

    def number(self, sql: str) -> int:
        return int(self.run(f"{sql} FORMAT TabSeparated") or 0)


def cluster_of(native_ports: list[int]) -> str:
    """The configuration of a cluster called `fleet`."""
    shards = "".join(
        f"<shard><replica><host>127.0.0.1</host><port>{port}</port></replica></shard>" for port in native_ports
    )
    return f"<remote_servers><fleet>{shards}</fleet></remote_servers>"


class DebianServer(Server):
    """`settings` and `users` take more XML. The profiles are `default`, `readonly1` and `readonly2`."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.native_port = free_port()
        self.settings = ""
        self.users = ""

    def command(self) -> list[str | Path]:
        config = self.folder / "config.xml"
        config.write_text(
            f"""<yandex>
              <logger><level>warning</level><console>1</console></logger>
              <listen_host>127.0.0.1</listen_host>
              <http_port>{self.port}</http_port><tcp_port>{self.native_port}</tcp_port>
              <path>./data/</path><timezone>UTC</timezone><mark_cache_size>268435456</mark_cache_size>
              <profiles>
                <default/><readonly1><readonly>1</readonly></readonly1><readonly2><readonly>2</readonly></readonly2>
                <no_ddl><allow_ddl>0</allow_ddl></no_ddl>
              </profiles>
              <users>{account("default", "", "default")}{self.users}</users>
              <quotas><default/></quotas>
              {self.settings}
            </yandex>"""
        )
        return [server_folder("clickhouse") / "bin/clickhouse-server", f"--config-file={config}"]


def account(name: str, password: str, profile: str, more: str = "") -> str:
    return (
        f"<{name}><password><![CDATA[{password}]]></password><profile>{profile}</profile><quota>default</quota>"
        f"<networks><ip>127.0.0.1</ip></networks>{more}</{name}>"
    )


class CurrentEngine(Server):
    """chdb behind a stand-in for the HTTP interface. Its cluster `fleet` has one shard, which is itself."""

    def command(self) -> list[str | Path]:
        native_port = free_port()
        (self.folder / "config.xml").write_text(
            f"<clickhouse><tcp_port>{native_port}</tcp_port>{cluster_of([native_port])}</clickhouse>"
        )
        module = server_folder("chdb") / "node_modules/chdb"
        return ["node", Path(__file__).with_name("chdb_server.js"), module, str(self.port)]
