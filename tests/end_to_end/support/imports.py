"""What the tests of `cfgprof import` share."""

import hashlib
import os
import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from support.programs import ProgramTest, Word

LARGEST_SEED = 1 << 16

# The count of each module, source and target.
Edges = Counter[tuple[str, int, int]]


def parse_edges(table: str) -> Edges:
    header, *lines = table.splitlines()
    assert header.startswith("#"), header
    edges = Edges()
    for line in lines:
        module, source, target, count = line.split("\t")
        edges[module, int(source, 16), int(target, 16)] += int(count)
    return edges


def keep_as_seed(recording: Path) -> None:
    """tests/fuzz/run starts from the small recordings that the tests make."""
    if "CFGPROF_SEEDS" in os.environ and recording.is_file() and recording.stat().st_size <= LARGEST_SEED:
        content = recording.read_bytes()
        Path(os.environ["CFGPROF_SEEDS"], hashlib.sha1(content).hexdigest()).write_bytes(content)


class ImportTest(ProgramTest):
    def import_file(self, *words: Word, **options: Any) -> int:
        """The number of samples that its last line gives. `messages` has all that it said."""
        keep_as_seed(Path(words[-1]))
        outcome = self.cfgprof("import", *words, **options)
        self.assertEqual(outcome.stdout, "")
        self.messages = outcome.stderr
        count = re.match(r"(\d+) samples", outcome.stderr.splitlines()[-1])
        assert count, outcome.stderr
        return int(count[1])

    def edges(self, *words: Word) -> Edges:
        return parse_edges(self.cfgprof("export", "--format", "evidence", *words).stdout)

    def dropped_parts(self) -> Counter[str]:
        """Of branch stacks, by reason, as the last import told them."""
        return self._counts("dropped from branch stacks: ([^;\n]*)")

    def dropped_samples(self) -> Counter[str]:
        return self._counts("; dropped ([^;\n]*)")

    def _counts(self, pattern: str) -> Counter[str]:
        lists = "".join(re.findall(pattern, self.messages))
        return Counter({reason: int(count) for count, reason in re.findall(r"(\d+) ([a-z-]+)", lists)})

    def forget_database(self) -> None:
        for file in self.folder.glob("cfgprof.db*"):
            file.unlink()

    def import_piped(self, content: bytes, *words: Word) -> int:
        source = self.folder / "piped.data"
        source.write_bytes(content)
        keep_as_seed(source)
        with self.start("cat", source, stdout=subprocess.PIPE) as writer:
            return self.import_file(*words, "-", stdin=writer.stdout)
