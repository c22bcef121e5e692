"""What `record` and `cfgprofd` leave behind, and what readers make of it."""

import json
import re
import resource
import shutil
import signal

from support.programs import SamplingTest, compiled, new_folder, product


class Recording(SamplingTest):
    def test_the_command_keeps_its_streams_and_its_status(self) -> None:
        outcome = self.record("sh", "-c", "cat; echo own >&2; exit 7", "--help", status=7, input="piped")
        self.assertEqual(outcome.stdout, "piped")
        self.assertRegex(outcome.stderr, r"\Aown\ncfgprof: \d+ samples?.*\n\Z")
        self.record("sh", "-c", "kill -TERM $$", status=128 + signal.SIGTERM)
        self.assertIn("cannot run ./absent", self.refusal("record", *self.collect_options, "--", "./absent"))

    def test_a_run_that_cannot_start_says_only_that_and_leaves_no_database(self) -> None:
        for target in (("--pid", "2147483647"), ("--cgroup", str(self.folder)), ("--", "./absent")):
            self.assertNotIn("recording", self.refusal("record", *self.collect_options, *target))
            self.assertEqual(list(self.folder.glob("cfgprof.db*")), [])

    def test_the_daemon_says_what_it_samples_and_keeps_its_database_from_others(self) -> None:
        first, second = (self.start(compiled("ratios.c"), "1").pid for _ in range(2))
        outcome = self.execute(product("cfgprofd"), *self.collect_options, "--pid", f"{first},{second}", umask=0)
        self.assertIn(f"sampling process {first}, process {second} ({self.source}) into cfgprof.db", outcome.stderr)
        self.assertEqual({file.stat().st_mode & 0o777 for file in self.folder.glob("cfgprof.db*")}, {0o600})

    def test_an_address_is_ambiguous_only_between_sampled_functions(self) -> None:
        # Another build, with the same functions at the same addresses.
        other = shutil.copy(compiled("ratios.c", "gcc", "-O2", "-Wl,--build-id=sha1", "-g"), self.folder / "libx.so.1")
        self.record(compiled("ratios.c"), "0.2")
        self.record(other, "0.2")
        hot = self.json("top", "--binary", "ratios")[0]["address"]
        self.assertIn("names 2 functions", self.refusal("report", hot))
        for module in ("libx", "libx.so.1", other):
            self.assertEqual(self.json("report", f"{module}+{hot}")["binary"]["path"], str(other))
        idle = self.json("estimate", other, "--function", "_start")["functions"][0]["address"]
        self.assertEqual(self.json("report", idle)["functions"][0]["name"], "_start")

    def test_code_without_a_file_is_counted_and_named_as_such(self) -> None:
        self.record(compiled("jit.c"))
        hottest = self.json("top")[0]
        self.assertEqual((hottest["function"], hottest["binary"]), ("[anonymous code]", "[anonymous]"))
        self.assertGreater(hottest["share"], 0.8)
        totals = self.json("status")["database"]["totals"]
        self.assertGreater(hottest["samples"], totals["kept"] / 2)
        self.assertNotIn("no-mapping", totals["dropped"])

    def test_a_host_label_names_the_run_too(self) -> None:
        target = self.start(compiled("ratios.c"), "1")
        self.execute(product("cfgprofd"), *self.collect_options, "--label", "host=web1", "--pid", str(target.pid))
        self.assertEqual(self.json("status")["database"]["last_run"]["host"], "web1")

    def test_status_counts_start_up_in_the_overhead(self) -> None:
        self.record(compiled("ratios.c"), "0.2")
        text = self.cfgprof("status").stdout
        whole, last_run, start_up = map(float, re.findall(r"([0-9.]+) s (?:added|of the collector's)", text))
        self.assertEqual(last_run, whole)
        self.assertTrue(0 < start_up < whole, text)
        self.assertAlmostEqual(self.json("status")["database"]["last_run"]["start_up_cpu_seconds"], start_up, 2)

    def test_status_gives_the_sources_though_the_database_cannot_be_read(self) -> None:
        self.database.write_text("some notes\n" * 50)
        outcome = self.cfgprof("status", status=1)
        self.assertRegex(outcome.stdout, f"(?s){self.source} +available.*Database: cannot be read")
        self.assertIn("not a cfgprof database", outcome.stderr)
        self.assertTrue(json.loads(self.cfgprof("status", "--format", "json", status=1).stdout)["sources"])

    def test_json_has_the_promised_fields(self) -> None:
        program = compiled("ratios.c")
        self.record(program, "0.3")
        self.assertLessEqual({"function", "binary", "share"}, set(self.json("top")[0]))
        for command in (("export", "--binary", "ratios"), ("report",), ("estimate", str(program))):
            with self.subTest(command[0]):
                profile = self.json(*command)
                self.assertEqual(profile["format"], 1)
                self.assertEqual(profile["sources"], [] if command[0] == "estimate" else [self.source])
                self.assertEqual(profile["binary"]["path"], str(program))
                self.assertIn(profile["binary"]["build_id"], self.execute("readelf", "-n", program).stdout.split())
                (function,) = (each for each in profile["functions"] if each["name"] == "choose_arms")
                self.assertIn(f"{int(function['address'], 16):016x} T choose_arms", self.execute("nm", program).stdout)
                self.assertEqual(max(block["heat"] for block in function["blocks"]), 99)
                for block in function["blocks"]:
                    self.assertLessEqual({"start", "end", "count", "heat", "infrequent"}, set(block))
                    self.assertIsInstance(block["count"], int)
                self.assertLessEqual({"taken", "fallthrough"}, {edge["kind"] for edge in function["edges"]})
                for edge in function["edges"]:
                    self.assertLessEqual({"from", "to", "count", "probability", "static_probability"}, set(edge))
                    self.assertIsInstance(edge["observed"], int)
                    self.assertIn(edge["origin"], ("measured", "blended", "inferred", "static"))

    def test_text_is_plain_when_piped_and_ends_its_last_line(self) -> None:
        self.record(compiled("ratios.c"), "0.2")
        for command in (("top",), ("report",), ("status",), ("list", "builds"), ("list", "labels")):
            for form in ("text", "json"):
                with self.subTest(command=command, form=form):
                    self.assertRegex(self.cfgprof(*command, "--format", form).stdout, r"\A[^\x1b]+\n\Z")

    def test_a_copy_of_the_database_reports_after_the_binary_is_deleted(self) -> None:
        program = self.folder / "gone"
        shutil.copy(compiled("ratios.c"), program)
        self.record(program, "0.3")
        before = self.cfgprof("report").stdout
        self.assertIn("imul", before)
        program.unlink()
        copy = shutil.copyfile(self.database, new_folder() / "copy.db")
        self.become_ordinary_user()
        self.assertEqual(self.cfgprof("report", "--db", copy).stdout, before)

    def test_runs_append_and_are_selected_by_label_time_and_build(self) -> None:
        for version, program in (("1", compiled("ratios.c")), ("2", compiled("ratios.c", "gcc", "-O1"))):
            self.cfgprof("record", *self.collect_options, "--label", f"version={version}", "--", program, "0.2")
        old, new = (self.json("top", "--label", f"version={version}")[0]["build_id"] for version in "12")
        self.assertNotEqual(old, new)
        self.assertRegex(self.refusal("export", "--format", "json"), f"(?s)(?=.*{old[:8]})(?=.*{new[:8]})")
        self.assertIn("names 2 functions", self.refusal("report", "choose_arms"))
        self.assertEqual(self.json("report", "--binary", old[:8], "--since", "1h")["binary"]["build_id"], old)
        self.assertIn("match the selection", self.refusal("top", "--until", "1h"))
        self.assertRegex(self.refusal("top", "--since", "22000101"), "still to come\n  the database has samples from")

    def test_output_never_replaces_the_database(self) -> None:
        self.record(compiled("ratios.c"), "0.2")
        kept = self.samples_kept()
        for command in (("report",), ("export", "--format", "json", "--binary", "ratios")):
            self.assertIn("is a database", self.refusal(*command, "-o", "cfgprof.db", status=2))
        self.assertEqual(self.samples_kept(), kept)

    def test_the_database_runs_out_of_room(self) -> None:
        program = compiled("ratios.c")
        self.record(program, "0.2")
        old = self.samples_kept()
        target = self.start(program, "120")
        # The soft limit alone, so that it can be lifted.
        limited = ("prlimit", f"--fsize={self.database.stat().st_size}:")

        daemon = self.start_daemon(target.pid, *limited)
        self.wait_until("the database is full", lambda: "being lost" in self.daemon_messages())
        self.stop_daemon(daemon)
        self.assertRegex(self.daemon_messages(), r"dropped.* \d+ store-failed")

        daemon = self.start_daemon(target.pid, *limited)
        self.wait_until("the database is full again", lambda: "being lost" in self.daemon_messages())
        self.assertEqual(self.json("report")["functions"][0]["name"], "choose_arms")
        full = self.samples_kept()
        self.assertGreaterEqual(full, old)

        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, resource.getrlimit(resource.RLIMIT_FSIZE))
        self.wait_until("recording resumes", lambda: self.samples_kept() > full)
        self.stop_daemon(daemon)
        self.assertEqual(self.daemon_messages().count("being lost"), 1, self.daemon_messages())
        self.assertRegex(self.daemon_messages(), "(?s)file size limit.*can be written again")
        self.assertGreater(self.json("status")["database"]["totals"]["dropped"]["store-failed"], 0)
