"""Runs the commands of docs/guide/, as the pages give them. tests/guest and tests/kubernetes do that for two more."""

import contextlib
import os
import re
import shutil
import signal
import subprocess

from support.clickhouse_server import DebianServer
from support.new_compilers import new_compiler
from support.programs import TIMEOUT_SECONDS, ROOT, ProgramTest, new_folder, product
from support.servers import free_port

GUIDES = ROOT / "docs/guide"
# The tests run as root, and scripts/test has provided what the guides install.
STAND_INS = {"sudo": 'exec "$@"', "apt": "exit 0"}


class GuidesTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.programs = new_folder()
        for name in ("cfgprof", "cfgprofd"):
            (self.programs / name).symlink_to(product(name))
        for name, script in STAND_INS.items():
            (self.programs / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.programs / name).chmod(0o755)

    def follow(self, page: str, ports: dict[int, int] | None = None) -> list[str]:
        """Runs the page's `sh` blocks in one shell, with its ports replaced, and returns each block's output."""
        self.need_root()
        self.need_source("lookahead")
        self.page = (GUIDES / page).read_text()
        blocks = re.findall(r"^```sh\n(.*?)^```$", self.page, re.MULTILINE | re.DOTALL)
        logs = [self.programs / f"block-{index}.log" for index in range(len(blocks))]
        script = "".join(f"exec >{log} 2>&1\n{block}" for log, block in zip(logs, blocks))
        for shown, free in (ports or {}).items():
            script = re.sub(rf"\b{shown}\b", str(free), script)
        environment = os.environ | {"PATH": f"{self.programs}:{os.environ['PATH']}"}
        shell = self.start("bash", "-euc", script, env=environment, stdin=subprocess.DEVNULL, process_group=0)
        try:
            status = shell.wait(TIMEOUT_SECONDS)
        finally:
            # A guide that fails halfway leaves its background jobs running.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
        outputs = [log.read_text() for log in logs if log.exists()]
        self.assertEqual(status, 0, outputs)
        return outputs

    def assert_shows(self, output: str, pattern: str) -> None:
        """The real output and the page's sample both match, so a sample fails here when it goes stale."""
        self.assertRegex(output, pattern)
        self.assertRegex("".join(re.findall(r"^```text\n(.*?)^```$", self.page, re.MULTILINE | re.DOTALL)), pattern)

    def test_every_guide_has_a_test(self) -> None:
        tested = {name.removeprefix("test_").replace("_", "-") for name in dir(self) if name.startswith("test_")}
        self.assertEqual({page.stem for page in GUIDES.glob("*.md")} - tested, {"service", "kubernetes"})

    def test_first_profile(self) -> None:
        record, top, report, _ = self.follow("first-profile.md")
        self.assert_shows(record, r"\d+ samples \(lookahead\)")
        self.assert_shows(top, r"CPU time +Cumulative +Samples +Binary +Function\n.* gzip +gzip\+0x")
        self.assert_shows(report, r"B\d+: loop 1 header.*\n(.*\n)+?.*% +taken B\d+ +measured .*, seen \S+×")
        self.assertIn("<script", (self.folder / "profile.html").read_text())

    def test_slow_branch(self) -> None:
        before, found, after, diff = self.follow("slow-branch.md")
        self.assert_shows(found, r"filter\.c:10: a jump is mispredicted about [45]\d% of the time \(simulated")
        self.assert_shows(found, r"10 +if \(values\[i\] >= 128\).*\n +↳ .* taken ~?[45]\d(\.\d)?%")
        self.assertEqual(before.split()[0], after.split()[0], "the fix changed the program's result")
        self.assert_shows(diff, r"Net change.*\n.* -[3-9]\d\.\d% .* keep_large")
        self.assertNotIn("mispredicted", self.cfgprof("report", "--db", "after.db", "keep_large").stdout)

    def test_server(self) -> None:
        # The package redis-server holds only this link and a service, which a test machine should not get.
        (self.programs / "redis-server").symlink_to(shutil.which("redis-check-rdb") or self.fail("no redis-tools"))
        _, _, top, calls, branch = self.follow("server.md", {6400: free_port()})
        self.assert_shows(top, r"\[kernel\] +\[kernel\]")
        self.assert_shows(top, r"redis-check-rdb +/usr/bin/")
        self.assertIn("<script", (self.folder / "redis.html").read_text())
        self.assert_shows(calls, r"addReplyBulkCBuffer in \S+\n.* addListRangeReply\n.* lrangeCommand")
        self.assert_shows(branch, r"cmp dl, 0x2a\n.* jne .*\n +→ +\S*9\d(\.\d)?% +taken B\d+ +measured")

    def test_pgo(self) -> None:
        _, export, rebuild, with_gcc = self.follow("pgo.md")
        self.assertNotIn("warning", with_gcc)
        self.assert_shows(export, r"% of the hot code is measured")
        self.assert_shows(rebuild, "Promote indirect call to add_fee")
        plain, optimised = re.findall(r"^\d+$", rebuild, re.MULTILINE)
        self.assertEqual(plain, optimised)

    def test_pgo_go_rust(self) -> None:
        (self.programs / "go").symlink_to(new_compiler(self, "go"))
        _, go_export, go_rebuild, _, rust_export, rust_rebuild = self.follow("pgo-go-rust.md")
        for export in (go_export, rust_export):
            self.assert_shows(export, r"% of the hot code is measured")
        self.assert_shows(go_rebuild, r"PGO devirtualizing interface call rule.Apply to \(\*Fee\).Apply")
        self.assert_shows(rust_rebuild, r"Promote indirect call to \w+Fee")
        for rebuild in (go_rebuild, rust_rebuild):
            plain, optimised = re.findall(r"^\d+$", rebuild, re.MULTILINE)
            self.assertEqual(plain, optimised)

    def test_fleet(self) -> None:
        server = DebianServer(new_folder())
        self.addCleanup(server.kill)
        server.start()
        *_, read = self.follow("fleet.md", {8123: server.port})
        self.assert_shows(read, r"host=web1")
        self.assert_shows(read, r"host=web2")
        self.assert_shows(read, r"gzip +gzip\+0x")
        local = [row["samples"] for host in ("web1", "web2") for row in self.json("top", "--db", f"{host}.db")]
        self.assertEqual(sum(row["samples"] for row in self.json("top", "--db", server.url)), sum(local))
        self.assertIn("<script", (self.folder / "web2.html").read_text())
