"""Times builds beside their plain twins, and compares the gains."""

import os
import statistics
import subprocess
import sys

from gains.trial import Builds, Workload

# The layout of the code varies a run more than its length does, so many short runs tell the most.
SECONDS_OF_RUN = 0.3


def speed_up(workload: Workload, plain: str, build: str) -> float:
    core = str(max(os.sched_getaffinity(0)))
    arguments = [*workload.timed, str(round(SECONDS_OF_RUN * workload.rounds_a_second))]
    runs = [
        subprocess.Popen(["taskset", "-c", core, binary, *arguments], stdout=subprocess.PIPE)
        for binary in (plain, build)
    ]
    ends = [os.wait4(each.pid, 0) for each in runs]
    results = {each.communicate()[0] for each in runs}
    if any(status for _, status, _ in ends) or len(results) != 1:
        sys.exit(f"{build} fails, or differs from {plain} in its result")
    before, after = (float(usage.ru_utime + usage.ru_stime) for _, _, usage in ends)
    return before / after - 1


def shares_of_gain(builds: Builds, pairs: int) -> dict[str, float]:
    """The builds take turns, so that a change of load hits them alike."""
    gains: dict[str, list[float]] = {name: [] for name in builds.optimised}
    for layout in range(pairs):
        for name, build in builds.optimised.items():
            gains[name].append(speed_up(builds.workload, builds.plain(layout), build(layout)))
    reference = next(iter(gains))
    best = statistics.mean(gains[reference])
    if best <= 0:
        print(*(f"  {name:<28}{statistics.mean(own):>+7.1%}" for name, own in gains.items()), sep="\n")
        print(f"  {reference} gains nothing, so no build has a share of its gain", flush=True)
        return dict.fromkeys(gains, 0.0)
    shares = {}
    for name, own in gains.items():
        low, _, high = statistics.quantiles(own, method="inclusive")
        shares[name] = statistics.mean(own) / best
        error = statistics.stdev(a - shares[name] * b for a, b in zip(own, gains[reference])) / pairs**0.5 / best
        print(
            f"  {name:<28}{statistics.mean(own):>+7.1%}   quartiles {low:+.1%} to {high:+.1%}   "
            f"{shares[name]:.0%} of {reference}, standard error {abs(error):.0%}",
            flush=True,
        )
    return shares
