"""Real programs' stacks are unwound to their threads' starts, whatever lies between."""

import os
import re
import shutil
import signal
import struct
import time
from collections.abc import Callable

from support.programs import SLOWNESS, HERE, SamplingTest, compiled
from support.stacks import Stacks

NO_FRAME_POINTERS = ("gcc", "-O2", "-fomit-frame-pointer", "-pthread")
FROM_MAIN = "^_start;.*;main;"


class Timer(SamplingTest):
    def setUp(self) -> None:
        super().setUp()
        if SLOWNESS > 1:  # a sanitizer's collector cannot take in stacks at the usual rate
            self.collect_options = ("--source", self.source, "--overhead", "3")

    def stacks_of(self, *ways: str, compiler: tuple[str, ...] = NO_FRAME_POINTERS) -> Stacks:
        self.record(compiled("stacked.c", *compiler), *ways)
        return Stacks(self)

    def stack_ends(self) -> dict[str, int]:
        return dict(self.json("status")["database"]["totals"]["stack_ends"])

    def test_stacks_reach_their_threads_starts(self) -> None:
        stacks = self.stacks_of("callback", "signal", "thread", "vdso", "plt", "assembly")
        for whole, innermost in (
            (FROM_MAIN + "by_callback;.*qsort.*;compare;work;spin", "compare"),
            (FROM_MAIN + "by_signal;.*raise.*;on_signal;work;spin", "on_signal"),
            (r"^[^\[].*;in_thread;work;spin", "in_thread"),
            (
                FROM_MAIN + "by_vdso;.*clock_gettime.*;.*(vdso|clock_gettime)",
                ";.*clock_gettime.*;.*(vdso|clock_gettime)",
            ),
            (FROM_MAIN + "by_plt;strlen@plt", "strlen@plt"),
            (FROM_MAIN + "by_assembly;bare_loop", "bare_loop"),
        ):
            with self.subTest(innermost):
                if innermost != "strlen@plt" or stacks.time(innermost) > 0:  # some CPUs never stop at its one jump
                    self.assertGreater(stacks.share(whole, among=innermost), 0.8, stacks.text)
        self.assertLess(stacks.share(r"^\[truncated\]"), 0.03, stacks.text)
        self.assertIn("helper;1", [row["thread"] for row in self.json("top", "--by", "thread")])

    def test_static_programs_and_other_linkers(self) -> None:
        for flag in ("-static", "-fuse-ld=lld"):
            with self.subTest(flag):
                self.database.unlink(missing_ok=True)
                stacks = self.stacks_of("plt", "signal", compiler=(*NO_FRAME_POINTERS, flag))
                self.assertGreater(stacks.share(FROM_MAIN + "by_(plt|signal)"), 0.9, stacks.text)
                self.assertGreater(stacks.share(FROM_MAIN + "by_plt"), 0.35, stacks.text)

    def test_frame_pointers_stand_in_for_missing_rules(self) -> None:
        flags = ("gcc", "-O0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-pthread")
        stacks = self.stacks_of("callback", compiler=flags)
        self.assertGreater(stacks.share(FROM_MAIN + "by_callback;.*;compare;work;spin"), 0.85, stacks.text)

    def test_go(self) -> None:
        cache = {"GOCACHE": str(self.folder / "cache"), "HOME": str(self.folder), "PATH": os.environ["PATH"]}
        self.execute("go", "build", "-ldflags=-s -w", "-o", "stacked", HERE / "programs/stacked.go", env=cache)
        self.record("./stacked")
        stacks = Stacks(self)
        whole = r"^runtime.goexit;runtime.main;main.main;main.middle;main.leaf"
        self.assertGreater(stacks.share(whole, among="main.leaf"), 0.95, stacks.text)

    def test_a_deep_stack_keeps_both_its_ends(self) -> None:
        stacks = self.stacks_of("recursion")
        self.assertGreater(stacks.share(FROM_MAIN + r"by_recursion;(descend;)+\[folded\];(descend;)+work;spin"), 0.85)
        self.assertLessEqual(max(stack.count(";") + 1 for stack in stacks.times), 256)

    def test_a_cut_stack_is_marked_counted_and_kept(self) -> None:
        stacks = self.stacks_of("large_frame")
        self.assertGreater(stacks.share(r"^\[truncated\];by_large_frame;work;spin"), 0.85, stacks.text)
        ends = self.stack_ends()
        self.assertGreater(ends["copy-ended"], 0.8 * sum(ends.values()))
        self.assertEqual(sum(ends.values()), self.samples_kept())

    def test_the_kernel_is_named_and_joined_to_its_caller(self) -> None:
        self.need_root()
        stacks = self.stacks_of("kernel")
        self.assertGreater(stacks.share(FROM_MAIN + "by_kernel;.*sys_getrandom"), 0.8, stacks.text)
        hottest = self.json("top")[0]
        self.assertEqual(hottest["binary"], "[kernel]")
        with open("/proc/kallsyms") as symbols:
            addresses = [int(line.split()[0], 16) for line in symbols if line.split()[2] == hottest["function"]]
        self.assertTrue(addresses, hottest)
        self.assertNotIn(int(hottest["address"], 16) & 0xFFFFFFFF, [each & 0xFFFFFFFF for each in addresses])

    def test_no_byte_of_a_stack_is_stored_or_logged(self) -> None:
        secret = "a secret that only the stack holds"
        environment = {**os.environ, "SECRET": secret, "CFGPROF_LOG": "debug"}
        outcome = self.record(compiled("stacked.c", *NO_FRAME_POINTERS), "secret", env=environment)
        self.assertGreater(Stacks(self).share(FROM_MAIN + "by_secret"), 0.8)
        self.assertNotIn(secret, outcome.stderr)
        for path in self.folder.glob("cfgprof.db*"):
            self.assertNotIn(secret.encode(), path.read_bytes())

    def test_stacks_can_be_turned_off(self) -> None:
        self.cfgprof("record", *self.collect_options, "--no-stacks", "--", compiled("stacked.c"), "callback")
        self.assertEqual(Stacks(self).time(";main"), 0)
        self.assertEqual(self.stack_ends(), {})
        self.assertNotIn("inclusive_share", self.json("top")[0])

    def test_a_damaged_table_costs_its_own_frames_and_one_warning(self) -> None:
        program = shutil.copy(compiled("stacked.c", *NO_FRAME_POINTERS), self.folder / "damaged")
        sections = self.execute("readelf", "--sections", "--wide", program).stdout
        found = re.search(r"\.eh_frame +\w+ +\w+ (\w+) (\w+)", sections)
        assert found
        with open(program, "r+b") as file:
            file.seek(int(found[1], 16))
            file.write(struct.pack("<I", 0x7FFFFFF0) * (int(found[2], 16) // 4))
        good = compiled("stacked.c", *NO_FRAME_POINTERS)
        outcome = self.record("sh", "-c", f"./damaged callback; ./damaged callback; {good} signal")
        self.assertEqual(len(re.findall("warning: .*damaged: its .eh_frame is damaged", outcome.stderr)), 1)
        stacks = Stacks(self)
        self.assertAlmostEqual(stacks.share(r"^\[truncated\];.*spin"), 2 / 3, delta=0.15)
        self.assertAlmostEqual(stacks.share(FROM_MAIN + "by_signal"), 1 / 3, delta=0.15)

    def check_stacks_survive(self, disturb_unwinder: Callable[[int], None]) -> None:
        target = self.start(compiled("stacked.c", *NO_FRAME_POINTERS), *["callback"] * 2000)
        daemon = self.start_daemon(target.pid)
        self.wait_until("there are stacks", lambda: self.samples_kept() > 20)
        children = self.execute("ps", "--ppid", str(daemon.pid), "-o", "pid=,args=").stdout
        unwinder = next(int(line.split()[0]) for line in children.splitlines() if "cfgprof-unwinder" in line)
        with open(f"/proc/{unwinder}/status") as status:
            self.assertRegex(status.read(), r"(?s)CapEff:\s+0+\n.*Seccomp:\s+2")
        disturb_unwinder(unwinder)
        before = self.samples_kept()
        self.wait_until("there are more", lambda: self.samples_kept() > before + 200)
        self.stop_daemon(daemon)
        stacks, ends = Stacks(self), self.stack_ends()
        # Under a sanitizer the collector falls behind the kernel's copies, which is not the unwinder's doing.
        copied = 1 if SLOWNESS == 1 else 1 - ends.get("no-copy", 0) / sum(ends.values())
        self.assertGreater(stacks.share(FROM_MAIN + "by_callback", among="spin"), 0.95 / SLOWNESS, stacks.text)
        self.assertGreater(ends["whole"], 0.95 * copied * sum(ends.values()), ends)
        totals = self.json("status")["database"]["totals"]
        self.assertLess(sum(totals["dropped"].values()), 0.05 * totals["kept"], totals)

    def test_a_killed_unwinder_is_replaced(self) -> None:
        self.check_stacks_survive(lambda unwinder: os.kill(unwinder, signal.SIGKILL))

    def test_sampling_goes_on_while_the_unwinder_is_held_up(self) -> None:
        def hold_up(unwinder: int) -> None:
            os.kill(unwinder, signal.SIGSTOP)
            time.sleep(0.4)
            os.kill(unwinder, signal.SIGCONT)

        self.check_stacks_survive(hold_up)


class OrdinaryUser(SamplingTest):
    def test_stacks_need_no_privilege(self) -> None:
        self.become_ordinary_user()
        self.need_source(self.source)
        self.record(compiled("stacked.c", *NO_FRAME_POINTERS), "signal", "signal")
        stacks = Stacks(self)
        self.assertGreater(stacks.share(FROM_MAIN + "by_signal;.*;spin"), 0.8, stacks.text)


class Lookahead(Timer):
    source = "lookahead"

    def test_at_the_default_budget_only_some_ticks_get_a_trace(self) -> None:
        self.collect_options = ("--source", "lookahead", "--overhead", "1")
        stacks = self.stacks_of(*["callback"] * 14)
        totals = self.json("status")["database"]["totals"]
        self.assertGreater(stacks.share(FROM_MAIN + "by_callback"), 0.9)
        self.assertLess(sum(totals["trace_ends"].values()), 0.9 * totals["kept"])
        self.assertGreater(sum(totals["trace_ends"].values()), 0.2 * totals["kept"])
