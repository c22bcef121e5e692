"""A program that runs, but whose file is damaged or absurd, costs the daemon nothing but that program's code."""

import os
import random
import re
import shlex
import struct
from pathlib import Path
from unittest import mock

from daemon.service_test import ServiceTest
from support.programs import TIMEOUT_SECONDS, compiled

PT_LOAD, PT_GNU_EH_FRAME = 1, 0x6474E550
PROGRAM_HEADER = struct.Struct("<IIQQQQQQ")


def program_headers(image: bytearray) -> dict[int, int]:
    """Where the last one of each type stands."""
    (start,), (count,) = struct.unpack_from("<Q", image, 32), struct.unpack_from("<H", image, 56)
    places = range(start, start + count * PROGRAM_HEADER.size, PROGRAM_HEADER.size)
    return {PROGRAM_HEADER.unpack_from(image, place)[0]: place for place in places}


class MalformedBinaryTest(ServiceTest):
    def save(self, name: str, image: bytearray) -> Path:
        (self.folder / name).write_bytes(image)
        (self.folder / name).chmod(0o755)
        return self.folder / name

    def scrambled(self, seed: int) -> Path:
        """In the parts that the loader does not need: sections, symbols and unwind tables."""
        image, chance = bytearray(compiled("ratios.c").read_bytes()), random.Random(seed)
        headers = program_headers(image)
        _, _, data, _, _, data_size, _, _ = PROGRAM_HEADER.unpack_from(image, headers[PT_LOAD])
        unwind = PROGRAM_HEADER.unpack_from(image, headers[PT_GNU_EH_FRAME])[2]
        for place in [
            *range(40, 48),
            *range(58, 64),
            *range(unwind, unwind + 256),
            *range(data + data_size, len(image)),
        ]:
            if chance.random() < 0.1:
                image[place] = chance.randrange(256)
        return self.save(f"scrambled{seed}", image)

    def endless(self, number: int) -> Path:
        """With 64 GiB of code, in a sparse file: too slow to read within any limit, yet TSan can map it."""
        image, start, size = bytearray(compiled("ratios.c").read_bytes()), 1 << 30, 1 << 36
        place = program_headers(image)[PT_GNU_EH_FRAME]
        PROGRAM_HEADER.pack_into(image, place, PT_LOAD, 5, start, start, start, size, size, 4096)
        path = self.save(f"endless{number}", image)
        os.truncate(path, start + size)
        return path

    def test_the_daemon_goes_on_and_does_not_keep_waiting_for_slow_files(self) -> None:
        good = compiled("ratios.c")
        last = self.save("last", bytearray(compiled("ratios.c", "gcc", "-O1").read_bytes()))
        programs = [*map(self.scrambled, range(6)), good, *map(self.endless, range(6)), last]
        script = " && ".join(f"{shlex.quote(str(program))} 0.1" for program in programs)
        target = self.start("sh", "-c", f"until [ -e go ]; do sleep 0.1; done; {script}")
        with mock.patch.dict(os.environ, CFGPROF_LOG="debug"):
            daemon = self.start_service(*self.collect_options, "--pid", str(target.pid))
        self.assertIn("READY=1", self.next_state())
        (self.folder / "go").touch()
        self.assertEqual(target.wait(), 0)
        self.assertEqual(daemon.wait(TIMEOUT_SECONDS), 0, self.daemon_messages())

        self.assertNotIn("store-", self.daemon_messages())
        slow = re.findall(r"/(endless\d) .* took too long", self.daemon_messages())
        self.assertEqual(set(slow), {f"endless{number}" for number in range(6)})
        self.assertLessEqual(len(slow), 7)  # the first may have its second try before another is seen
        stored = {Path(build["path"]).name: build["code_stored"] for build in self.json("list", "builds")}
        self.assertIn("last", stored)
        self.assertFalse(stored["endless0"])
        self.assertTrue(any(stored[name] for name in stored if name == "ratios" or name.startswith("scrambled")))
