"""A workload's traces beside its exact counts, arranged so that weighing them again takes a millisecond."""

import ctypes
import functools
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import numpy.typing
import scipy.sparse  # type: ignore[import]
from shared.exact_counts import ExactCounts
from shared.timing import ROOT
from shared.workloads import Workload

Numbers = numpy.typing.NDArray[np.float64]

OVERHEAD_PERCENT = "8"  # gives in seconds as many traces as the default does in a minute


def current_model() -> dict[str, float]:
    """The fields of `WeightModel`, in their order."""
    header = (ROOT / "lib/collect/lookahead/weights/weight_model.h").read_text()
    fields = header.partition("struct WeightModel {")[2].partition("};")[0]
    return {name: float(value) for name, value in re.findall(r"double (\w+) = ([^;]+);", fields)}


def record(workload: Workload, seconds: float, folder: Path) -> Path:
    """The file's suffix is the number of repeats."""
    repeats = workload.repeats_for(seconds)
    partial = folder / "partial"
    dump = [str(ROOT / "build/bench/trace_dump"), str(partial), os.path.realpath(workload.binary), OVERHEAD_PERCENT]
    workload.run(repeats, dump)
    return partial.rename(folder / f"{workload.name}.{repeats}")


def code_shift(binary: str) -> int:
    """The ELF address of the binary's code, less its offset in the file."""
    headers = subprocess.run(["readelf", "-lW", binary], capture_output=True, text=True, check=True).stdout
    offset, address = re.findall(r"LOAD +(0x\w+) (0x\w+) .* R E ", headers)[0]
    return int(address, 16) - int(offset, 16)


@functools.cache
def weigher() -> ctypes.CDLL:
    return ctypes.CDLL(str(ROOT / "build/bench/libweigh_traces.so"))


class Recording:
    def __init__(self, workload: Workload, path: Path, exact: ExactCounts) -> None:
        self.name = workload.name
        addresses = np.array(sorted(address for address, count in exact.executed.items() if count > 0))
        counts = np.array([exact.executed[address] for address in addresses])
        self.true_total = counts.sum()
        self.true_shares: Numbers = counts / self.true_total

        with path.open() as lines:
            traces = [(facts, np.reshape(runs, (-1, 3))) for facts, runs in map(json.loads, lines)]
        self.facts = np.array([facts for facts, _ in traces], dtype=np.float64)
        firsts, lasts, places = np.concatenate([runs for _, runs in traces]).T
        trace = np.repeat(np.arange(len(traces)), [len(runs) for _, runs in traces])

        # From the traces' two weights to the change in the count from each instruction to the next.
        shift = code_shift(workload.binary)
        starts = np.searchsorted(addresses, firsts + shift, "left")
        ends = np.searchsorted(addresses, lasts + shift, "right")
        self.changes = scipy.sparse.csr_matrix(
            (
                np.concatenate([1 - places, places, places - 1, -places]),
                (np.concatenate([starts, starts, ends, ends]), np.concatenate([2 * trace, 2 * trace + 1] * 2)),
            ),
            shape=(len(addresses) + 1, 2 * len(traces)),
        )

    def shares_and_scale(self, model: Numbers) -> tuple[Numbers, float]:
        """Of the instructions' counts as the traces give them, before any flow is fitted."""
        weights = np.zeros(2 * len(self.facts))
        weigher().weigh_traces(model.ctypes, self.facts.ctypes, ctypes.c_size_t(len(self.facts)), weights.ctypes)
        counts = np.cumsum(self.changes @ weights)[:-1]
        counts[counts < 1e-3] = 0  # what rounding left of a difference
        return counts / counts.sum(), float(counts.sum() / self.true_total)

    def overlap_and_scale(self, model: Numbers) -> tuple[float, float]:
        shares, scale = self.shares_and_scale(model)
        return float(np.minimum(shares, self.true_shares).sum()), scale
