"""`go build -pgo`, beside the profile of Go's own sampler. The profiled build is stripped."""

import functools
import os
from pathlib import Path

from gains.trial import OURS, PROGRAMS, Build, Builds, Settings, Trial, Workload, fetch_compiler, run

OWN = "Go's own profile"
BY_TIME = "cfgprof, by time (pprof)"


def workload_of(program: str, go: Path) -> Workload:
    if program == "json":
        for packages in ("std", "cmd"):
            Path(f"{packages}.json").write_text(run(go, "list", "-json", packages))
        return Workload(["std.json"], ["cmd.json"], 20)
    library = Path(run(go, "env", "GOROOT").strip(), "src")
    training = [f"{library}/net/http/server.go", f"{library}/go/types/expr.go"]
    return Workload(training, [f"{library}/runtime/proc.go"], 55)


def build(program: str, settings: Settings) -> Builds:
    go = fetch_compiler("go") / "bin/go"
    # The timed runs have one core, so the collector of garbage should have no more in training.
    os.environ.update(GOMAXPROCS="1", GOTOOLCHAIN="local")
    workload = workload_of(program, go)

    def compile_with(name: str, profile: str) -> Build:
        @functools.cache
        def link(layout: int) -> str:
            options = ["-buildvcs=false", f"-pgo={profile}", f"-ldflags=-s -w -randlayout={layout + 1}"]
            run(go, "build", *options, "-o", Path.cwd() / name / str(layout), f"./{program}", folder=PROGRAMS / "go")
            return f"{name}/{layout}"

        return link

    plain = compile_with("plain", "off")
    own, times = f"{Path.cwd()}/own.pprof", f"{Path.cwd()}/times.pprof"
    workload.train(plain(0), settings.seconds, under=["env", f"CPU_PROFILE={own}"])
    counts = workload.profile(plain(0), "go", settings)
    run(settings.cfgprof, "export", "--db", f"{plain(0)}.db", "--binary", plain(0), "--format", "pprof", "-o", times)
    optimised = {
        OWN: compile_with("own", own),
        OURS: compile_with("counts", counts),
        BY_TIME: compile_with("times", times),
    }
    return Builds(workload, plain, optimised, {OURS: 1.0})


TRIALS = [Trial("go", program, functools.partial(build, program)) for program in ("json", "regexp", "gofmt")]
