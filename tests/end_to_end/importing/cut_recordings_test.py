"""A recording counts once, wherever its copies were cut off, and however they reach a database."""

import contextlib
import itertools
import random
import sqlite3

from importing.import_test import WrittenTest, jump, jumps, mapped
from support.perf_data import Recording, compressed


def records(samples: int, first_time: int = 2) -> list[bytes]:
    return [mapped(1, "/a"), *(jump(first_time + step) for step in range(samples))]


class CutRecordings(WrittenTest):
    def check_holds(self, samples: int, *options: str) -> None:
        self.assertEqual(self.edges(*options), jumps(a=samples))
        self.assertEqual([each["samples"] for each in self.json("list", "builds", *options)], [samples])

    def test_the_longest_copy_counts_in_any_order(self) -> None:
        pieces = compressed(records(50), 64, False) + compressed(records(50, 100)[1:], 64, False)
        for whole in (
            Recording().as_file(records(100)),
            Recording().as_pipe(records(100)),
            Recording().as_pipe(pieces),
        ):
            for order in ((0.7, 0.9, 1), (1, 0.7), (0.9, 0.7, 1, 0.9)):
                with self.subTest(size=len(whole), order=order):
                    self.forget_database()
                    longest, held = 0.0, 0
                    for share in order:
                        samples = self.import_piped(whole[: int(share * len(whole))])
                        self.assertEqual("none added" in self.messages, share <= longest)
                        self.assertEqual(f"replaces the {held} samples" in self.messages, 0 < longest < share)
                        longest, held = max(longest, share), max(held, samples)
                    self.check_holds(100)

    def test_a_copy_taken_while_perf_ran_gives_way(self) -> None:
        self.import_file(self.write(Recording().before(0) + b"".join(records(30))))
        self.import_records(records(100), Recording(build_ids={"/a": "aa" * 20}))
        self.check_holds(100)

    def test_merges_keep_the_longest_copy(self) -> None:
        whole = Recording().as_file(records(100))
        cuts = sorted(random.Random(1).sample(range(500, len(whole) - 100), 2))
        names = ["short.db", "long.db", "whole.db"]
        for name, size in zip(names, [*cuts, len(whole)]):
            self.import_file("--db", name, self.write(whole[:size]))
        for order in itertools.permutations(names):
            with self.subTest(order):
                self.forget_database()
                self.cfgprof("merge", *order)
                self.check_holds(100)
        self.assertIn("added 0 batches", self.cfgprof("merge", "short.db").stderr)
        self.import_piped(whole[: cuts[1]])
        self.check_holds(100)

    def test_recordings_that_only_begin_alike_both_count(self) -> None:
        self.import_piped(Recording().as_pipe(records(80) + records(20, 500)[1:]))
        self.import_piped(Recording().as_pipe(records(200)))
        self.assertEqual(self.edges(), jumps(a=300))

    def test_copies_that_version_2_counted_twice_are_mended_by_importing_them_again(self) -> None:
        copies = [Recording().as_pipe(records(samples)) for samples in (30, 100)]
        for content in copies:
            self.import_piped(content)
            with contextlib.closing(sqlite3.connect(self.database)) as database, database:
                database.execute("DELETE FROM recordings")
        self.assertEqual(self.edges(), jumps(a=130))
        for content in copies:
            self.import_piped(content)
        self.check_holds(100)
