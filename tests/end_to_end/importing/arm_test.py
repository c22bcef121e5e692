"""Every reader works on an Arm program. Its branch records are made from what qemu-user runs."""

import re
import struct
from pathlib import Path

from support.perf_data import ArmChainEvent, Event, Recording, architecture
from support.programs import ProgramTest, compiled

PID, RECORD_DEPTH = 7, 31
RISC_V = 243
BUILD = ("aarch64-linux-gnu-gcc", "-O2", "-g", "-static", "-mbranch-protection=standard", "-Wl,--emit-relocs")


class ArmProgram(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.program = compiled("every_nth.c", *BUILD)
        self.import_run(self.program, "4", "cfgprof.db")

    def import_run(self, program: Path, period: str, database: str) -> None:
        self.execute("qemu-aarch64", "-singlestep", "-d", "exec,nochain", "-D", "log", program, period)
        path = [int(each, 16) for each in re.findall(r"\[\w+/(\w+)/", (self.folder / "log").read_text())]
        listing = self.execute("aarch64-linux-gnu-objdump", "-d", "--disassemble=rounds", program).stdout
        switch = {int(each, 16) for each in re.findall(r"(\w+):.*\tbr\t", listing)}
        taken = [(at, target) for at, target in zip(path, path[1:]) if target != at + 4 or at in switch]
        stacks = [taken[end - RECORD_DEPTH : end][::-1] for end in range(RECORD_DEPTH, len(taken), RECORD_DEPTH)]
        event = Event()
        records = [event.exec(1, PID, "arm"), event.map(2, PID, 0x400000, 1 << 20, str(program))]
        records += [event.sample(3 + time, PID, stack[0][1], stack) for time, stack in enumerate(stacks)]
        self.import_records(program, records, database)

    def build_id_of(self, program: Path) -> dict[str, str]:
        (build_id,) = re.findall(r"Build ID: (\w+)", self.execute("readelf", "-n", program).stdout)
        return {str(program): build_id}

    def import_records(self, program: Path, records: list[bytes], database: str) -> None:
        (self.folder / "perf.data").write_bytes(Recording(build_ids=self.build_id_of(program)).as_file(records))
        self.cfgprof("import", "perf.data", "--db", database)

    def test_the_graph_has_the_odds_and_the_cases(self) -> None:
        self.assertEqual(self.json("report", "rounds")["binary"]["architecture"], "aarch64")
        edges = self.json("report", "rounds")["functions"][0]["edges"]
        odds = [edge["probability"] for edge in edges if edge["kind"] in ("taken", "fallthrough")]
        self.assertTrue(any(abs(each - 0.25) < 0.02 for each in odds), odds)
        cases = [edge["probability"] for edge in edges if edge["kind"] == "indirect" and edge["to"]]
        self.assertIn(len(cases), (15, 16))
        for each in cases:
            self.assertAlmostEqual(each, 1 / len(cases), delta=0.02)

    def test_the_picture_shows_its_instructions(self) -> None:
        self.assertRegex(self.cfgprof("report", "rounds", "--format", "dot").stdout, r"udiv w\d+, ")

    def test_the_timeline_takes_all_of_them(self) -> None:
        timeline = self.json("report", "rounds", "--timeline")
        self.assertEqual((timeline["simulated_cpu"], timeline["left_out"], timeline["loop"]), ("neoverse-v2", 0, True))
        self.assertIn("neoverse-n1", self.refusal("report", "rounds", "--timeline", "--cpu", "skylake"))

    def test_diff_follows_a_branch_into_another_build(self) -> None:
        moved = compiled("every_nth.c", *BUILD, "-falign-functions=256")
        self.import_run(moved, "2", "after.db")
        text = self.cfgprof("diff", "cfgprof.db", "after.db").stdout
        self.assertRegex(text, r"[27]\d(\.\d)?%.* [45]\d(\.\d)?%")

    def test_the_optimisers_take_its_exports(self) -> None:
        for form in ("llvm", "bolt", "gcov", "pprof", "callgrind", "folded"):
            options = ("--min-measured", "0") if form in ("llvm", "bolt", "gcov") else ()
            self.cfgprof("export", "--format", form, *options, "-o", form)
        self.assertIn("rounds", self.execute("llvm-profdata-19", "show", "--sample", "llvm").stdout)
        optimised = self.execute(
            "llvm-bolt-19", self.program, "-data", "bolt", "-o", "better", "-reorder-blocks=ext-tsp"
        )
        self.assertNotIn("invalid (possibly stale) profile", optimised.stdout + optimised.stderr)
        self.assertRegex(
            optimised.stdout, r"[1-9]\d* out of \d+ functions in the binary .* non-empty execution profile"
        )

    def test_a_chain_of_frame_pointers_gains_the_caller_of_a_leaf(self) -> None:
        listing = self.execute("aarch64-linux-gnu-objdump", "-d", self.program).stdout
        leaf, after_leaf, after_rounds = (
            int(re.findall(pattern, listing)[0], 16) + offset
            for pattern, offset in (
                (r"(\w+) <rare>:", 4),
                (r"(\w+):.*\tbl\t.*<rare>", 4),
                (r"(\w+):.*\tbl\t.*<rounds>", 4),
            )
        )
        event = ArmChainEvent(period=10**6)
        records = [architecture("aarch64"), event.map(1, PID, 0x400000, 1 << 20, str(self.program))]
        # In `rounds`, the link register still holds where the leaf returned to.
        records += [event.chain(2, PID, [at, after_rounds], link=after_leaf) for at in (leaf, after_leaf)]
        (self.folder / "chains.data").write_bytes(Recording([event], self.build_id_of(self.program)).as_pipe(records))
        self.cfgprof("import", "chains.data", "--db", "chains.db")
        stacks = self.cfgprof("export", "--db", "chains.db", "--format", "folded").stdout.splitlines()
        self.assertCountEqual(
            [line.split()[0] for line in stacks], ["[truncated];main;rounds;rare", "[truncated];main;rounds"]
        )

    def test_another_architecture_keeps_its_samples_and_says_why_once(self) -> None:
        elf, other = compiled("every_nth.c", *BUILD, "-O1").read_bytes(), self.folder / "other"
        other.write_bytes(elf[:18] + struct.pack("<H", RISC_V) + elf[20:])
        event = Event()
        records = [event.map(1, PID, 0x400000, 1 << 20, str(other))]
        records += [event.sample(2 + time, PID, 0x400800, []) for time in range(5000)]
        self.import_records(other, records, "cfgprof.db")
        self.assertEqual(self.json("top")[0]["samples"], 5000)
        for command in (("top",), ("top", "-n", "1"), ("report", "--format", "html", "-o", "page.html")):
            with self.subTest(command=command):
                self.assertEqual(self.cfgprof(*command).stderr.count("RISC-V"), 1)

    def test_one_database_holds_both_kinds(self) -> None:
        native = compiled("every_nth.c", "gcc", "-O2", "-static")
        start = int(self.json("estimate", native, "--function", "rounds")["functions"][0]["address"], 16)
        event = Event()
        records = [event.map(1, PID, 0x400000, 1 << 20, str(native)), event.sample(2, PID, start, [(start, start)])]
        self.import_records(native, records, "cfgprof.db")
        for program, name in ((self.program, "aarch64"), (native, "x86_64")):
            self.assertEqual(self.json("report", "rounds", "--binary", program)["binary"]["architecture"], name)
