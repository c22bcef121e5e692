"""Clang's sample profiles, by probes and by lines, beside -fprofile-generate."""

from pathlib import Path

from gains.c_programs import INSTRUMENTED, LLVM, Program, clang_command, trials_of
from gains.trial import OURS, SECOND, Build, Builds, Settings, lazy, run

BY_LINES = "cfgprof, by lines"
IN_CONTEXT = "instrumented, in context"
# As in docs/reference/formats/exports.md.
PROBES = ["-g", "-fpseudo-probe-for-profiling"]
LINES = ["-g", "-fdebug-info-for-profiling", "-funique-internal-linkage-names"]
KEEP_JUMPS = ["-mllvm", "-phi-node-folding-threshold=0", "-mllvm", "-two-entry-phi-node-folding-threshold=0"]
INLINER = ["-mllvm", "-inline-enable-cost-benefit-analysis"]
LAYOUT = ["-mllvm", "-enable-ext-tsp-block-placement"]


def build(program: Program, settings: Settings) -> Builds:
    def compile_with(name: str, *flags: str) -> Build:
        return lazy(lambda: program.compile(name, *clang_command(settings), *flags))

    def rebuild(name: str, sampled: Build, flags: list[str]) -> Build:
        def make() -> Build:
            profile = program.workload.profile(sampled(0), "llvm", settings)
            return compile_with(name, *flags, *INLINER, f"-fprofile-sample-use={profile}")

        return lazy(make)

    def count(name: str, *flags: str) -> str:
        """Adds a run's counts to those so far, and gives the flag that uses them all."""
        program.workload.train(compile_with(f"counting-{name}", *flags)(0))
        run(f"{LLVM}/llvm-profdata", "merge", "counts", "-o", f"{name}.profdata")
        return f"-fprofile-use={Path.cwd()}/{name}.profdata"

    use_counts = count("flat", "-fprofile-generate=counts")
    recorded = compile_with("probed", *PROBES, *KEEP_JUMPS)
    first = rebuild("first", recorded, PROBES)
    optimised = {
        INSTRUMENTED: compile_with("instrumented", use_counts),
        # Counting again after inlining tells each call's branches apart, which is what calling contexts would add.
        IN_CONTEXT: lazy(
            lambda: compile_with("in-context", count("contexts", use_counts, "-fcs-profile-generate=counts"))
        ),
        OURS: first,
        BY_LINES: rebuild("by-lines", compile_with("lined", *LINES, *KEEP_JUMPS), LINES + LAYOUT),
        "cfgprof, jumps not kept": rebuild("of-folded", compile_with("folded", *PROBES), PROBES),
        "the recorded build": recorded,
        SECOND: rebuild("second", first, PROBES),
    }
    targets = {OURS: 0.9, BY_LINES: 0.75, SECOND: 0.85}
    return Builds(program.workload, compile_with("plain"), optimised, targets)


TRIALS = trials_of("clang", build)
