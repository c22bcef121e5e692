"""A binary or a function is found by the names that other tools, and its source, show for it."""

import os
import re
import shutil
from pathlib import Path

from support.perf_data import Recording
from support.programs import ProgramTest, compiled
from support.stack_recording import Clock
from support.walk_recording import BASE, PID


class OtherNamesTest(ProgramTest):
    def symbols(self, program: Path, *options: str) -> list[tuple[str, int]]:
        listing = self.execute("nm", *options, program).stdout
        return [(name, int(at, 16)) for at, name in re.findall(r"(?m)^(\w+) [Tt] (.+)$", listing)]

    def sample(self, program: Path, address: int, command: str = "command") -> None:
        """Imports a stack of one frame."""
        event = Clock()
        headers = self.execute("readelf", "--wide", "--segments", "--notes", program).stdout
        ((offset, start, size),) = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", headers)
        mapping = event.map(2, PID, BASE + int(start, 16), int(size, 16), str(program), int(offset, 16))
        records = [event.exec(1, PID, command), mapping, event.stack_sample(3, [BASE + address])]
        recording = Recording([event], {str(program): re.findall(r"Build ID: (\w+)", headers)[0]})
        (self.folder / "perf.data").write_bytes(recording.as_file(records))
        self.cfgprof("import", "perf.data")

    def found(self, name: str, *options: str) -> int:
        return int(self.json("report", name, *options)["functions"][0]["address"], 16)


class Binaries(OtherNamesTest):
    def add(self, name: str, command: str, *flags: str) -> Path:
        path = self.folder / "files" / name
        path.parent.mkdir(exist_ok=True)
        shutil.copy(compiled("thunks.c", "gcc", "-O2", "-fPIC", *flags), path)
        self.sample(path, dict(self.symbols(path))["leaf"], command)
        return path

    def chosen(self, name: str) -> list[str]:
        return [Path(row["binary"]).name for row in self.json("top", "--binary", name)]

    def test_a_program_by_its_command_and_its_links(self) -> None:
        program = self.add("shop-check", "shop-server-wit", "-pie")
        self.add("other", "other", "-pie", "-O1")
        self.assertEqual(self.chosen("shop-server-with-a-long-name"), ["shop-check"])
        self.assertIn("holds no build that matches", self.refusal("top", "--binary", "beside"))
        (program.parent / "beside").symlink_to(program.name)
        self.assertEqual(self.chosen("beside"), ["shop-check"])

        folder = self.folder / "bin"
        folder.mkdir()
        (folder / "soft").symlink_to(program)
        (folder / "hard").hardlink_to(program)
        for name in ("soft", "hard"):
            top = self.cfgprof("top", "--binary", name, env=os.environ | {"PATH": f"/missing:{folder}"}).stdout
            self.assertIn("shop-check", top)
            self.assertNotIn(" other ", top)

    def test_a_library_by_its_soname_when_the_file_is_gone(self) -> None:
        self.add("libshop-2.31.so", "user", "-shared", "-Wl,-soname,libshop.so.6").unlink()
        self.add("libsale.so.1", "user", "-shared")
        for name in ("libshop.so.6", "libshop"):
            self.assertEqual(self.chosen(name), ["libshop-2.31.so"])
        for name in ("libshop.so.7", "user"):
            self.assertIn("holds no build that matches", self.refusal("top", "--binary", name))

    def test_one_of_two_builds_as_tables_show_it(self) -> None:
        self.add("shop", "shop", "-pie")
        self.add("shop", "shop", "-pie", "-O1")
        names = set(re.findall(r"shop@\w+", self.cfgprof("top").stdout))
        self.assertEqual(len(names), 2)
        for name in names:
            (row,) = self.json("top", "--binary", name)
            self.assertTrue(row["build_id"].startswith(name.split("@")[1]))


class Functions(OtherNamesTest):
    def test_rust_methods_in_both_manglings(self) -> None:
        for flags in ((), ("-Csymbol-mangling-version=v0",)):
            with self.subTest(flags):
                self.setUp()
                program = compiled("methods.rs", "rustc", "-O", *flags)
                symbols = [(name, at) for name, at in self.symbols(program) if "methods" in name]
                (step,), (reset,), runs = (
                    [at for name, at in symbols if each in name] for each in ("4step", "5reset", "3run")
                )
                self.sample(program, runs[1])
                wanted = {
                    "vm::Vm::run": runs[1],
                    "Vm::step": step,
                    "<Vm as Step>::step": step,
                    "crate::vm::Vm::reset": reset,
                }
                # With hashes, as perf and gdb show them.
                verbose = self.execute("c++filt", *(name for name, at in symbols if at == runs[0])).stdout.strip()
                for name, address in (wanted | {verbose: runs[0]}).items():
                    self.assertEqual(self.found(name), address, name)

    def test_an_inner_address_means_its_function_in_its_binary(self) -> None:
        source = "int sort(int x) { return x * 77; } int main(int c) { return c * 99; }"
        for name, level in (("sort", "-O0"), ("other", "-O1")):
            self.execute("gcc", level, "-xc", "-", "-o", name, input=source)
            at = dict(self.symbols(self.folder / name))
            for function in ("sort", "main"):
                self.sample(self.folder / name, at[function], name)
        start = dict(self.symbols(self.folder / "sort"))["main"]
        whole, inner = (self.cfgprof("report", "--flame", f"sort+{start + each:#x}").stdout for each in (0, 4))
        self.assertRegex(whole, r"main in sort")
        self.assertEqual(inner, whole)

    def test_namesakes_as_top_lists_them(self) -> None:
        for name in ("one", "two"):
            source = f"static int helper(int x) {{ return x * 77; }} int {name}(int x) {{ return helper(x); }}"
            self.execute("gcc", "-c", "-xc", "-", "-o", f"{name}.o", input=source)
        self.execute("gcc", "one.o", "two.o", "-xc", "-", "-o", "both", input="int main() {}")
        addresses = [at for name, at in self.symbols(self.folder / "both") if name == "helper"]
        for address in addresses:
            self.sample(self.folder / "both", address)
        names = re.findall(r"helper at 0x\w+", self.cfgprof("top").stdout)
        self.assertCountEqual([self.found(name) for name in names], addresses)
        self.assertIn("helper", self.cfgprof("report", "--flame", names[0]).stdout)
        self.refusal("report", names[0].replace("helper", "main"))

    def test_an_inlined_function_without_samples_beats_a_name_in_another_case(self) -> None:
        source = """static inline __attribute__((always_inline)) int Scale(int x) { return x * 77; }
                    int scale(int x) { return x; } int main(int c) { return Scale(c); }"""
        (self.folder / "cased.c").write_text(source)
        self.execute("gcc", "-g", "cased.c", "-o", "cased")
        main = dict(self.symbols(self.folder / "cased"))["main"]
        self.sample(self.folder / "cased", main)
        self.assertEqual(self.found("Scale"), main)

    def test_a_deleted_file_by_its_relative_path(self) -> None:
        self.execute("gcc", "-xc", "-", "-o", "gone", input="int main() {}")
        main = dict(self.symbols(self.folder / "gone"))["main"]
        self.sample(self.folder / "gone", main)
        (self.folder / "gone").unlink()
        self.assertEqual(self.found("main", "--binary", "./gone"), main)

    def test_either_name_of_folded_functions_also_from_a_debug_file(self) -> None:
        source = "int alpha(int x) { return x * 77; } int omega(int x) { return x * 77; } int main() {}"
        flags = ("-O2", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all,--build-id")
        self.execute("clang-19", *flags, "-xc", "-", "-o", "folded", input=source)
        program = self.folder / "folded"
        at = dict(self.symbols(program))
        self.assertEqual(at["alpha"], at["omega"])
        build_id = self.json("estimate", program)["binary"]["build_id"]
        debug_file = self.folder / "debug/.build-id" / build_id[:2] / f"{build_id[2:]}.debug"
        debug_file.parent.mkdir(parents=True)
        self.execute("objcopy", "--only-keep-debug", program, debug_file)
        self.execute("strip", program)
        self.sample(program, at["omega"])

        options = ("--debug-dir", "debug")
        listed = self.json("top", *options)[0]["function"]
        (other,) = {"alpha", "omega"} - {listed}
        self.assertEqual([self.found(name, *options) for name in (listed, other)], [at["omega"]] * 2)
        self.assertIn(f"{other} is the same code as {listed}", self.cfgprof("report", other, *options).stderr)
        self.assertNotIn("same code", self.cfgprof("report", listed, *options).stderr)
        flames = [self.cfgprof("report", "--flame", name, *options).stdout for name in (listed, other)]
        self.assertEqual(flames[0], flames[1])
