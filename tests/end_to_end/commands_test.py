"""The commands that need no samples, and the message that each kind of bad input gets."""

import os
import struct

from support import ProgramTest, compiled, product


class Commands(ProgramTest):
    def test_help_and_version_succeed(self) -> None:
        for program in ("cfgprof", "cfgprofd"):
            self.assertIn("Usage:", self.execute(product(program), "--help").stdout)
            self.assertRegex(self.execute(product(program), "--version").stdout, rf"{program} \d+\.\d+")
        self.assertIn("--overhead", self.cfgprof("record", "--help").stdout)

    def test_wrong_usage_exits_2_and_writes_nothing(self) -> None:
        for words, cause in (
            ("tpo", "no command 'tpo'"),
            ("top --colour", "--colour"),
            ("top --format xml", "not one of text|json"),
            ("top --since 01/02/2026", "year first"),
            ("top --since 1h --until 2h", "--since must be before --until"),
            ("list", "required"),
            ("record", "say what to record"),
            ("record --overhead 0 -- true", "at least 0.01"),
            ("record --pid me", "not a process id"),
            ("record --overhaed 1 -- true", "no option --overhaed"),
            ("estimate a.out --format svg", "--function"),
        ):
            with self.subTest(words):
                self.assertIn(cause, self.refusal(*words.split(), status=2))
        self.assertIn("Usage:", self.cfgprof(status=2).stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_file_that_is_no_program_of_this_machine(self) -> None:
        elf = compiled("ratios.c").read_bytes()
        aarch64 = struct.pack("<H", 183)
        for content, cause in (
            (b"", "is empty"),
            (b"some notes\n" * 20, "not an ELF file"),
            (elf[:30], "truncated"),
            (elf[:5000], "truncated"),
            (elf[:18] + aarch64 + elf[20:], "AArch64"),
        ):
            with self.subTest(cause=cause, size=len(content)):
                (self.folder / "input").write_bytes(content)
                self.assertRegex(self.refusal("estimate", "input"), f"input .*{cause}")
        os.mkfifo(self.folder / "pipe")
        for name, cause in (("absent", "No such file"), (".", "a directory"), ("pipe", "not a regular file")):
            self.assertIn(cause, self.refusal("estimate", name))

    def test_a_missing_empty_or_foreign_database(self) -> None:
        for content, cause in ((None, "no database"), (b"", "no samples"), (b"notes" * 99, "not a cfgprof database")):
            if content is not None:
                self.database.write_bytes(content)
            for command in ("top", "report", "export"):
                with self.subTest(command=command, cause=cause):
                    self.assertIn(cause, self.refusal(command, "--format", "json", "--db", self.database))

    def test_without_graphviz_only_pictures_fail(self) -> None:
        draw = ("estimate", str(compiled("ratios.c")), "--function", "main")
        bare = {**os.environ, "PATH": str(self.folder)}
        for name in ("graph.svg", "graph.html"):
            self.assertIn("apt install graphviz", self.refusal(*draw, "-o", name, env=bare))
        self.assertEqual(list(self.folder.iterdir()), [])
        self.assertIn("digraph", self.cfgprof(*draw, "--format", "dot", env=bare).stdout)
        self.cfgprof(*draw, "-o", "graph.SVG")
        self.assertIn("</svg>", (self.folder / "graph.SVG").read_text())

    def test_an_ambiguous_or_misspelt_name_lists_candidates_that_can_be_typed_back(self) -> None:
        draw = ("estimate", str(compiled("namesakes.cpp", "g++")), "--function")
        for typed, cause in (("parse", "names 2 functions"), ("prase", "did you mean")):
            headline, *rows = self.refusal(*draw, typed).splitlines()
            self.assertIn(cause, headline)
            places = {row.split()[-1]: row.split()[-2] for row in rows}
            self.assertEqual(set(places), {"lexer::parse(int)", "config::parse(int)"})
            for name, place in places.items():
                for spelling in (name, place, f" {name.upper().removesuffix('(INT)')}\r"):
                    self.assertEqual(self.json(*draw, spelling)["functions"][0]["name"], name)

    def test_estimate_stores_only_when_asked_and_report_then_shows_it(self) -> None:
        program = compiled("ratios.c")
        estimated = self.json("estimate", program, "--function", "choose_arms")
        self.assertEqual(estimated["functions"][0]["blocks"][0]["count"], 2**20)
        self.assertFalse(self.database.exists())
        self.cfgprof("estimate", program, "--db", self.database)
        self.assertEqual(self.json("report", "choose_arms"), estimated)
