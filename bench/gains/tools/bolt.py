"""BOLT, beside its own instrumentation."""

import functools
from pathlib import Path

from gains.c_programs import INSTRUMENTED, LLVM, Program, clang_command, trials_of
from gains.trial import OURS, Build, Builds, Settings, run

BOLT = f"{LLVM}/llvm-bolt"
# As in docs/reference/formats/exports.md.
OPTIONS = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions", "-split-all-cold"]


def build(program: Program, settings: Settings) -> Builds:
    plain = program.compile("plain", *clang_command(settings))

    def rewrite(profile: str, layout: int) -> str:
        # BOLT orders the functions itself, so only their padding can vary.
        padding = ["-align-functions=16", f"-pad-funcs=.*:{16 * (layout % 16)}"]
        aligning = ["-x86-branches-within-32B-boundaries"] if settings.aligns_jumps else []
        run(BOLT, plain(0), "-o", "rewritten", f"-data={profile}", *OPTIONS, *padding, *aligning)
        return "./rewritten"

    run(BOLT, plain(0), "-o", "counting", "-instrument", f"-instrumentation-file={Path.cwd()}/counts")
    program.workload.train("./counting")
    profiles = {INSTRUMENTED: "counts", OURS: program.workload.profile(plain(0), "bolt", settings)}
    optimised: dict[str, Build] = {name: functools.partial(rewrite, profile) for name, profile in profiles.items()}
    return Builds(program.workload, plain, optimised, {OURS: 0.85})


TRIALS = trials_of("bolt", build)
