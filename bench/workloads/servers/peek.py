"""Reads small pieces of each file at scattered offsets, and does more work on some than on others."""

import os
import sys

for name in sys.argv[1:]:
    file = os.open(name, os.O_RDONLY)
    size = os.fstat(file).st_size
    words = {}
    for step in range(5000):
        piece = os.pread(file, 48, step * 7919 % size)
        if b"#" in piece:
            for word in piece.split():
                words[word] = words.get(word, 0) + 1
        elif step % 16 == 0:
            os.fstat(file)
    os.close(file)
    print(len(words))
