"""`import` keeps perf's call chains, in all three forms, and names the kernel's functions."""

import os

from support.imports import ImportTest
from support.perf_data import CALL_STACK, KERNEL_MODE, Event, Recording
from support.programs import SamplingTest, Word, compiled
from support.stacks import Stacks


class RealPerf(SamplingTest):
    def import_run(self, call_graph: str, flags: str, *ways: Word) -> Stacks:
        program = compiled("stacked.c", "gcc", "-pthread", *flags.split())
        environment = {**os.environ, "HOME": str(self.folder)}
        options = ("-o", "perf.data", "-e", "cpu-clock", "-F", "900", "--call-graph", call_graph)
        self.execute("perf", "record", *options, "--", program, *ways, env=environment)
        self.cfgprof("import", "perf.data", env=environment)
        return Stacks(self)

    def test_dwarf_dumps_are_unwound(self) -> None:
        stacks = self.import_run("dwarf,16384", "-O2 -fomit-frame-pointer", "signal", "thread")
        self.assertGreater(stacks.share("^_start;.*;main;by_signal;.*;on_signal;work;spin"), 0.35, stacks.text)
        self.assertGreater(stacks.share(r"^[^\[].*;in_thread;work;spin"), 0.35, stacks.text)
        self.assertIn("helper;1", [row["thread"] for row in self.json("top", "--by", "thread")])

    def test_frame_pointers_lead_as_far_as_they_go(self) -> None:
        stacks = self.import_run("fp", "-O0", "recursion")
        # The C library has none, and perf keeps 127 frames.
        self.assertGreater(stacks.share(r"^\[truncated\];(descend;){100,}work;spin"), 0.8, stacks.text)

    def test_this_machines_kernel_is_named(self) -> None:
        self.need_root()
        stacks = self.import_run("dwarf", "-O2", "kernel")
        self.assertGreater(stacks.share(";main;by_kernel;.*sys_getrandom"), 0.8, stacks.text)


class Written(ImportTest):
    def test_the_cpus_call_stack_gives_the_callers(self) -> None:
        program = compiled("stacked.c", "gcc", "-O2", "-pthread", "-no-pie")
        listed = (line.split() for line in self.execute("nm", program).stdout.splitlines())
        at = {fields[2]: int(fields[0], 16) for fields in listed if len(fields) == 3}
        event = Event(branch_filter=CALL_STACK, period=1_000_000)
        calls = [(at["work"] + 4, at["spin"]), (at["main"] + 4, at["work"]), (at["_start"] + 27, at["main"])]
        records = [event.exec(1, 7, "app"), event.map(2, 7, 0x400000, 0x3000, str(program))]
        records += [event.sample(3, 7, at["spin"], calls), event.sample(4, 7, at["spin"], calls[:2])]
        (self.folder / "perf.data").write_bytes(Recording((event,)).as_file(records))
        self.cfgprof("import", "--binary", program, "perf.data")
        self.assertEqual(set(Stacks(self).times), {"_start;main;work;spin", "[truncated];main;work;spin"})

    def test_another_machines_kernel_is_named_from_its_symbols(self) -> None:
        event, text = Event(), 0xFFFFFFFF81000000
        records = [event.exec(1, 7, "app")]
        records += [
            event.sample(2 + n, 7, text + at, mode=KERNEL_MODE) for n, at in enumerate((16, 0x120, 0x130, 0x900))
        ]
        (self.folder / "perf.data").write_bytes(Recording().as_file(records))
        self.assertIn("--kallsyms", self.cfgprof("import", "--db", "bare.db", "perf.data").stderr)

        lines = [
            f"{text + 0x100:X} t second",
            "",
            f"{text:x} T _stext",
            f"{text:x} T first",
            f"{text + 0x200:x} T _etext",
        ]
        (self.folder / "symbols").write_text("\r\n".join(lines))
        self.cfgprof("import", "--kallsyms", "symbols", "perf.data")
        samples = {row["function"]: row["samples"] for row in self.json("top")}
        self.assertEqual(samples, {"second": 2, "first": 1, "[kernel]": 1})

        (self.folder / "hidden").write_text("0000000000000000 T first\n")
        self.assertIn("as root", self.refusal("import", "--kallsyms", "hidden", "perf.data"))
