"""GCC's -fauto-profile, beside -fprofile-generate."""

from gains.c_programs import INSTRUMENTED, Program, trials_of
from gains.trial import OURS, SECOND, Build, Builds, Settings


def build(program: Program, settings: Settings) -> Builds:
    def compile_with(name: str, *flags: str) -> Build:
        aligning = ["-Wa,-mbranches-within-32B-boundaries"] if settings.aligns_jumps else []
        return program.compile(name, "gcc", *aligning, *flags)

    def rebuild(name: str, sampled: Build) -> Build:
        return compile_with(name, "-g", f"-fauto-profile={program.workload.profile(sampled(0), 'gcov', settings)}")

    # GCC keeps its counts beside the objects.
    program.workload.train(compile_with("instrumented", "-fprofile-generate")(0))
    instrumented = compile_with("instrumented", "-fprofile-use", "-Werror=missing-profile")
    plain = compile_with("plain", "-g")
    first = rebuild("first", plain)
    optimised = {INSTRUMENTED: instrumented, OURS: first, SECOND: rebuild("second", first)}
    return Builds(program.workload, plain, optimised, {})


TRIALS = trials_of("gcc", build)
