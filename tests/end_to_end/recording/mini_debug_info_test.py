"""The confined analyser reads `.gnu_debugdata`, although xz's usual dictionary is larger than its whole heap."""

import contextlib
import lzma
import sqlite3

from support.programs import SamplingTest

SOURCE = """
#include <time.h>
static volatile unsigned sink;
__attribute__((noinline)) static void hidden(void) { for (int i = 0; i < 1000000; ++i) sink += i; }
int main(void) { while (clock() < CLOCKS_PER_SEC) hidden(); }
"""


class MiniDebugInfo(SamplingTest):
    def test_the_analyser_knows_the_function(self) -> None:
        self.execute("gcc", "-O1", "-xc", "-", "-o", "program", input=SOURCE)
        self.execute("objcopy", "--only-keep-debug", "program", "mini")
        (self.folder / "mini.xz").write_bytes(lzma.compress((self.folder / "mini").read_bytes()))
        self.execute("objcopy", "--strip-all", "--add-section=.gnu_debugdata=mini.xz", "program")
        self.record("./program")
        with contextlib.closing(sqlite3.connect(self.database)) as database:
            analyses = [address for (address,) in database.execute("SELECT address FROM analyses")]
        (hottest,) = self.json("report")["functions"]
        self.assertEqual(hottest["name"], "hidden")
        self.assertIn(int(hottest["address"], 16), analyses)
