"""The profiles for pprof and KCachegrind, through `go tool pprof` and `callgrind_annotate`."""

import re
from collections import Counter

from support.exports import GCC, LINES, OFTEN, SKEWED, ExportTest, found

HOSTILE = b"1 \\\nfn=(7): \x1b"


def number(text: str) -> int:
    return int(text.replace(",", ""))


class PprofTest(ExportTest):
    source = "timer"

    def pprof(self, *words: str) -> str:
        return self.execute("go", "tool", "pprof", "-symbolize=none", *words, self.folder / "profile.pprof").stdout

    def test_it_has_the_time_of_top_with_lines_and_inline_frames(self) -> None:
        self.record_skewed(*GCC)
        self.cfgprof("export", "--format", "pprof", "-o", "profile.pprof")
        table = self.pprof("-top", "-noinlines", "-nodefraction=0")
        self.assertIn("Type: cpu", table)
        for row in self.json("top")[:3]:
            share = float(found(rf"^ *\S+ +([\d.]+)%[^\n]* {re.escape(row['function'])}$", table)) / 100
            self.assertAlmostEqual(share, row["share"], delta=0.001)
        total = found(r"of (\d+) total", self.pprof("-top", "-sample_index=samples"))
        self.assertEqual(int(total), self.samples_kept())

        call_line = SKEWED.read_text().splitlines().index("  choose(x);") + 1
        self.assertRegex(self.pprof("-traces", "-lines"), rf"choose \S*app\.c:\d+ \(inline\)\n +step \S*:{call_line}\n")
        self.assertIn(self.json("export", "--binary", "app")["binary"]["build_id"], self.pprof("-raw"))

    def test_code_without_symbols_is_named_by_its_address(self) -> None:
        self.record_skewed("gcc", "-O2", "-s", millions=50)
        self.export("pprof")
        self.assertIn("compile it with -g", self.messages)
        self.assertRegex(self.pprof("-top"), r"% +app\+0x[0-9a-f]+\n")


class CallgrindTest(ExportTest):
    def annotate(self, *words: str) -> str:
        outcome = self.execute("callgrind_annotate", "--threshold=100", *words, "profile.callgrind")
        self.assertEqual(outcome.stderr, "")
        return outcome.stdout

    def test_it_has_lines_calls_and_inclusive_costs(self) -> None:
        self.record_skewed(*GCC)
        self.export("callgrind")
        source = self.annotate("--show=Ir")
        often, seldom = (number(found(rf"=> [^\n]*:{name} \(([\d,]+)x\)", source)) for name in ("often", "seldom"))
        self.assertAlmostEqual(often / (often + seldom), OFTEN, delta=0.04)
        self.assertRegex(source, r"\d \( *[\d.]+%\) +handlers\[x % 4\]\(x\);")

        inclusive = self.annotate("--inclusive=yes", "--show=ns", "--auto=no")
        self.assertGreater(float(found(r"\( *([\d.]+)%\) +\S*app\.c:main", inclusive)), 80)
        costs = re.findall(r"^ *([\d,]+) [^\n]*(?:TOTALS|\])$", self.annotate("--show=ns", "--auto=no"), re.MULTILINE)
        self.assertEqual(number(costs[0]), sum(map(number, costs[1:])))

    def test_its_jumps_are_as_valgrind_counts_them(self) -> None:
        def taken_shares(name: str) -> dict[int, float]:
            taken: Counter[int] = Counter()
            executed: Counter[int] = Counter()
            text = (self.folder / name).read_text()
            for function in re.findall(r"^fn=step\n.*?\n\n", text + "\n", re.MULTILINE | re.DOTALL):
                for times, of, place in re.findall(r"^jcnd=(\d+)/(\d+) 0x\w+ \d+ ?\n(0x\w+)", function, re.MULTILINE):
                    taken[int(place, 16)] += int(times)
                    executed[int(place, 16)] += int(of)
            return {place: taken[place] / executed[place] for place in taken}

        self.record_skewed(*GCC)
        self.export("callgrind")
        options = "--collect-jumps=yes --dump-instr=yes --compress-strings=no --compress-pos=no".split()
        self.execute("valgrind", "--tool=callgrind", "--callgrind-out-file=exact", *options, "./app", "1")
        exact, ours = taken_shares("exact"), taken_shares("profile.callgrind")
        self.assertTrue(exact)
        self.assertEqual(ours.keys(), exact.keys())
        for place, share in exact.items():
            self.assertAlmostEqual(ours[place], share, delta=0.04)

    def test_a_hostile_name_stays_a_name_in_every_format(self) -> None:
        self.execute(*LINES, SKEWED, "-o", "app")
        program = self.folder / "app"
        program.write_bytes(program.read_bytes().replace(b"other_handler", HOSTILE))
        self.record("./app", "50")
        self.export("callgrind")
        self.assertIn(r"1 \\x0afn=(7): \x1b", self.annotate("--auto=no"))
        self.assertIn(
            r"\x0afn=(7)_ \x1b", self.execute("llvm-profdata-19", "show", "--sample", self.export("llvm")).stdout
        )
        self.assertRegex(self.bolt(self.export("bolt")), r"\d+ out of \d+ functions")
        raw = self.execute("go", "tool", "pprof", "-symbolize=none", "-raw", self.export("pprof")).stdout
        self.assertIn(r"\x0afn=(7)", raw)
