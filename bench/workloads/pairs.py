"""Counts pairs of neighbouring words in each file named."""

import sys


def count_pairs(path: str) -> int:
    pairs: dict[tuple[bytes, bytes], int] = {}
    with open(path, "rb") as file:
        for line in file:
            words = line.lower().split()
            for pair in zip(words, words[1:]):
                pairs[pair] = pairs.get(pair, 0) + 1
    return max(pairs.values())


for name in sys.argv[1:]:
    print(count_pairs(name))
