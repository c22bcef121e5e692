"""The C programs, and how to build them."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path

from gains.debian_source import fetch_source
from gains.trial import PROGRAMS, Build, Builds, Settings, Trial, Workload, run

FONTS = "/usr/share/fonts/truetype/dejavu"
LLVM = "/usr/lib/llvm-19/bin"
INSTRUMENTED = "instrumented"


@dataclasses.dataclass(frozen=True)
class Program:
    sources: list[str]
    workload: Workload

    def compile(self, name: str, *compiler: str) -> Build:
        Path(name).mkdir(exist_ok=True)
        run(*compiler, "-O2", "-ffunction-sections", "-c", *self.sources, folder=name)

        @functools.cache
        def link(layout: int) -> str:
            options = f"-Wl,--emit-relocs,-z,keep-text-section-prefix,--shuffle-sections=.text*={layout + 1}"
            run(*compiler, "-fuse-ld=lld", options, *sorted(Path(name).glob("*.o")), "-lm", "-o", f"{name}/{layout}")
            return f"{name}/{layout}"

        return link


def clang_command(settings: Settings) -> list[str]:
    return [f"{LLVM}/clang", *(["-mbranches-within-32B-boundaries"] if settings.aligns_jumps else [])]


def duktape() -> Program:
    sources = ["-I/usr/share/duktape", "/usr/share/duktape/duktape.c", f"{PROGRAMS}/run_script.c"]
    return Program(sources, Workload([f"{PROGRAMS}/shop.js"], [f"{PROGRAMS}/calculator.js"], 70))


def stb() -> Program:
    run("gcc", "-O1", PROGRAMS / "paint.c", "-lm", "-o", "paint")
    for seed, name in enumerate(("training", "timed"), 1):
        run("./paint", name, str(seed))
    training = ["training.png", "training.jpg", f"{FONTS}/DejaVuSerif.ttf"]
    timed = ["timed.png", "timed.jpg", f"{FONTS}/DejaVuSans.ttf"]
    return Program([f"{PROGRAMS}/decode.c"], Workload(training, timed, 80))


def lua() -> Program:
    source = fetch_source("lua5.4") / "src"
    library = [str(each) for each in sorted(source.glob("*.c")) if each.stem not in ("lua", "luac")]
    sources = [f"-I{source}", "-DLUA_USE_POSIX", *library, f"{PROGRAMS}/run_lua.c"]
    return Program(sources, Workload([f"{PROGRAMS}/orders.lua"], [f"{PROGRAMS}/words.lua"], 150))


def trials_of(tool: str, build: Callable[[Program, Settings], Builds]) -> list[Trial]:
    """One trial for each program."""

    def trial(program: Callable[[], Program]) -> Trial:
        return Trial(tool, program.__name__, lambda settings: build(program(), settings))

    return [trial(each) for each in (duktape, lua, stb)]
