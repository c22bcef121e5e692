"""Each version of GCC, and functions that share their code or their name, checked through the compilers."""

import shutil

from support.exports import LINES, OFTEN, PROBES, SKEWED, ExportTest, share_in_ir, share_in_tree
from support.new_compilers import new_compiler
from support.programs import HERE

FOLDING = ("-fuse-ld=lld", "-Wl,--icf=all")


class CompilerTest(ExportTest):
    def gcc(self, version: int) -> tuple[str, ...]:
        command = str(new_compiler(self, f"gcc{version}")) if version > 12 else f"gcc-{version}"
        return (command, "-O2", "-g")

    def assert_share(self, share: float, expected: float = OFTEN) -> None:
        self.assertAlmostEqual(share, expected, delta=0.05)


class GccVersionTest(CompilerTest):
    def check_version(self, version: int, format_version: int, *warnings: str) -> None:
        gcc = self.gcc(version)
        self.record_skewed(*gcc, millions=120)
        profile = self.export("gcov")
        self.assertNotIn("warning", self.messages)
        self.assertEqual(profile.read_bytes()[4], format_version)
        tree = self.gcc_tree(profile, "app.c", *gcc, *warnings)
        self.assert_share(share_in_tree(tree))
        self.assertEqual("== usual_handler" in tree, version > 11)
        self.export("gcov")  # It knows its own file, and so replaces it without --force.

    def test_11(self) -> None:
        self.check_version(11, 1)

    def test_15(self) -> None:
        self.check_version(15, 2)

    def test_16(self) -> None:
        self.check_version(16, 3, "-Werror=auto-profile")

    def test_an_option_names_another_version(self) -> None:
        self.record_skewed(*self.gcc(12), millions=120)
        self.assertEqual(self.export("gcov").read_bytes()[4], 2)
        for version in (11, 16):
            profile = self.export("gcov", "--gcc", str(version))
            self.assert_share(share_in_tree(self.gcc_tree(profile, "app.c", *self.gcc(version))))
        for wrong in ("3", "16.2", "4294967312"):
            self.assertIn("major version", self.refusal("export", "--format", "gcov", "--gcc", wrong, status=2))
        self.assertIn("format gcov", self.refusal("export", "--format", "llvm", "--gcc", "16", status=2))

    def test_a_hotter_library_does_not_choose_the_version(self) -> None:
        shutil.copy(SKEWED, self.folder / "work.c")
        self.execute(*self.gcc(12), "-shared", "-fPIC", "-Dmain=work", "work.c", "-o", "libwork.so")
        (self.folder / "app.c").write_text(
            "int work(int, char**); int main(int c, char** v) { for (volatile int i = 0; i < 50000000; ++i); "
            "work(c, v); }"
        )
        self.execute(*self.gcc(11), "app.c", "./libwork.so", "-o", "app")
        self.record("./app", "200")
        self.assertTrue(self.json("top")[0]["binary"].endswith("libwork.so"))
        self.cfgprof("export", "--format", "gcov", "-o", "all.gcov")
        self.assertEqual((self.folder / "all.gcov").read_bytes()[4], 1)

    def test_inlined_constructors_and_destructors_keep_their_counts(self) -> None:
        shutil.copy(HERE / "programs/constructed.cpp", self.folder / "app.cpp")
        # GCC 16 cannot find the counts of one that it inlines before it reads the profile.
        for version, *flags in (("12", "-DEARLY"), ("15", "-DEARLY"), ("15",), ("16", "-Werror=auto-profile")):
            with self.subTest(version, flags=flags):
                gcc, name = (*self.gcc(int(version)), "-fno-exceptions", *flags), f"app{version}-{len(flags)}"
                self.execute(*gcc, "app.cpp", "-o", name)
                self.record(f"./{name}")
                self.assertNotIn("Guard", self.execute("nm", name).stdout)
                tree = self.gcc_tree(self.export("gcov", binary=name), "app.cpp", *gcc)
                self.assert_share(share_in_tree(tree))
                self.assert_share(share_in_tree(tree, "often_at_end", "seldom_at_end"))


class LookalikeTest(CompilerTest):
    def record_files(self, compiler: tuple[str, ...], files: dict[str, tuple[str, ...]], *linker: str) -> None:
        for file, flags in (files | {"main.c": ()}).items():
            shutil.copy(HERE / "programs/lookalikes.c", self.folder / file)
            self.execute(*compiler, *flags, "-ffunction-sections", "-c", file)
        self.execute("gcc", *linker, "first.o", "second.o", "main.o", "-o", "app")
        self.record("./app")

    def files(self, *second: str) -> dict[str, tuple[str, ...]]:
        return {"first.c": ("-DENTRY=first",), "second.c": ("-DENTRY=second", *second)}

    def assert_is_folded(self) -> None:
        addresses = [line.split()[0] for line in self.execute("nm", "app").stdout.splitlines() if "step" in line]
        self.assertEqual((len(addresses), len(set(addresses))), (2, 1))

    def test_gcc_16_tells_static_functions_apart_by_their_files(self) -> None:
        gcc, files = self.gcc(16), self.files("-DMARK=1")
        self.record_files(gcc, files)
        profile = self.export("gcov")
        self.assertNotIn("warning", self.messages)
        for (file, flags), expected in zip(files.items(), (OFTEN, 1 - OFTEN)):
            self.assert_share(share_in_tree(self.gcc_tree(profile, file, *gcc, *flags)), expected)
        self.export("gcov", "--gcc", "15")
        self.assertIn("static functions that share a name (step)", self.messages)

    def test_clang_tells_them_apart_by_unique_names(self) -> None:
        clang, files = (*LINES, "-funique-internal-linkage-names"), self.files("-DMARK=1")
        self.record_files(clang, files)
        profile = self.export("llvm")
        self.assertNotIn("warning", self.messages)
        for (file, flags), expected in zip(files.items(), (OFTEN, 1 - OFTEN)):
            self.assert_share(share_in_ir(self.clang_ir(profile, file, *clang, *flags)), expected)

    def check_folded_for_clang(self, clang: tuple[str, ...]) -> None:
        files = self.files("-DSTEP=step_too")
        self.record_files(clang, files, *FOLDING)
        self.assert_is_folded()
        profile = self.export("llvm")
        for file, flags in files.items():
            self.assert_share(share_in_ir(self.clang_ir(profile, file, *clang, *flags)))

    def test_folded_functions_each_get_the_lines(self) -> None:
        self.check_folded_for_clang(LINES)

    def test_folded_functions_each_get_the_probes(self) -> None:
        self.check_folded_for_clang(PROBES)

    def test_folded_functions_of_one_name_get_the_profile_in_each_file(self) -> None:
        gcc, files = self.gcc(16), self.files()
        self.record_files(gcc, files, *FOLDING)
        self.assert_is_folded()
        profile = self.export("gcov")
        for file, flags in files.items():
            self.assert_share(share_in_tree(self.gcc_tree(profile, file, *gcc, *flags)))
