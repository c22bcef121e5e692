"""What scripts/package leaves works on systems that have nothing but glibc, and is the same in each form."""

import functools
import hashlib
import json
import re
import shutil
import subprocess
import tarfile
import urllib.request
from pathlib import Path

from support.programs import BUILD, ROOT, TIMEOUT_SECONDS, ProgramTest, new_folder
from support.roots import RootTest, debian_root
from support.servers import free_port

GLIBC_FILES = {"ld-linux-x86-64.so.2", "libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1"}
UNPACK = {
    "tar.gz": 'tar --extract --strip-components 1 --file "$1" --one-top-level=usr',
    "deb": 'dpkg-deb --extract "$1" .',
    "rpm": 'rpm2archive - <"$1" | tar --extract --gzip',
    "oci.tar": 'tar -xOf "$1" "$(tar -xOf "$1" manifest.json | jq -r ".[0].Layers[0]")" | tar --extract --gzip',
}


def package(form: str) -> Path:
    (file,) = BUILD.glob(f"cfgprof[-_]*{'linux' if form == 'oci.tar' else '[d_]64'}.{form}")
    return file


@functools.cache
def unpacked(form: str) -> Path:
    """The folder that holds bin/. Its path is one that the build cannot have known."""
    folder = new_folder() / "some place"
    folder.mkdir()
    subprocess.run(["bash", "-ec", UNPACK[form], "-", package(form)], cwd=folder, check=True)
    return folder / "usr"


def code_in(prefix: Path) -> list[Path]:
    return sorted([*prefix.glob("bin/*"), *prefix.glob("lib/cfgprof/*")])


class Contents(ProgramTest):
    def test_the_tarball_has_one_top_folder(self) -> None:
        with tarfile.open(package("tar.gz")) as archive:
            tops = {Path(member.name).parts[0] for member in archive}
            self.assertEqual({(member.uid, member.mode & 0o6022) for member in archive}, {(0, 0)})
        version = self.execute(unpacked("tar.gz") / "bin/cfgprof", "--version").stdout.split()[-1]
        self.assertEqual(tops, {f"cfgprof-{version}-linux-x86_64"})

    def test_every_form_holds_the_same_code(self) -> None:
        def digests(form: str) -> dict[str, str]:
            return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in code_in(unpacked(form))}

        self.assertLessEqual({"cfgprof", "cfgprofd", "libelf.so.1"}, digests("tar.gz").keys())
        for form in UNPACK:
            self.assertEqual(digests(form), digests("tar.gz"), form)

    def test_it_needs_only_glibc_2_28_and_names_no_folder_of_the_build(self) -> None:
        files = code_in(unpacked("tar.gz"))
        for file in files:
            listing = self.execute("readelf", "--wide", "--dynamic", "--version-info", file).stdout
            needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", listing))
            self.assertLessEqual(needed, GLIBC_FILES | {each.name for each in files}, file.name)
            self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", listing))), 28, file.name)
            for folder in (f"{ROOT}/", "/cfgprof/release/"):
                self.assertFalse(folder.encode() in file.read_bytes(), f"{file.name} names {folder}")

    def test_its_programs_have_build_ids(self) -> None:
        programs = [file for file in code_in(unpacked("tar.gz")) if file.parent.name == "bin"]
        self.assertEqual(self.execute("readelf", "--notes", *programs).stdout.count("Build ID:"), 2)

    def test_each_source_has_its_licence_and_the_lgpl_ones_can_be_replaced(self) -> None:
        sources = re.findall(r"^([^#\s]\S*) ", (ROOT / "scripts/release/sources.txt").read_text(), re.M)
        for form in UNPACK:
            licences = unpacked(form) / "share/doc/cfgprof/licences"
            for name in [*sources, "llvm", "gcc-runtime"]:
                text = (licences / name).read_text()
                self.assertRegex(text, "(?i)licen[cs]e")
                for common in re.findall(r"/usr/share/common-licenses/([\w.-]*\w)", text):
                    self.assertTrue((licences / "common-licenses" / common).is_file(), f"{name}: {common}")
        for program in ("cfgprof", "cfgprofd"):
            symbols = self.execute("nm", unpacked("tar.gz") / "bin" / program).stdout
            for name in ("elf_begin", "dwarf_nextcu", "nettle_sha256_update", "seccomp_load", "rust_demangle_callback"):
                self.assertNotRegex(symbols, rf" [Tt] {name}\b")
            self.assertRegex(symbols, r" U elf_begin\b")

    def test_the_rpm_offers_other_packages_none_of_its_libraries(self) -> None:
        query = ("rpm", "--dbpath", self.folder, "--query", "--package", package("rpm"))
        self.assertRegex(self.execute(*query, "--provides").stdout, r"\A(cfgprof\S* = .*\n|config\(cfgprof\).*\n)+\Z")
        self.assertEqual(self.execute(*query, "--configfiles").stdout, "/etc/cfgprof/cfgprofd.toml\n")

    def test_the_image_is_whole_and_has_no_shell(self) -> None:
        self.execute("skopeo", "--insecure-policy", "copy", f"oci-archive:{package('oci.tar')}", "dir:copy")
        for number, architecture in enumerate(("amd64", "arm64")):
            for image in (f"oci-archive:{package('oci.tar')}", f"docker-archive:{package('oci.tar')}:@{number}"):
                inspect = ("skopeo", "--override-arch", architecture, "inspect", "--config", image)
                settings = json.loads(self.execute(*inspect).stdout)
                self.assertEqual(settings["architecture"], architecture)
                self.assertEqual(settings["config"]["Entrypoint"], ["/usr/bin/cfgprofd"])
        files = [each for each in unpacked("oci.tar").parent.rglob("*") if each.is_file() and not each.is_symlink()]
        programs = {each.name for each in files if each.stat().st_mode & 0o111} - GLIBC_FILES
        self.assertEqual(programs, {"cfgprof", "cfgprofd"})

    def test_the_images_arm_half_runs_with_nothing_else(self) -> None:
        unpack = UNPACK["oci.tar"].replace(".[0]", ".[1]")
        subprocess.run(["bash", "-ec", unpack, "-", package("oci.tar")], cwd=self.folder, check=True)
        program = self.folder / "usr/bin/cfgprof"
        self.assertRegex(self.execute("qemu-aarch64", "-L", self.folder, program, "--version").stdout, r"^cfgprof \d")
        versions = re.findall(r"GLIBC_2\.(\d+)", self.execute("readelf", "-V", *code_in(self.folder / "usr")).stdout)
        self.assertLessEqual(max(map(int, versions)), 28)


class Systems(RootTest):
    def use(self, root: Path, form: str) -> None:
        self.root = root
        prefix = unpacked(form)
        self.visible[prefix] = prefix
        cfgprof = prefix / "bin/cfgprof"
        self.check_main_job(cfgprof)
        self.assertIn("apt install graphviz", self.inside(cfgprof, "report", "-o", "graph.svg", status=1).stderr)
        self.assertIn("apt install llvm-19", self.inside(cfgprof, "report", "--timeline", status=1).stderr)
        self.inside(prefix / "bin/cfgprofd", "--check-config")

        # These load libraries only as they need them.
        port = free_port()
        refusal = self.inside(cfgprof, "top", "--db", f"https://127.0.0.1:{port}/cfgprof", status=1).stderr
        self.assertIn("check that the server runs", refusal)
        with (self.folder / "serve.log").open("w") as log:
            self.start(*self.entering(), cfgprof, "serve", "--listen", f"127.0.0.1:{port}", stderr=log)
        self.wait_until("the server speaks", lambda: "\n" in (self.folder / "serve.log").read_text())
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{port}/dashboard", timeout=TIMEOUT_SECONDS) as reply:
            self.assertIn(b"<script", reply.read())

    def test_the_tarball_on_debian_11(self) -> None:
        self.use(debian_root("bullseye"), "tar.gz")

    def test_the_tarball_on_debian_13(self) -> None:
        self.use(debian_root("trixie"), "tar.gz")

    def test_the_rpm_on_debian_11(self) -> None:
        self.use(debian_root("bullseye"), "rpm")

    def test_the_rpm_on_debian_13(self) -> None:
        self.use(debian_root("trixie"), "rpm")

    def test_the_rpm_with_nothing_but_glibc_2_28(self) -> None:
        tools = Path(subprocess.check_output([ROOT / "scripts/release/toolchain", "x86_64"], text=True).strip())
        (libraries,) = tools.glob("compiler/*/sysroot/lib64")
        root = new_folder()
        for name in ("dev", "lib64", "proc", "sys", "tmp"):
            (root / name).mkdir()
        for name in GLIBC_FILES:
            shutil.copy(libraries / name, root / "lib64")
        self.use(root, "rpm")

    def test_the_image(self) -> None:
        root = new_folder()
        shutil.copytree(unpacked("oci.tar").parent, root, symlinks=True, dirs_exist_ok=True)
        for name in ("dev", "proc", "sys"):
            (root / name).mkdir()
        self.use(root, "oci.tar")
