"""Instructions get the source lines that llvm-symbolizer gives them, wherever the DWARF is kept."""

import functools
import http.server
import json
import os
import random
import re
import shutil
import threading
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from support.programs import HERE, ProgramTest

LOOP_BODY = "sum += price(items[i]);"


class SourceTest(ProgramTest):
    def build(self, *options: str, compiler: str = "g++", sources: str = "src") -> Path:
        self.sources = self.folder / sources
        self.sources.mkdir(exist_ok=True)
        for name in ("inlined.cpp", "inlined.h"):
            shutil.copy(HERE / "programs" / name, self.sources)
        self.execute(compiler, "-O2", "-g", *options, "-o", "shop", f"{sources}/inlined.cpp")
        return self.folder / "shop"

    def total(self, *options: str | Path) -> Any:
        return self.json("estimate", "shop", "--function", "total", *options)["functions"][0]

    def lines(self, *options: str | Path, **settings: Any) -> str:
        return self.cfgprof("estimate", "shop", "--function", "total", "--lines", *options, **settings).stdout

    def no_lines(self, *options: str | Path, **settings: Any) -> str:
        return self.refusal("estimate", "shop", "--function", "total", "--lines", *options, **settings)

    def build_id(self) -> str:
        return str(self.json("estimate", "shop")["binary"]["build_id"])

    def split(self, debug_file: Path, *options: str) -> None:
        debug_file.parent.mkdir(parents=True, exist_ok=True)
        self.execute("objcopy", "--only-keep-debug", "--compress-debug-sections=zlib", "shop", debug_file)
        self.execute("objcopy", "--strip-debug", *options, "shop")


class Positions(SourceTest):
    def check_against_symbolizer(self, program: Path) -> None:
        runs = self.total()["source"]
        self.assertEqual(max(len(run["frames"]) for run in runs), 3)
        symbolizer = ("llvm-symbolizer-19", "--output-style=JSON", "--no-demangle", f"--obj={program}")
        answers = json.loads(self.execute(*symbolizer, *(run["start"] for run in runs)).stdout)
        names = {"symbol": "FunctionName", "line": "Line", "column": "Column", "function_line": "StartLine"}
        for run, answer in zip(runs, answers, strict=True):
            for ours, theirs in zip(run["frames"], answer["Symbol"], strict=True):
                self.assertEqual({key: ours[key] for key in names}, {key: theirs[names[key]] for key in names})
                if ours["line"] != 0:
                    self.assertEqual(Path(ours["file"]).resolve(), Path(theirs["FileName"]).resolve())
                self.assertEqual(ours["discriminator"], theirs["Discriminator"])

    def test_each_compiler_and_version(self) -> None:
        for compiler, *options in (
            ("g++", "-gdwarf-4"),
            ("g++", "-gdwarf-5", "-gz"),
            ("g++", "-gdwarf-5", "-gsplit-dwarf"),
            ("clang++-19", "-gdwarf-4"),
            ("clang++-19", "-gdwarf-5", "-fdebug-info-for-profiling"),
        ):
            with self.subTest(compiler=compiler, options=options):
                self.check_against_symbolizer(self.build(*options, compiler=compiler))

    def test_the_inlined_copies_of_a_line_add_up(self) -> None:
        self.build()
        lines = self.total("--strategy", "uniform")["lines"]
        count = {line["text"].strip(): line["count"] for line in lines}
        self.assertEqual(count["if (value > limit) {"], 2 * count[LOOP_BODY])
        self.assertEqual(Path(lines[0]["file"]).name, "inlined.cpp")

    def test_views_show_lines_and_conditions(self) -> None:
        self.build()
        text = self.lines()
        self.assertRegex(text, rf"(?m)^ *[\d.]+M +99 +11 +{re.escape(LOOP_BODY)}$")
        self.assertRegex(text, r"if \(value > limit\) \{\n( +↳ B\d+ ×\S+: taken [\d.]+% to .*; static\n){2}")
        listing = self.cfgprof("estimate", "shop", "--function", "total").stdout
        self.assertIn("inlined.h:3  if (value > limit) {  (in clamped<long int>, inlined at inlined.cpp:11)", listing)

    def test_damaged_dwarf_never_stops_a_report(self) -> None:
        program = self.build()
        whole = program.read_bytes()
        headers = self.execute("readelf", "--sections", "--wide", program).stdout
        sections = re.findall(r"\.debug_\w+ +PROGBITS +\w+ (\w+) (\w+)", headers)
        places = [int(start, 16) + each for start, size in sections for each in range(int(size, 16))]
        chance = random.Random(1)
        for _ in range(40):
            damaged = bytearray(whole)
            for place in chance.sample(places, 8):
                damaged[place] = chance.randrange(256)
            program.write_bytes(damaged)
            self.assertTrue(self.total()["blocks"])


class Places(SourceTest):
    def test_a_debug_file_is_found_by_its_link(self) -> None:
        for build_id in ("sha1", "none"):
            with self.subTest(build_id=build_id):
                self.build(f"-Wl,--build-id={build_id}")
                debug_file = self.folder / ".debug" / "other-name"
                self.split(debug_file, f"--add-gnu-debuglink={debug_file}")
                self.assertIn(LOOP_BODY, self.lines())

    def test_a_debug_file_is_found_by_build_id(self) -> None:
        self.build()
        build_id = self.build_id()
        self.split(self.folder / "debug" / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug")
        self.assertIn("--debug-dir", self.no_lines())
        self.assertNotIn("source", self.total())
        self.assertIn(LOOP_BODY, self.lines("--debug-dir", "debug"))
        self.assertIn("is a file", self.no_lines("--debug-dir", "shop", status=2))

    def test_a_dwz_supplementary_file_is_found(self) -> None:
        shutil.copy(self.build(), self.folder / "twin")
        expected = self.total()["source"]
        (self.folder / "debug").mkdir()
        self.execute("dwz", "-m", "debug/shared", "-M", "/nowhere/shared", "shop", "twin")
        self.assertIn("/nowhere/shared", self.no_lines())
        self.assertEqual(self.total("--debug-dir", "debug")["source"], expected)

    def test_another_builds_dwarf_is_refused(self) -> None:
        self.build()
        self.split(self.folder / "shop.debug")
        self.build("-O1", "-g0")
        self.assertIn("shop.debug is of another build", self.no_lines())

    def test_stored_code_gets_its_source_after_the_binary_is_gone(self) -> None:
        program = self.build()
        self.split(self.folder / "debug" / "shop.debug")
        self.cfgprof("estimate", program, "--db", self.database)
        program.unlink()
        self.assertIn(LOOP_BODY, self.cfgprof("report", "total", "--lines", "--debug-dir", "debug").stdout)

    def test_missing_source_is_no_error(self) -> None:
        self.build()
        self.sources.rename(self.folder / "moved")
        self.sources.mkdir()
        os.mkfifo(self.sources / "inlined.h")
        self.assertRegex(self.lines(), r"inlined.cpp \(not found.*\n(.*\n)*.* 99 +11\n")
        self.assertIn(LOOP_BODY, self.lines("--source-dir", "moved"))

    def test_another_users_binary_shows_only_that_users_files(self) -> None:
        self.need_root()
        os.chown(self.build(), 65534, 65534)
        self.assertNotIn(LOOP_BODY, self.lines())
        self.assertIn(LOOP_BODY, self.lines("--source-dir", "src"))
        os.chown(self.sources / "inlined.cpp", 65534, 65534)
        self.assertIn(LOOP_BODY, self.lines())

    def test_a_pipe_in_place_of_split_dwarf_is_not_waited_for(self) -> None:
        self.build("-gsplit-dwarf")
        (split_file,) = self.folder.glob("*.dwo")
        split_file.unlink()
        os.mkfifo(split_file)
        self.assertIn(LOOP_BODY, self.lines())

    def test_source_that_changed_is_warned_of(self) -> None:
        program = self.build()
        command = ("estimate", "shop", "--function", "total")
        self.assertEqual(self.cfgprof(*command).stderr, "")
        os.utime(self.sources / "inlined.h", (0, program.stat().st_mtime + 10))
        self.assertIn("inlined.h is newer than the build", self.cfgprof(*command).stderr)

    def test_debuginfod_gives_dwarf_and_source(self) -> None:
        self.build()
        served = self.folder / "served" / "buildid" / self.build_id()
        self.split(served / "debuginfo")
        shutil.move(self.sources, f"{served}/source{self.sources}")
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=str(self.folder / "served"))
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)

        settings = {"DEBUGINFOD_CACHE_PATH": str(self.folder / "cache")}
        self.assertNotIn("debuginfod", self.no_lines(env=settings))
        settings["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{server.server_port}"
        self.assertIn(LOOP_BODY, self.lines(env=settings))
        self.assertTrue((self.folder / "cache" / served.name / "debuginfo").exists())
        by_name = {"DEBUGINFOD_URLS": f"http://localhost:{server.server_port}", "HOME": str(self.folder)}
        self.assertIn(LOOP_BODY, self.lines(env=by_name))
        self.assertTrue((self.folder / ".cache/debuginfod_client" / served.name / "debuginfo").exists())
        self.assertIn(LOOP_BODY, self.lines(env=by_name | {"HOME": "/dev/null"}), "with no cache that lasts")
        self.build("-O1", "-g0")
        self.assertIn("no debuginfod server has it", self.no_lines(env=settings))

    def test_hostile_paths_and_lines_stay_text(self) -> None:
        self.build(sources='<b>"&\x1b[31m', compiler="clang++-19")
        header = self.sources / "inlined.h"
        lines = header.read_bytes().splitlines()
        lines[2] = b'\t</td><script>"\\N\x1b[2J\xff'
        header.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines))
        shown = '</td><script>"\\N\\x1b[2J\\xff'
        command = ("estimate", "shop", "--function", "total")
        for text in (self.lines(), self.cfgprof(*command).stdout):
            self.assertNotRegex(text, "[\x1b\r\ufeff]")
            self.assertIn(shown + "\n" if "Line" in text else shown, text)
            self.assertIn('<b>"&\\x1b[31m/inlined.cpp', text)
        picture = ElementTree.fromstring(self.cfgprof(*command, "--format", "svg").stdout)
        self.assertIn(shown, "".join(picture.itertext()))
        self.assertIn(str(header), [line["file"] for line in self.total()["lines"]])
