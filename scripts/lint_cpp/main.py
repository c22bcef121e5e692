#!/usr/bin/python3 -B
"""Checks C and C++ files for scripts/lint, in parallel, and skips those that passed before."""

import argparse
import itertools
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import alone
import tidy
from units import files_read, nearest_user, read_units, real_path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder with compile_commands.json")
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)

    units = read_units(options.build.resolve())
    files = [path.resolve() for path in options.files]
    chosen = [units[path] for path in files if path in units]
    unused = [path for path in files if path.suffix != ".h" and path not in units]
    with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))) as pool:
        covered = set().union(*pool.map(files_read, chosen))
        for header in (path for path in files if path.suffix == ".h" and path not in covered):
            if user := nearest_user(header, list(units.values())):
                chosen.append(user)
                covered.update(files_read(user))
            else:
                unused.append(header)
        for path in unused:
            print(f"{path}: error: the build does not use this file", flush=True)
        clean = not unused
        for text in itertools.chain(alone.check(chosen, options.cache, pool), tidy.check(chosen, options.cache, pool)):
            # Headers are found through the links that keep layers apart.
            print(re.sub(r"\S+/layers/[^\s:]+", lambda path: str(real_path(path[0])), text), end="", flush=True)
            clean = clean and not text
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
