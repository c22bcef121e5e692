"""The parts of bench/accuracy, on inputs small enough to work out by hand."""

import unittest
from typing import Any

from shared.client import is_whole
from shared.exact_counts import ExactCounts, extrapolated, parse_callgrind
from shared.scores import Code, Scores, score

CALLGRIND_FILE = """\
ob=/lib/other
0x10 999
ob=/bin/app
fn=first
0x10 8
jcnd=6/8 0x20
0x10
0x12 2
cob=/lib/other
calls=2 0x10
0x12 999
0x20 60
jcnd=54/60 0x20
0x20
fn=first'2
0x10 1
"""

# The jump at 0x11 runs 30 times and is taken 6 times. The one at 0x12 runs 10 times and is never taken.
CODE = Code(instructions=[0x10, 0x11, 0x12, 0x13], conditional_jumps={0x11, 0x12}, jumps={0x11, 0x12})
EXACT = ExactCounts(executed={0x10: 30, 0x11: 30, 0x12: 10}, taken={0x11: 6})


def profile_of_first_jump(interval: tuple[float, float]) -> Any:
    """It also claims that the instruction at 0x13 runs, and knows nothing of the second jump."""
    blocks = [
        {"start": "0x10", "end": "0x12", "count": 50, "count_interval": (100 * interval[0] + 10, 80)},
        {"start": "0x13", "end": "0x14", "count": 40},
    ]
    edges = [
        {"from": "0x11", "kind": "taken", "count": 20, "probability": 0.4, "interval": interval},
        {"from": "0x11", "kind": "fallthrough", "count": 30, "probability": 0.6},
        {"from": "0x13", "kind": "fallthrough", "count": 40, "probability": 1},  # of no conditional jump
    ]
    return {"functions": [{"blocks": blocks, "edges": edges}]}


class Accuracy(unittest.TestCase):
    def check(self, scores: Scores, expected: Scores) -> None:
        for name, ours, theirs in zip(Scores._fields, scores, expected):
            self.assertAlmostEqual(ours, theirs, msg=name)

    def test_counts_leave_out_other_files_the_cost_of_callees_and_the_rounds_of_rep(self) -> None:
        counts = parse_callgrind(CALLGRIND_FILE.splitlines(keepends=True), "/bin/app")
        self.assertEqual(counts, ExactCounts(executed={0x10: 9, 0x12: 2, 0x20: 6}, taken={0x10: 6, 0x12: 2}))

    def test_start_up_counts_once_however_many_repeats_there_are(self) -> None:
        self.assertEqual(extrapolated({1: 5, 2: 12, 3: 1}, {1: 5, 2: 32, 4: 2}, 100), {1: 5, 2: 1002, 3: 0, 4: 99})

    def test_scores_weigh_jumps_by_their_true_executions(self) -> None:
        expected = Scores(
            block_overlap=100 / 140,
            edge_overlap=6 / 40 + 24 / 40,
            probability_error=0.75 * 0.2 + 0.25 * 0.5,
            scale=2,
            coverage=1,
            width=0.75 * 0.4 + 0.25,
            count_coverage=1,
        )
        self.check(score(profile_of_first_jump((0.1, 0.5)), EXACT, CODE), expected)
        missed = expected._replace(coverage=0.25, width=0.75 * 0.2 + 0.25, count_coverage=0)
        self.check(score(profile_of_first_jump((0.3, 0.5)), EXACT, CODE), missed)

    def test_an_empty_profile_scores_as_a_coin(self) -> None:
        self.check(score({"functions": []}, EXACT, CODE), Scores(0, 0, 0.75 * 0.3 + 0.25 * 0.5, 0, 1, 1, 0))

    def test_an_http_reply_is_whole_only_with_its_last_byte(self) -> None:
        for reply in (
            b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi",
            b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
            b"HTTP/1.1 304 Not Modified\r\n\r\n",
        ):
            self.assertEqual([size for size in range(5, len(reply) + 1) if is_whole(reply[:size])], [len(reply)])
