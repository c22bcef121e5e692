"""The ways in which programs/known.* are built."""

import hashlib
import itertools
from typing import NamedTuple


class Toolchain(NamedTuple):
    compiler: str  # gcc, clang-19, rustc or go
    linker: str  # as -fuse-ld names it, or "own" for the compiler's choice
    form: str  # pie, fixed, static or musl, which is static too
    lto: bool = False
    stripped: bool = False

    @property
    def name(self) -> str:
        return "-".join([*self[:3], *["lto"] * self.lto, *["stripped"] * self.stripped])

    @property
    def source(self) -> str:
        return {"rustc": "known.rs", "go": "known.go"}.get(self.compiler, "known.c")

    def function(self, name: str) -> str:
        return {"rustc": "known::", "go": "main."}.get(self.compiler, "") + name

    def command(self) -> list[str]:
        """Gives each build an id of its own, since some differ only in what `strip` then removes."""
        build_id = hashlib.sha1(self.name.encode()).hexdigest()
        if self.compiler == "go":
            linking = "internal" if self.linker == "own" else f"external -extldflags=-fuse-ld={self.linker}"
            mode = "pie" if self.form == "pie" else "exe"
            return ["go", "build", f"-buildmode={mode}", f"-ldflags=-B 0x{build_id} -linkmode={linking}"]
        link = [f"-Wl,--build-id=0x{build_id}", *[f"-fuse-ld={self.linker}"] * (self.linker != "own")]
        if self.compiler == "rustc":
            model = "pic" if self.form == "pie" else "static"
            options = [f"relocation-model={model}", *["lto"] * self.lto, *(f"link-arg={each}" for each in link)]
            return ["rustc", "-O", "-g", *(f"-C{each}" for each in options)]
        # musl's driver names a loader even for a static program, and only GNU ld ignores that.
        form = {"pie": "-fPIE -pie", "fixed": "-fno-PIE -no-pie", "musl": "-static -Wl,--no-dynamic-linker"}
        driver = "musl-gcc" if self.form == "musl" else self.compiler
        return [driver, "-O2", "-g", *form.get(self.form, "-static").split(), *["-flto"] * self.lto, *link]

    def is_possible(self) -> bool:
        """lld cannot run GCC's LTO plugin, mold 1.10 crashes on it with musl, and musl's driver is only for GCC."""
        if self.compiler == "gcc":
            return not (self.lto and (self.linker == "lld" or (self.linker, self.form) == ("mold", "musl")))
        return self.form != "musl"


# Every C compiler meets every linker, and each of those meets LTO, stripping and static linking where it can.
COVERING = (
    Toolchain("gcc", "bfd", "pie", lto=True),
    Toolchain("gcc", "bfd", "musl", stripped=True),
    Toolchain("gcc", "lld", "static"),
    Toolchain("gcc", "lld", "fixed", stripped=True),
    Toolchain("gcc", "mold", "musl"),
    Toolchain("gcc", "mold", "pie", stripped=True),
    Toolchain("clang-19", "bfd", "static", stripped=True),
    Toolchain("clang-19", "lld", "pie", lto=True, stripped=True),
    Toolchain("clang-19", "mold", "fixed", lto=True),
    Toolchain("rustc", "own", "pie"),
    Toolchain("rustc", "mold", "fixed", stripped=True),
    Toolchain("go", "own", "fixed"),
    Toolchain("go", "own", "fixed", stripped=True),
)


def all_toolchains() -> list[Toolchain]:
    linkers, both = ("bfd", "lld", "mold"), (False, True)
    c = itertools.product(("gcc", "clang-19"), linkers, ("pie", "fixed", "static", "musl"), both, both)
    go = itertools.product(("go",), ("own", "bfd"), ("pie", "fixed"), (False,), both)
    rust = (Toolchain("rustc", "lld", "pie", stripped=True), Toolchain("rustc", "bfd", "pie", lto=True))
    every = {*COVERING, *itertools.starmap(Toolchain, c), *itertools.starmap(Toolchain, go), *rust}
    return sorted(each for each in every if each.is_possible())
