"""A program that makes a system call every few hundred instructions gets its true counts and odds."""

from support.programs import SamplingTest, compiled

REQUESTS = 12_000_000


class SystemCalls(SamplingTest):
    source = "lookahead"

    def test_counts_are_right_and_calls_equal_entries(self) -> None:
        self.need_root()
        program = compiled("requests.c", "gcc", "-O1")
        self.record(program)

        functions = {each["name"]: each for each in self.json("export", "--binary", program)["functions"]}
        entries = {name: each["entries"] for name, each in functions.items()}
        self.assertTrue(0.6 < entries["serve"] / REQUESTS < 1.6, entries)
        for name, calls in (("take_request", 1), ("check_request", 2), ("answer", 1)):
            self.assertAlmostEqual(entries[name] / entries["serve"], calls, delta=0.001, msg=name)
        self.assertAlmostEqual(entries["look_up"] / entries["serve"], 1 / 8, delta=0.05)
        self.assertEqual(functions["main"]["entries_interval"][0], 1)

        graph = self.json("report", "--callgraph")
        for index, node in enumerate(graph["functions"]):
            if node["function"] in ("serve", "check_request", "look_up"):
                arrived = sum(call["count"] for call in graph["calls"] if call["callee"] == index)
                self.assertAlmostEqual(arrived, entries[node["function"]], delta=2, msg=node["function"])
                self.assertEqual(node["calls"], entries[node["function"]])
        self.assertEqual(self.json("report", "check_request")["functions"][0]["entries"], entries["check_request"])
