"""What the tests of the explorer and of its server share."""

import random
import re
from itertools import islice
from pathlib import Path

from support.perf_data import Event, Recording
from support.programs import TIMEOUT_SECONDS, ProgramTest, product
from support.walk_recording import BASE, DEPTH, PID, taken_branches

STACKS = 1000


class ServeTest(ProgramTest):
    def walk_through(self, program: Path) -> None:
        """Imports a short random walk through all its functions."""
        profile = self.json("estimate", program)
        branches, event = taken_branches(profile["functions"], random.Random(1)), Event()
        records = [event.exec(1, PID, "walk"), event.map(2, PID, BASE, program.stat().st_size, str(program))]
        for time in range(3, 3 + STACKS):
            stack = list(islice(branches, DEPTH))[::-1]
            records.append(event.sample(time, PID, stack[0][1], stack))
        recording = Recording([event], {str(program): profile["binary"]["build_id"]})
        (self.folder / "walk.data").write_bytes(recording.as_file(records))
        self.cfgprof("import", "walk.data")

    def serve(self, listen: str = "127.0.0.1:0", *options: str) -> int:
        """Returns the port. The test fails unless SIGTERM then ends the server cleanly."""
        log = self.folder / "serve.log"
        with log.open("w") as messages:
            self.server = server = self.start(
                product("cfgprof"), "serve", "--listen", listen, *options, stderr=messages
            )
        self.addCleanup(lambda: self.assertEqual(server.wait(TIMEOUT_SECONDS), 0, log.read_text()))
        self.addCleanup(server.terminate)
        self.wait_until("the server speaks", lambda: "\n" in log.read_text())
        ports = re.findall(r"at http://127\.0\.0\.1:(\d+)/", log.read_text())
        self.assertTrue(ports, log.read_text())
        return int(ports[0])
