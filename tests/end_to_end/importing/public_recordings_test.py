"""Recordings that others made on real hardware, against the reference answers that lie beside them."""

import json
import re
import struct
from collections import Counter
from collections.abc import Iterator
from typing import Any

from support.imports import Edges, ImportTest, parse_edges
from support.programs import HERE, Lack

RECORDINGS = HERE.parents[2] / "shared/recordings"
# Where the binary is public the reference has its addresses. They exceed file offsets by this much.
ADDRESS_LESS_OFFSET = {
    "test.binary": 0x400000,
    "elf": 0x400000,
    "propeller_sample_1.bin.gen": 0x1000,
    "lbr_test_loop": 0x1000,
}
# The reasons for which an entry with both ends in one user-space module may be dropped.
BOGUS = ("doubled-newest", "wrong-path", "aborted-transaction")


def user_space_reference(entry: Any) -> Edges:
    edges = Edges()
    if not entry["edges"]:
        return edges
    for (module, source, target), count in parse_edges((RECORDINGS / entry["edges"]).read_text()).items():
        if module.startswith("[kernel") or module.endswith(".ko"):
            continue
        is_known = entry["elf"] and module == entry["elf"]["module"]
        shift = ADDRESS_LESS_OFFSET[module.rsplit("/", 1)[1]] if is_known else 0
        edges[module, source - shift, target - shift] = count
    return edges


class PublicRecordings(ImportTest):
    def setUp(self) -> None:
        super().setUp()
        self.skip_unless(RECORDINGS.is_dir(), Lack.SHARED_FILES, f"there is no folder {RECORDINGS}")

    def manifest(self) -> Iterator[Any]:
        entries = json.loads((RECORDINGS / "manifest.json").read_text())
        self.assertGreaterEqual(len(entries), 25)
        for entry in entries:
            self.forget_database()
            yield entry

    def test_samples_and_branches_are_those_of_the_reference(self) -> None:
        for entry in self.manifest():
            with self.subTest(entry["path"]):
                self.assertEqual(self.import_file(RECORDINGS / entry["path"]), entry["samples"])
                self.assertNotRegex(self.messages, "truncated|never finished")
                (kept,) = re.findall(r"samples: kept (\d+)", self.messages)
                self.assertEqual(int(kept) + self.dropped_samples().total(), entry["samples"])
                self.assertEqual(self.dropped_samples()["unknown-event"], 0)

                ours, reference = self.edges(), user_space_reference(entry)
                self.assertEqual(ours - reference, Edges())
                self.assertEqual((reference - ours).total(), sum(self.dropped_parts()[reason] for reason in BOGUS))

    def test_only_skylake_loses_repeats_of_the_newest_entry(self) -> None:
        doubled = Counter[str]()
        for name in ("autofdo/test.lbr", "autofdo/propeller_sample_1.perfdata1"):
            self.import_file(RECORDINGS / name)
            doubled[name] = self.dropped_parts()["doubled-newest"]
        self.assertEqual(list(doubled.values()), [0, 966])

    def test_a_pipe_gives_the_same_recording_as_its_file(self) -> None:
        for entry in self.manifest():
            with self.subTest(entry["path"]):
                self.assertEqual(self.import_piped((RECORDINGS / entry["path"]).read_bytes()), entry["samples"])
                before = self.edges()
                self.import_file(RECORDINGS / entry["path"])
                self.assertIn("none added", self.messages)
                self.assertEqual(self.edges(), before)

    def test_half_a_recording_gives_a_part_of_its_branches(self) -> None:
        whole = (RECORDINGS / "autofdo/test.lbr").read_bytes()
        (start,) = struct.unpack_from("<Q", whole, 40)
        end = len(whole) // 2
        samples = 0
        while True:
            kind, _, size = struct.unpack_from("<IHH", whole, start)
            start += size
            if start > end:
                break
            samples += kind == 9
        self.assertEqual(self.import_piped(whole[:end]), samples)
        self.assertIn(f"is truncated at offset {end}", self.messages)
        part = self.edges()
        self.forget_database()
        self.import_piped(whole)
        self.assertLess(part, self.edges())
        self.assertGreater(part.total(), 15 * samples)
