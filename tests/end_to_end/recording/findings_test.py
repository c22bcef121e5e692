"""The findings of real runs: of bench/findings' programs, one for each kind, and of C++ with inlined library code."""

import contextlib
import re
import sqlite3
from typing import Any

from support.browser import Browser
from support.programs import ROOT, SLOWNESS, SamplingTest

FILTERING = """#include <algorithm>
#include <cstdlib>
#include <vector>
template <int> __attribute__((noipa)) long large(const std::vector<int>& from, int* to) {
  return std::copy_if(from.begin(), from.end(), to, [](int each) { return each > RAND_MAX / 2; }) - to;
}
int main() {
  std::vector<int> from(1 << 18), to(from.size());
  std::generate(from.begin(), from.end(), std::rand);
  for (int round = 0; round < 400; ++round) large<1>(from, to.data()), large<2>(from, to.data());
}
"""

# The loop of each is on its second line.
FLUSHING = """#include <fstream>
int main() { std::ofstream log("/dev/null"); for (int line = 0; line < 5000000; ++line) log << line << std::endl; }
"""
MEASURING = """#include <cstring>
__attribute__((noipa)) void flip(char* text) { for (size_t i = 0; i < std::strlen(text); ++i) text[i] ^= 1; }
int main() {
  static char text[20000];
  std::memset(text, 'b', sizeof text - 1);
  for (int round = 0; round < 500; ++round) flip(text);
}
"""
ORDERING = """#include <algorithm>
__attribute__((noipa)) void order(int* first, int* last) { std::sort(first, last); }
int main() {
  static int values[1 << 18];
  for (int round = 0; round < 80; ++round) {
    for (unsigned seed = round; int& each : values) each = (seed = seed * 1664525 + 1013904223) >> 4;
    order(values, values + (1 << 18));
  }
}
"""


class Planted(SamplingTest):
    source = "lookahead"

    def findings(self) -> list[Any]:
        found = [finding for row in self.json("top") for finding in row.get("findings", [])]
        return sorted(found, key=lambda each: -float(each["seconds_at_stake"]))

    def check(self, name: str) -> Any:
        source = ROOT / f"bench/programs/planted/{name}.c"
        self.execute("gcc", "-O2", "-g", source, "-o", name)
        self.record(f"./{name}")
        lines = dict(enumerate(source.read_text().splitlines(), 1))
        findings = self.findings()
        marked = [lines[int(each["source"].split(":")[-1])] for each in findings]
        self.assertTrue(findings)
        self.assertIn(f"// PROBLEM {findings[0]['kind']}", marked[0])
        self.assertNotIn("DECOY", "".join(marked))
        self.assertRegex(self.cfgprof("top").stdout, rf"at stake\n +\d+%  \w+ at {name}\.c:\d+: .*\n +[A-Z].*\.\n")
        return findings[0]

    def record_cpp(self, source: str) -> None:
        (self.folder / "own.cpp").write_text(source)
        self.execute("g++", "-std=c++20", "-O2", "-g", "own.cpp", "-o", "own")
        self.record("./own")

    def test_a_random_jump_and_not_one_that_alternates(self) -> None:
        finding = self.check("filter")
        self.assertTrue(finding["simulated"])
        self.assertAlmostEqual(finding["value"], 0.5, delta=0.05)
        jumps = self.json("report", "keep_odd")["functions"][0]["simulated_jumps"]
        self.assertLess(max(each["misprediction_rate"] for each in jumps), 0.01)

    def test_a_large_selection_has_the_same_findings_in_top_and_report(self) -> None:
        small = self.check("filter")
        with contextlib.closing(sqlite3.connect(self.folder / "cfgprof.db")) as database, database:
            database.execute("UPDATE evidence SET count = count * 100000 WHERE kind = 'samples'")
        self.assertIn("too large", self.cfgprof("top").stderr)
        large = self.findings()[0]
        self.assertEqual((large["source"], large["value"]), (small["source"], small["value"]))
        self.assertAlmostEqual(large["seconds_at_stake"] / small["seconds_at_stake"], 1, delta=0.3)
        name = next(row["function"] for row in self.json("top") if large in row.get("findings", []))
        reported = self.json("report", name)["functions"][0]["findings"][0]
        self.assertEqual(reported["seconds_at_stake"], large["seconds_at_stake"])

    def test_a_wait_for_memory(self) -> None:
        finding = self.check("list")
        self.cfgprof("report", "walk_large", "-o", "page.html")
        browser = Browser()
        self.addCleanup(browser.driver.quit)
        browser.open((self.folder / "page.html").as_uri())
        self.assertRegex(
            browser.text(".finding"), rf"\d+% at stake: {finding['summary']}.*list\.c.*{finding['advice']}"
        )

    def test_a_dear_caller(self) -> None:
        if SLOWNESS > 1:  # a sanitizer's collector cannot take in stacks at the usual rate
            self.collect_options = ("--source", self.source, "--overhead", "5")
        self.check("duplicates")

    def test_small_system_calls_and_not_large_ones(self) -> None:
        self.need_root()
        self.check("writer")

    def test_inlined_library_code_is_named_once_by_the_user_s_line(self) -> None:
        self.record_cpp(FILTERING)
        top = self.cfgprof("top").stdout
        self.assertEqual(re.findall(r" at (\S+): a jump is mispredicted", top), ["own.cpp:5"])
        self.assertRegex(top, r"\A[\d.]+ m?s of CPU time in own; \S+% in the kernel\n")

    def test_system_calls_behind_a_library_s_wrappers(self) -> None:
        self.need_root()
        self.record_cpp(FLUSHING)
        first = re.findall(r"at stake\n.* main at (.*)", self.cfgprof("top").stdout)
        self.assertRegex(first[0], r"own\.cpp:2: a loop makes many small system calls")

    def test_a_library_s_function_in_a_loop_s_condition_whatever_top_lists(self) -> None:
        self.record_cpp(MEASURING)
        for options in ((), ("--inclusive", "--limit", "1")):
            self.assertRegex(
                self.cfgprof("top", *options).stdout,
                r"at stake\n.* at own\.cpp:2: a loop spends this time in \w*strlen",
            )

    def test_a_library_s_sort_is_named_once_by_the_line_that_calls_it(self) -> None:
        self.record_cpp(ORDERING)
        top = self.cfgprof("top", "--inclusive", "--limit", "1").stdout
        self.assertEqual(re.findall(r" at (\S+): a jump is mispredicted", top), ["own.cpp:2"])
        self.assertIn("It is in a library's sort", top)
