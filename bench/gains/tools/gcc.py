"""GCC's -fauto-profile, beside -fprofile-generate."""

import functools

from gains.c_programs import INSTRUMENTED, Program, trials_of
from gains.trial import OURS, SECOND, Build, Builds, Settings, fetch_compiler, lazy

DEBIANS, NEWEST = 12, 16
# As in docs/reference/formats/exports.md.
LOOP_PASSES = ["-fpeel-loops", "-funswitch-loops", "-fsplit-loops", "-fvect-cost-model=dynamic"]


def command_of(version: int) -> list[str]:
    if version == DEBIANS:
        return [f"gcc-{version}"]
    # It has a C library of its own, and would not find stb's headers.
    return [f"{fetch_compiler(f'gcc{version}')}/bin/gcc", "-idirafter", "/usr/include"]


def build(version: int, program: Program, settings: Settings) -> Builds:
    gcc = [*command_of(version), *(["-Wa,-mbranches-within-32B-boundaries"] if settings.aligns_jumps else [])]

    def compile_with(name: str, *flags: str) -> Build:
        return program.compile(name, *gcc, *flags)

    def rebuild(name: str, sampled: Build) -> Build:
        profile = program.workload.profile(sampled(0), "gcov", settings)
        return compile_with(name, "-g", f"-fauto-profile={profile}", *LOOP_PASSES)

    # GCC keeps its counts beside the objects.
    program.workload.train(compile_with("instrumented", "-fprofile-generate")(0))
    instrumented = compile_with("instrumented", "-fprofile-use", "-Werror=missing-profile")
    plain = compile_with("plain", "-g")
    first = rebuild("first", plain)
    optimised = {INSTRUMENTED: instrumented, OURS: first, SECOND: lazy(lambda: rebuild("second", first))}
    return Builds(program.workload, plain, optimised, {OURS: 0.8} if version == NEWEST else {})


TRIALS = [trial for each in (DEBIANS, 15, NEWEST) for trial in trials_of(f"gcc{each}", functools.partial(build, each))]
