"""A ClickHouse server on the node, with TLS and with the guide's accounts."""

import shutil

from node.support.commands import INPUTS, STATE, run, start_service, wait_for
from node.support.network import CERTIFICATE, KEY, NODE_ADDRESS

SERVER = f"{NODE_ADDRESS}:8443"
PASSWORDS = {"cfgprof_host": 'the host\'s "own" $one', "reader": "another one"}


def account(name: str, password: str, profile: str, network: str) -> str:
    return (
        f"<{name}><password>{password}</password><profile>{profile}</profile><quota>default</quota>"
        f"<networks><ip>{network}</ip></networks></{name}>"
    )


def start_clickhouse() -> None:
    """Also creates the tables. Pods can use only the accounts that have a password."""
    (STATE / "clickhouse.xml").write_text(
        f"""<yandex>
          <logger><level>warning</level><console>1</console></logger>
          <listen_host>127.0.0.1</listen_host><listen_host>{NODE_ADDRESS}</listen_host>
          <http_port>8123</http_port><https_port>8443</https_port>
          <openSSL><server>
            <certificateFile>{CERTIFICATE}</certificateFile><privateKeyFile>{KEY}</privateKeyFile>
            <verificationMode>none</verificationMode>
          </server></openSSL>
          <path>{STATE}/clickhouse/</path><timezone>UTC</timezone><mark_cache_size>268435456</mark_cache_size>
          <profiles><default/><reading><readonly>2</readonly></reading></profiles><quotas><default/></quotas>
          <users>
            {account("default", "", "default", "127.0.0.1")}
            {account("cfgprof_host", PASSWORDS["cfgprof_host"], "default", "0.0.0.0/0")}
            {account("reader", PASSWORDS["reader"], "reading", "0.0.0.0/0")}
          </users>
        </yandex>"""
    )
    start_service("clickhouse", str(shutil.which("clickhouse-server")), f"--config-file={STATE}/clickhouse.xml")
    wait_for("ClickHouse", lambda: run("curl", "--fail", "http://127.0.0.1:8123"))
    run(INPUTS / "bin/cfgprof", "clickhouse", "setup", "--db", "http://127.0.0.1:8123")
