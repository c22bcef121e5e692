"""What -o replaces, and that a failure leaves the old file whole."""

import gzip
import os
import signal
import subprocess
from pathlib import Path

from support.files import FileTest, lacking
from support.programs import TIMEOUT_SECONDS, Word, new_folder, product

PICTURES = ("text", "html", "svg", "dot", "json")
EXPORTS = ("json", "evidence", "bolt", "llvm", "gcov", "pprof", "callgrind")
EVERY_OUTPUT = (
    *(f"report --format {form}" for form in PICTURES),
    *(f"report --callgraph --format {form}" for form in PICTURES),
    *(f"report main --callgraph --format {form}" for form in ("text", "html")),
    *(f"report --timeline --format {form}" for form in ("text", "json")),
    "report choose_arms --lines",
    *(f"estimate app --function main --format {form}" for form in ("text", "html")),
    *(f"estimate app --format {form}" for form in ("text", "json")),
    *(f"estimate app --callgraph --format {form}" for form in ("text", "json")),
    *(f"diff cfgprof.db cfgprof.db --format {form}" for form in ("text", "html", "json")),
    *(f"export --format {form}" for form in EXPORTS),
)
USERS_GRAPH = "digraph cfg {\n  graph [fontname=monospace];\n  a -> b;\n}\n"
USERS_FILES = (
    b"\n",
    b"Call graph\nof my own\n",
    b"Before lunch: a sample\nthen tea\n",
    b"12:30:00\n 1: coffee\n",
    b"app.c:12:5: warning: unused\n   12 | int x;\n",
    b'{"format":1,"name":"mine"}\n',
    b'{\n  "format": 1,\n  "sources": ["a.c"],\n  "name": "mine"\n}\n',
    b'<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>On cfgprof</title>\n',
    USERS_GRAPH.encode(),
    b"# callgrind format\nversion: 1\ncreator: callgrind-3.19.0\n",
    b"adcg*22B" + bytes(20),
    gzip.compress(b"an archive of mine"),
    bytes(100),
)
EARLIER = b"# module\tfrom\tto\tcount\n"


class Output(FileTest):
    def setUp(self) -> None:
        super().setUp()
        self.outputs = new_folder()
        self.output = self.outputs / "output"

    def test_every_output_can_be_replaced(self) -> None:
        self.output.touch()
        for command in (*EVERY_OUTPUT, "report"):  # each replaces the one before
            self.cfgprof(*command.split(), "-o", self.output)
            self.assertNotEqual(self.output.stat().st_size, 0)
        self.assertEqual(list(self.outputs.iterdir()), [self.output])

    def test_no_other_file_is_replaced(self) -> None:
        picture = self.execute("dot", "-Tsvg", input=USERS_GRAPH).stdout.encode()
        for content in (*USERS_FILES, picture):
            with self.subTest(content[:40]):
                self.output.write_bytes(content)
                self.assertIn("--force", self.refusal("report", "-o", self.output, status=2))
                self.assertEqual(self.output.read_bytes(), content)

    def test_every_command_keeps_a_source_file_unless_forced(self) -> None:
        source = self.source.read_bytes()
        (self.folder / "link").symlink_to("ratios.c")
        for command in ("export --format llvm", "report --lines", "estimate app", "diff cfgprof.db cfgprof.db"):
            with self.subTest(command):
                self.source.write_bytes(source)
                for name in ("ratios.c", "link"):
                    self.assertIn("--force", self.refusal(*command.split(), "-o", name, status=2))
                self.assertEqual(self.source.read_bytes(), source)
                self.cfgprof(*command.split(), "-o", "ratios.c", "--force")
                self.assertNotEqual(self.source.read_bytes(), source)
        self.assertIn("is a database", self.refusal("report", "--force", "-o", "cfgprof.db", status=2))

    def test_a_link_stays_and_another_name_keeps_the_old_file(self) -> None:
        link = self.folder / "link"
        link.symlink_to(os.path.relpath(self.output, self.folder))
        self.cfgprof("export", "--format", "evidence", "-o", link)
        os.link(self.output, self.outputs / "kept")
        self.cfgprof("report", "-o", link)
        self.assertTrue(link.is_symlink())
        self.assertEqual(self.output.read_text(), self.cfgprof("report").stdout)
        self.assertTrue((self.outputs / "kept").read_bytes().startswith(EARLIER))

    def test_pipes_devices_and_descriptors_are_written_as_they_are(self) -> None:
        expected = self.cfgprof("report").stdout
        self.assertEqual(self.cfgprof("report", "-o", "/dev/stdout").stdout, expected)
        self.cfgprof("report", "-o", "/dev/null")
        self.assertIn("No space left", self.refusal("report", "-o", "/dev/full"))
        os.mkfifo(self.output)
        self.start(product("cfgprof"), "report", "-o", self.output)
        self.assertEqual(self.output.read_text(), expected)
        self.execute("sh", "-c", '{ echo before; "$0" report -o /dev/stdout; } >log', product("cfgprof"))
        self.assertEqual((self.folder / "log").read_text(), "before\n" + expected)
        self.assertIn("Is a directory", self.refusal("report", "-o", self.outputs))
        self.assertIn("No such file", self.refusal("report", "-o", "absent/page.html"))

    def assert_untouched(self) -> None:
        self.assertEqual(self.output.read_bytes(), EARLIER)
        self.assertEqual(list(self.outputs.iterdir()), [self.output])

    def file_systems(self) -> tuple[tuple[Word, ...], ...]:
        """With and without files that have no name. Each finds an earlier output behind `link`."""
        self.output.write_bytes(EARLIER)
        (self.folder / "link").symlink_to(self.output)
        return (), lacking("tmpfile")

    def test_without_room_the_old_file_stays(self) -> None:
        for prefix in self.file_systems():
            page = (*prefix, product("cfgprof"), "report", "--format", "html", "-o", "link")
            self.assertIn("cannot write link", self.execute("prlimit", "--fsize=65536", *page, status=1).stderr)
            self.assert_untouched()
            self.execute(*page)
            self.assertIn("</html>", self.output.read_text())
            self.output.write_bytes(EARLIER)

    def test_a_signal_leaves_the_old_file_and_nothing_else(self) -> None:
        self.stand_in_for_dot("#!/bin/sh\nexec sleep 600\n")
        os.environ["TMPDIR"] = str(self.outputs)
        for prefix in self.file_systems():
            for number in (signal.SIGINT, signal.SIGTERM):
                command = (*prefix, product("cfgprof"), "report", "--format", "svg", "-o", "link")
                report = self.start(*command, stderr=subprocess.PIPE, start_new_session=True)
                children = Path(f"/proc/{report.pid}/task/{report.pid}/children")
                self.wait_until(
                    "it draws",
                    lambda: any(
                        Path(f"/proc/{pid}/comm").read_text() == "sleep\n" for pid in children.read_text().split()
                    ),
                )
                os.killpg(report.pid, number)
                report.communicate(timeout=TIMEOUT_SECONDS)
                self.assertEqual(report.returncode, -number)
                self.assert_untouched()
