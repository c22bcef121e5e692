"""Reads a database's stacks back, as `export --format folded` gives them."""

import re

from support.programs import ProgramTest, Word


class Stacks:
    def __init__(self, test: ProgramTest, *options: Word) -> None:
        self.text = test.cfgprof("export", "--format", "folded", *options).stdout
        self.times = {stack: int(time) for stack, time in (line.rsplit(" ", 1) for line in self.text.splitlines())}

    def time(self, pattern: str) -> int:
        return sum(time for stack, time in self.times.items() if re.search(pattern, stack))

    def share(self, pattern: str, among: str = "") -> float:
        """Of the time in the stacks that match `among`, of which there must be some."""
        return self.time(f"(?=.*{among})(?=.*{pattern})") / self.time(among)
