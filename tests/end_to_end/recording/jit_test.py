"""The names, graphs and lines of code that real runtimes compile."""

import functools
import shutil
import subprocess
from pathlib import Path

from support.jit import PRIMES, JitTest
from support.programs import HERE, NOBODY, SLOWNESS, SamplingTest, Word, compiled, new_folder


@functools.cache
def java(*options: str) -> tuple[Word, ...]:
    classes = compiled_java()
    return ("java", "-XX:+UnlockDiagnosticVMOptions", "-XX:+UseSerialGC", *options, "-cp", classes, "Primes")


@functools.cache
def compiled_java() -> Path:
    classes = new_folder()
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-d", classes, HERE / "programs/Primes.java"], check=True)
    return classes


def in_container(script: str) -> tuple[str, ...]:
    """Runs a shell script as pid 1, with a /tmp of its own, which vanishes with it. The working folder stays."""
    return ("unshare", "--mount", "--pid", "--fork", "sh", "-c", f"mount -t tmpfs none /tmp && {script}")


class SampledJit(SamplingTest, JitTest):
    def rank(self) -> None:
        super().rank()
        self.assertEqual(self.samples(binary=""), self.samples_kept())


class Runtimes(SampledJit):
    def test_names_from_nodes_map_outlive_it(self) -> None:
        self.become_ordinary_user()
        shutil.copy(PRIMES, self.folder)
        self.perf_map(self.record("node", "--perf-basic-prof", PRIMES.name, "0.5").stdout).unlink()
        self.rank()
        self.check_named("countPrimes", "node")

    def test_nodes_jitdump_gives_a_graph_with_lines_though_it_is_written_late(self) -> None:
        target = self.start("node", "--perf-prof", PRIMES, "1.5", stdout=subprocess.DEVNULL)
        daemon = self.start_daemon(target.pid)
        self.assertEqual((target.wait(), daemon.wait()), (0, 0))
        (self.folder / f"jit-{target.pid}.dump").unlink()
        self.assertNotIn("JIT", self.daemon_messages())
        self.rank()
        self.check_named("countPrimes", "node")
        function = self.json("report", "[jit] node+" + self.rows[0]["address"])["functions"][0]
        hottest = max(function["lines"], key=lambda line: int(line["count"]))
        self.assertEqual(hottest["file"], str(PRIMES))
        self.assertIn("while (divisor", hottest["text"])

    def test_a_jvm_is_named_by_the_map_that_it_writes_on_exit(self) -> None:
        self.perf_map(self.record(*java("-XX:+DumpPerfMapAtExit"), "200").stdout).unlink()
        self.rank()
        self.check_named("Primes.", "java")

    def test_a_running_jvms_samples_wait_for_jcmd(self) -> None:
        target = self.start(*java(), "20000", stdout=subprocess.PIPE)
        assert target.stdout
        self.addCleanup(target.stdout.close)
        self.perf_map(target.stdout.readline().decode())
        daemon = self.start_daemon(target.pid)
        self.wait_until("sampling has begun", lambda: "sampling" in self.daemon_messages())
        self.execute("jcmd", "-J-XX:TieredStopAtLevel=1", str(target.pid), "Compiler.perfmap")
        self.wait_until(
            "names are stored",
            lambda: self.samples_kept() > 100 * SLOWNESS**2 and "Primes." in self.cfgprof("top").stdout,
        )
        self.stop_daemon(daemon)
        self.rank()
        self.check_named("Primes.", "java")

    def test_a_jvm_without_a_map_loses_no_samples(self) -> None:
        self.record(*java(), "100")
        self.rank()
        self.assertEqual(self.rows[0]["function"], "[anonymous code]")

    def test_a_reused_address_is_named_by_time(self) -> None:
        self.record(compiled("named_jit.c"))
        self.rank()
        self.check_reuse()


class Containers(SampledJit):
    def setUp(self) -> None:
        super().setUp()
        self.need_root()

    def test_nodes_files_are_found_by_its_own_root_and_pid(self) -> None:
        shutil.copy(PRIMES, self.folder)
        for switch in ("--perf-basic-prof", "--perf-prof"):
            with self.subTest(switch):
                self.database.unlink(missing_ok=True)
                outcome = self.record(
                    *in_container(f"cp primes.js /tmp && cd /tmp && exec node {switch} primes.js 0.5")
                )
                self.assertEqual(outcome.stdout, "1\n")
                self.rank()
                self.check_named("countPrimes", "node")

    def test_a_jvms_last_map_is_read_after_its_container_is_gone(self) -> None:
        shutil.copy(compiled_java() / "Primes.class", self.folder)
        options = "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+UseSerialGC"
        self.record(*in_container(f"cp Primes.class /tmp && cd /tmp && exec java {options} Primes 200"))
        self.rank()
        self.check_named("Primes.", "java")

    def record_with_map(self, setting_up: str) -> str:
        """The process is nobody's, and the shell command may change its map first. Returns the messages."""
        self.database.unlink(missing_ok=True)
        shutil.copy(compiled("named_jit.c"), self.folder)
        script = f"echo 10000000 f first >/tmp/perf-1.map && {setting_up} && "
        script += f"exec setpriv --reuid {NOBODY} ./named_jit map"
        return self.record(*in_container(script)).stderr

    def test_a_map_of_root_or_of_the_processs_user_is_read(self) -> None:
        for owner in (0, NOBODY):
            self.assertNotIn("JIT", self.record_with_map(f"chown {owner} /tmp/perf-1.map"))
            self.rank()
            self.check_named("first", "named_jit")

    def test_a_map_that_others_could_have_planted_is_not(self) -> None:
        for setting_up, cause in (
            ("chown 1234 /tmp/perf-1.map", "belongs to another user (1234)"),
            ("mv /tmp/perf-1.map /tmp/real && ln -s real /tmp/perf-1.map", "is a symbolic link"),
        ):
            with self.subTest(cause):
                self.assertEqual(self.record_with_map(setting_up).count(f"/tmp/perf-1.map {cause}"), 1)
                self.rank()
                self.assertEqual(self.rows[0]["function"], "[anonymous code]")
                self.assertEqual(self.samples(), 0)


class Branches(SampledJit):
    source = "lookahead"

    def test_a_jitdumps_function_has_measured_branches(self) -> None:
        self.cfgprof("record", "--source", self.source, "--overhead", "3", "--", compiled("named_jit.c"))
        self.rank()
        self.check_named("second", "named_jit")
        edges = self.json("report", "second")["functions"][0]["edges"]
        taken = min((edge for edge in edges if edge["kind"] == "taken"), key=lambda edge: str(edge["from"]))
        self.assertGreater(taken["observed"], 1000)
        self.assertAlmostEqual(taken["probability"], 0.75, delta=0.02)
