"""The commands that need no samples, and the message that each kind of bad input gets."""

import os
import struct

from support.programs import ProgramTest, compiled, product


class Commands(ProgramTest):
    def test_help_and_version_succeed(self) -> None:
        for program in ("cfgprof", "cfgprofd"):
            self.assertIn("Usage:", self.execute(product(program), "--help").stdout)
            self.assertRegex(self.execute(product(program), "--version").stdout, rf"{program} \d+\.\d+")
        self.assertRegex(self.cfgprof("record", "--help").stdout, r"(?s)Usage: [^\n]*-- COMMAND.*--overhead")
        self.assertEqual(self.cfgprof("help", "help").stdout, self.cfgprof("--help").stdout)
        self.assertEqual(self.cfgprof("help").stdout, self.cfgprof("--help").stdout)
        self.assertEqual(self.cfgprof("help", "record").stdout, self.cfgprof("record", "--help").stdout)

    def test_wrong_usage_exits_2_and_writes_nothing(self) -> None:
        for words, cause in (
            ("tpo", "no command 'tpo' (did you mean top?)"),
            ("hlep", "did you mean help"),
            ("--db x top", "--db goes after the command 'top'"),
            ("-n 3 top", "-n goes after the command 'top'"),
            ("help reprot", "did you mean report"),
            ("top --sinse 1h", "no option --sinse (did you mean --since?)"),
            ("top one two", "'one two' was not expected"),
            ("top /etc/passwd", "goes after --db or --binary"),
            ("report -o graph.PNG", "dot -Tpng"),
            ("report --format svg -o graph.pdf", "dot -Tpdf"),
            ("record --label unit=web -- true", "reserved"),
            ("list functions", "builds|labels"),
            ("top --colour", "--colour"),
            ("top --format xml", "not one of text|json"),
            ("top --since 01/02/2026", "year first"),
            ("top --since 1h --until 2h", "--since must be before --until"),
            ("list", "required (builds or labels)"),
            ("record", "say what to record"),
            ("record --overhead 0 -- true", "from 0.01 to 100"),
            ("record --pid me", "not a process id"),
            ("record --overhaed 1 -- true", "no option --overhaed (did you mean --overhead?)"),
            ("estimate a.out --format svg", "--function"),
        ):
            with self.subTest(words):
                self.assertIn(cause, self.refusal(*words.split(), status=2))
        self.assertIn("Usage:", self.cfgprof(status=2).stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_file_that_is_no_program_of_this_machine(self) -> None:
        elf = compiled("ratios.c").read_bytes()
        risc_v = struct.pack("<H", 243)
        for content, cause in (
            (b"", "is empty"),
            (b"some notes\n" * 20, "not an ELF file"),
            (elf[:30], "truncated"),
            (elf[:5000], "truncated"),
            (elf[:18] + risc_v + elf[20:], "RISC-V"),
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

    def test_a_server_without_its_scheme(self) -> None:
        for name in ("localhost:8123", "localhost:8123/fleet"):
            self.assertIn("begins with http://", self.refusal("top", "--db", name))
        for name in ("run-14:30.db", "14:30", "runs/2026-01-31T14:30:00"):
            self.assertIn("cfgprof record", self.refusal("top", "--db", name))

    def test_without_graphviz_only_pictures_fail(self) -> None:
        draw = ("estimate", str(compiled("ratios.c")), "--function", "main")
        bare = {**os.environ, "PATH": str(self.folder)}
        self.assertIn("apt install graphviz", self.refusal(*draw, "-o", "graph.svg", env=bare))
        self.assertEqual(list(self.folder.iterdir()), [])
        self.assertIn("digraph", self.cfgprof(*draw, "--format", "dot", env=bare).stdout)
        self.cfgprof(*draw, "-o", "graph.SVG")
        self.assertIn("</svg>", (self.folder / "graph.SVG").read_text())
        for name, mark in (("graph.htm", "</html>"), ("graph.gv", "digraph")):
            self.cfgprof(*draw, "-o", name)
            self.assertIn(mark, (self.folder / name).read_text())

    def test_output_never_replaces_an_input(self) -> None:
        for content, cause in ((compiled("ratios.c").read_bytes(), "an ELF file"), (b"PERFILE2 and so on", "of perf")):
            (self.folder / "input").write_bytes(content)
            self.assertIn(cause, self.refusal("estimate", "input", "-o", "input", status=2))
            self.assertEqual((self.folder / "input").read_bytes(), content)

    def test_output_never_replaces_the_side_files_of_a_database(self) -> None:
        self.cfgprof("estimate", compiled("ratios.c"), "--db", self.database)
        for name in ("cfgprof.db-wal", "cfgprof.db-shm"):
            self.assertIn("part of a database", self.refusal("report", "main", "-o", name, status=2))
        self.cfgprof("report", "main", "-o", "other-wal")

    def test_a_name_that_is_not_found_says_what_else_to_try(self) -> None:
        self.execute("strip", "-o", "bare", compiled("ratios.c"))
        self.cfgprof("estimate", "bare", "--db", self.database)
        self.assertRegex(self.refusal("report", "choose_arms"), "bare is stripped.*\n.*--db.*--binary")
        self.assertIn("use --binary bare", self.refusal("report", "bare"))
        self.assertIn("that is a file", self.refusal("report", "cfgprof.db"))
        address = self.json("estimate", compiled("ratios.c"), "--function", "choose_arms")["functions"][0]["address"]
        self.assertIn("the binary is stripped", self.cfgprof("report", address).stdout)

    def test_an_unusable_binary_is_named(self) -> None:
        program = self.folder / "program"
        program.write_bytes(compiled("ratios.c").read_bytes())
        self.cfgprof("estimate", program, "--db", self.database)
        (self.folder / "notes").write_text("some notes")
        self.assertIn("notes is not an ELF file", self.refusal("report", "main", "--binary", "notes"))
        self.assertIn("No such file", self.refusal("report", "main", "--binary", "./absent"))
        program.write_text("some notes")
        self.assertIn("program is not an ELF file", self.cfgprof("report", "main", "--binary", program).stderr)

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
