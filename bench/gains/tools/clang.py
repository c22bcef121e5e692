"""Clang's sample profiles, by probes and by lines, beside -fprofile-generate."""

from pathlib import Path

from gains.c_programs import INSTRUMENTED, LLVM, Program, clang_command, trials_of
from gains.trial import OURS, SECOND, Build, Builds, Settings, run

BY_LINES = "cfgprof, by lines"
# As in docs/reference/formats/exports.md.
PROBES = ["-g", "-fpseudo-probe-for-profiling"]
LINES = ["-g", "-fdebug-info-for-profiling", "-funique-internal-linkage-names"]
INLINER = ["-mllvm", "-inline-enable-cost-benefit-analysis"]


def build(program: Program, settings: Settings) -> Builds:
    def compile_with(name: str, *flags: str) -> Build:
        return program.compile(name, *clang_command(settings), *flags)

    def rebuild(name: str, sampled: Build, flags: list[str]) -> Build:
        profile = program.workload.profile(sampled(0), "llvm", settings)
        return compile_with(name, *flags, *INLINER, f"-fprofile-sample-use={profile}")

    program.workload.train(compile_with("counting", "-fprofile-generate=counts")(0))
    run(f"{LLVM}/llvm-profdata", "merge", "counts", "-o", "counts.profdata")
    first = rebuild("first", compile_with("probed", *PROBES), PROBES)
    optimised = {
        INSTRUMENTED: compile_with("instrumented", f"-fprofile-use={Path.cwd()}/counts.profdata"),
        OURS: first,
        BY_LINES: rebuild("by-lines", compile_with("lined", *LINES), LINES),
    }
    targets = {OURS: 0.9, BY_LINES: 0.75}
    if settings.has_second_generation:
        optimised[SECOND], targets[SECOND] = rebuild("second", first, PROBES), 0.85
    return Builds(program.workload, compile_with("plain"), optimised, targets)


TRIALS = trials_of("clang", build)
