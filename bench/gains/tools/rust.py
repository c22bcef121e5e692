"""rustc's sample profiles, beside -Cprofile-generate. It takes the `cargo` in PATH, and Debian's crates."""

import functools
import os
import re
import shutil
from pathlib import Path

from gains.c_programs import INSTRUMENTED
from gains.trial import OURS, PROGRAMS, SECOND, Build, Builds, Settings, Trial, Workload, lazy, run

# As in docs/guide/pgo-go-rust.md.
FLAGS = ["-Csymbol-mangling-version=v0", "-Zdebug-info-for-profiling"]
CRATES = "/usr/share/cargo/registry"
DEBIAN_CRATES = f"""
[source.crates-io]
replace-with = "debian"
[source.debian]
directory = "{CRATES}"
"""


def documents_of(*crates: str) -> list[str]:
    return sorted(str(page) for crate in crates for page in Path(CRATES).glob(f"{crate}-[0-9]*/**/*.md"))


WORKLOADS = {
    "markdown": Workload(
        documents_of("rayon", "rand", "syn"), documents_of("serde_json", "bumpalo", "hashbrown", "log"), 1500
    ),
    "json": Workload(["/usr/share/iso-codes/json/iso_3166-2.json"], ["/usr/share/iso-codes/json/iso_639-3.json"], 150),
}


def compile_with(program: str, name: str, settings: Settings, *flags: str) -> Build:
    aligning = ["-Cllvm-args=-x86-branches-within-32B-boundaries"] if settings.aligns_jumps else []
    environment = os.environ | {"RUSTC_BOOTSTRAP": "1", "RUSTFLAGS": " ".join([*flags, *aligning])}
    cargo = ["cargo", "rustc", "--quiet", "--offline", "--release", f"--target-dir={Path.cwd()}/{name}", "-p", program]
    said = run(*cargo, "--", "-Csave-temps", "--print=link-args", folder="source", env=environment)
    (command,) = (line for line in said.splitlines() if '"cc" ' in line)

    @functools.cache
    def link(layout: int) -> str:
        options = f"-fuse-ld=lld '-Wl,--shuffle-sections=.text*={layout + 1}'"
        run("sh", "-c", f"{command} {options} -o {name}/{layout}")
        return f"{name}/{layout}"

    return link


def build(program: str, settings: Settings) -> Builds:
    shutil.copytree(PROGRAMS / "rust", "source")
    Path("source/.cargo").mkdir()
    Path("source/.cargo/config.toml").write_text(DEBIAN_CRATES)
    workload = WORKLOADS[program]
    versions = run("rustc", "--version", "--verbose")
    (minor,), (llvm,) = (re.findall(pattern, versions) for pattern in (r"release: 1\.(\d+)", r"LLVM version: (\d+)"))
    use = "-Cprofile-sample-use" if int(minor) >= 100 else "-Zprofile-sample-use"

    def rebuild(name: str, sampled: Build) -> Build:
        profile = workload.profile(sampled(0), "llvm", settings)
        return compile_with(program, name, settings, *FLAGS, f"{use}={profile}")

    counting = compile_with(program, "counting", settings, f"-Cprofile-generate={Path.cwd()}/counts")
    shutil.rmtree("counts", ignore_errors=True)  # those of the crates' build scripts
    workload.train(counting(0))
    run(f"llvm-profdata-{llvm}", "merge", "counts", "-o", "counts.profdata")
    plain = compile_with(program, "plain", settings, *FLAGS)
    first = rebuild("first", plain)
    optimised = {
        INSTRUMENTED: compile_with(program, "instrumented", settings, f"-Cprofile-use={Path.cwd()}/counts.profdata"),
        OURS: first,
        SECOND: lazy(lambda: rebuild("second", first)),
    }
    return Builds(workload, plain, optimised, {})


TRIALS = [Trial("rust", program, functools.partial(build, program)) for program in WORKLOADS]
