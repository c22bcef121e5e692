"""A function is found by any name that a reader knows it by, and samples show where they fell in it."""

import json
import re
import shutil
from collections.abc import Mapping

from support.perf_data import Event, Recording
from support.programs import HERE, ProgramTest, compiled
from support.walk_recording import BASE, PID

CACHE_MISSES = 3


class Names(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.program = self.folder / "named"
        shutil.copy(compiled("named.cpp", "g++", "-O2", "-g", "-fPIE", "-pie"), self.program)
        profile = self.json("estimate", self.program)
        self.build_id = profile["binary"]["build_id"]
        self.at = {function["name"]: int(function["address"], 16) for function in profile["functions"]}
        self.long_name = next(name for name in self.at if "measure<" in name)
        listing = self.execute("objdump", "--disassemble", "--no-show-raw-insn", self.program).stdout
        self.at |= {mark: int(at, 16) for at, mark in re.findall(r"(\w+):\timul +\$(\w+),", listing)}

    def sample(self, counts: Mapping[str, int], config: int = 0) -> None:
        event = Event(config=config)
        records = [event.exec(1, PID, "named"), event.map(2, PID, BASE, self.program.stat().st_size, str(self.program))]
        for place, count in counts.items():
            records += [event.sample(3, PID, BASE + self.at[place])] * count
        (self.folder / "perf.data").write_bytes(Recording([event], {str(self.program): self.build_id}).as_file(records))
        self.cfgprof("import", "perf.data")

    def found(self, name: str, *options: str) -> int:
        return int(self.json("report", name, *options)["functions"][0]["address"], 16)

    def test_aliases_ifuncs_inlined_functions_and_bare_addresses(self) -> None:
        self.sample({"0x1234": 30, "scan_wide": 10})
        for name in ("bill", "invoice", "rebate", f"{self.at['0x1234']:x}"):
            self.assertEqual(self.found(name), self.at["bill"], name)
        self.assertEqual(self.found("scan"), self.at["scan_wide"])
        self.assertRegex(
            self.cfgprof("report", "rebate").stderr, r"rebate was inlined.*\n +30  named\+0x\w+  (bill|invoice)"
        )
        self.assertIn("did you mean", self.refusal("report", "bil"))

    def test_a_debug_file_names_the_functions_of_a_stripped_build(self) -> None:
        debug_file = self.folder / "debug/.build-id" / self.build_id[:2] / f"{self.build_id[2:]}.debug"
        debug_file.parent.mkdir(parents=True)
        self.execute("objcopy", "--only-keep-debug", self.program, debug_file)
        self.execute("strip", self.program)
        self.sample({"scan_wide": 10})
        self.assertEqual(self.json("top")[0]["function"], f"named+{self.at['scan_wide']:#x}")
        self.assertEqual(self.json("top", "--debug-dir", "debug")[0]["function"], "scan_wide")
        self.assertEqual(self.found("scan_wide", "--debug-dir", "debug"), self.at["scan_wide"])
        self.assertIn('"scan_wide"', json.dumps(self.json("export", "--debug-dir", "debug")))

    def test_a_long_name_is_brief_in_tables_and_is_found_by_that(self) -> None:
        self.sample({self.long_name: 10})
        self.assertEqual(self.json("top")[0]["function"], self.long_name)
        brief = self.cfgprof("top").stdout.split("named   ")[1].splitlines()[0]
        self.assertRegex(brief, r"^long measure<std::map<…> >\(std::map<…> const&\)")
        self.assertEqual(self.found(brief), self.at[self.long_name])

    def test_lines_have_their_time_and_no_guessed_rates(self) -> None:
        self.sample({"0x1234": 30, "0x4321": 10})
        text = self.cfgprof("report", "bill", "--lines").stdout
        times = {code.strip(): time for time, code in re.findall(r"(?m)^ *([\d.]+%) +\S+ +\d+ +\d+ (.*)$", text)}
        self.assertEqual(sorted(times.values()), ["25.0%", "75.0%", "75.0%"], text)
        self.assertEqual(times["return rebate(x);"], "75.0%")
        self.assertRegex(text.splitlines()[6], "^  Time +Count Heat  Line$")
        self.assertNotIn("static", "".join(re.findall("↳.*", text)))

    def test_calls_that_samples_cannot_see_are_marked_and_unknown_ones_left_out(self) -> None:
        self.sample({"0x1234": 3000, "main": 1000})
        text = self.cfgprof("report", "--callgraph").stdout
        self.assertRegex(text, r"(~|≤|≥|–)[\d.]+\w? +→ (bill|invoice)")
        self.assertIn("guesses", text)
        self.assertNotIn("__assert_fail", text)
        self.assertIn("__assert_fail", self.cfgprof("estimate", self.program, "--callgraph").stdout)

    def test_a_call_of_an_ifunc_goes_to_the_implementation_with_samples(self) -> None:
        library = self.program
        self.execute("g++", "-O2", "-shared", "-fPIC", "-o", library, HERE / "programs/named.cpp")
        self.execute("gcc", "-xc", "-", "-o", "user", "-L.", "-l:named", input="int scan(); int main() { scan(); }")
        event = Event()
        records, build_ids = [event.exec(1, PID, "user")], {}
        for base, file, name in ((BASE, self.folder / "user", "main"), (BASE + (1 << 30), library, "scan_wide")):
            profile = self.json("estimate", file, "--function", name)
            build_ids[str(file)] = profile["binary"]["build_id"]
            records.append(event.map(2, PID, base, file.stat().st_size, str(file)))
            records += [event.sample(3, PID, base + int(profile["functions"][0]["address"], 16))] * 1000
        (self.folder / "perf.data").write_bytes(Recording([event], build_ids).as_file(records))
        self.cfgprof("import", "perf.data")
        self.assertRegex(self.cfgprof("report", "scan_wide", "--callgraph").stdout, r"50.0% .*\n.*← main")

    def test_events_that_are_not_time_are_not_labelled_as_time(self) -> None:
        self.sample({"bill": 10}, CACHE_MISSES)
        self.assertRegex(self.cfgprof("top").stdout, r"Shares are of .+, not of time\n.*few samples.*\n\nEvents ")
        self.assertRegex(self.cfgprof("report").stdout, r"(?s)not of time\n.*\nEvents +Count")
