"""A stripped Go program gets its source lines from its own tables."""

import json
import os
import random
import re
import shutil
import subprocess
from typing import Any

from support.new_compilers import new_compiler
from support.programs import HERE, ProgramTest, Word, product

# They have inlined calls several deep, from several files. The last is assembly.
FUNCTIONS = ("main.total", "runtime.mallocgc", "runtime.scanstack", "runtime.memmove")
CALL = "sum += shape.Area()"


class GoLinesTest(ProgramTest):
    def build(self, go: Word = "go", *options: str) -> None:
        """Leaves `whole`, and its copy `stripped`."""
        shutil.copy(HERE / "programs/shapes.go", self.folder)
        settings = os.environ | {"CGO_ENABLED": "1", "CC": "gcc", "GOTOOLCHAIN": "local"}
        self.execute(go, "build", *options, "-o", "whole", "shapes.go", env=settings)
        self.execute("strip", "whole", "-o", "stripped")

    def runs(self, function: str) -> Any:
        return self.json("estimate", "stripped", "--function", function)["functions"][0]["source"]

    def check_against_dwarf(self, has_start_lines: bool) -> None:
        runs = [run for function in FUNCTIONS for run in self.runs(function)]
        self.assertGreater(max(len(run["frames"]) for run in runs), 2)
        symbolizer = ("llvm-symbolizer-19", "--output-style=JSON", "--obj=whole")
        answers = json.loads(self.execute(*symbolizer, *(run["start"] for run in runs)).stdout)
        names = {"symbol": "FunctionName", "line": "Line", "file": "FileName"}
        if has_start_lines:
            names["function_line"] = "StartLine"
        for run, answer in zip(runs, answers, strict=True):
            self.assertEqual(
                [[frame[key] for key in names] for frame in run["frames"]],
                [[frame[key] for key in names.values()] for frame in answer["Symbol"]],
                run["start"],
            )

    def test_the_tables_before_go_1_20(self) -> None:
        self.build()
        self.check_against_dwarf(has_start_lines=False)

    def test_the_tables_of_a_new_go_with_either_linker(self) -> None:
        # lld leaves relocated pointers 0 in the file.
        for options in ((), ("-buildmode=pie", "-ldflags=-linkmode=external -extldflags=-fuse-ld=lld")):
            with self.subTest(options):
                self.build(new_compiler(self, "go"), *options)
                self.check_against_dwarf(has_start_lines=True)

    def test_a_listing_quotes_the_source_and_warns_of_an_edit(self) -> None:
        self.build()
        words = ("estimate", "stripped", "--function", "main.total", "--lines")
        outcome = self.cfgprof(*words)
        self.assertIn(CALL, outcome.stdout)
        self.assertNotIn("warning", outcome.stderr)
        later = (self.folder / "stripped").stat().st_mtime + 5
        os.utime(self.folder / "shapes.go", (later, later))
        self.assertIn("shapes.go is newer than the build", self.cfgprof(*words).stderr)

    def test_damaged_tables_give_lines_or_a_message(self) -> None:
        self.build(new_compiler(self, "go"))
        whole = (self.folder / "stripped").read_bytes()
        sections = self.execute("readelf", "--sections", "--wide", "stripped").stdout
        start, size = (int(each, 16) for each in re.findall(r"\.gopclntab +\w+ +\w+ (\w+) (\w+)", sections)[0])
        (function,) = self.json("estimate", "stripped", "--function", "runtime.scanstack")["functions"]
        chance, outputs = random.Random(1), set()
        for _ in range(20):
            damaged = bytearray(whole)
            for _ in range(chance.choice((10, 100, 3000))):
                damaged[start + chance.randrange(size)] = chance.randrange(256)
            (self.folder / "stripped").write_bytes(damaged)
            words = (product("cfgprof"), "estimate", "stripped", "--function", function["address"], "--lines")
            outcome = subprocess.run(words, cwd=self.folder, capture_output=True, timeout=60)
            self.assertIn(outcome.returncode, (0, 1), outcome.stderr)
            outputs.add(outcome.stdout)
        self.assertGreater(len(outputs), 2, "the damage reached the lines")
