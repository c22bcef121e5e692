"""The tables, every query, the views and retention: on Debian's server, on two shards, and on a current engine."""

import contextlib
import gzip
import json
import os
import re
import sqlite3
import time

from storing.cpu_names import SIMULATED_CPUS
from support.clickhouse_server import CurrentEngine, DebianServer, Server, cluster_of
from support.faulty_proxy import FaultyProxy
from support.programs import BUILD, HERE, ProgramTest, new_folder

SCHEMA = HERE.parent.parent / "schema/clickhouse"


def cpu_ids_as_sqlite_infers_them() -> dict[str, str]:
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE run_facts (run, name, value)")
        database.executemany("INSERT INTO run_facts VALUES (?, 'cpu-model', ?)", zip(SIMULATED_CPUS, SIMULATED_CPUS))
        database.executescript((SCHEMA.parent / "sqlite/infer_from_version_2.sql").read_text())
        return dict(database.execute("SELECT run, value FROM inferred_cpu_ids"))


class OneServer(ProgramTest):
    servers: list[Server]
    setup_options: tuple[str, ...] = ()
    has_async_inserts = False

    @classmethod
    def make_servers(cls) -> list[Server]:
        return [DebianServer(new_folder())]

    @classmethod
    def setUpClass(cls) -> None:
        cls.servers = cls.make_servers()
        for server in cls.servers:
            cls.addClassCleanup(server.kill)
            server.start()

    def set_up(self, database: str) -> list[str]:
        return [
            self.cfgprof("clickhouse", "setup", "--db", f"{server.url}/{database}", *self.setup_options).stderr
            for server in self.servers
        ]

    def drop_database(self, database: str) -> None:
        for server in self.servers:
            server.run(f"DROP DATABASE IF EXISTS {database}")

    def start_proxy(self) -> FaultyProxy:
        proxy = FaultyProxy(self.servers[0])
        self.addCleanup(proxy.close)
        return proxy

    def fill(self, database: str, case: str, url: str = "") -> Server:
        """Runs a case of tests/storage/ship, which ships to that database."""
        self.set_up(database)
        environment = os.environ | {"CFGPROF_TEST_SERVER": url or self.servers[0].url}
        outcome = self.execute(
            "sh", "-c", '"$@" >&2', "-", BUILD / "tests/storage/ship/test_ship", case, env=environment
        )
        self.assertIn("1 test case", outcome.stderr)
        return self.servers[-1]

    def test_queries_and_views_count_each_shipment_once(self) -> None:
        server = self.fill("same", "the server answers*")
        if len(self.servers) > 1:
            self.assertTrue(all(each.number("SELECT count() FROM same.evidence_shard") for each in self.servers))
        builds = self.json("list", "builds", "--db", f"{server.url}/same")
        self.assertEqual(
            {
                row["binary_path"]: int(row["n"])
                for row in server.rows(
                    "SELECT binary_path, sum(samples) AS n FROM same.binary_time GROUP BY binary_path HAVING n > 0"
                )
            },
            {each["path"]: each["samples"] for each in builds if each["samples"]},
        )
        counted = "FROM same.binary_time WHERE binary_path = '[unsampled]'"
        self.assertGreater(server.number(f"SELECT sum(cpu_seconds > 0) {counted}"), 0)
        self.assertEqual(server.number(f"SELECT sum(samples + user_time_only) {counted}"), 0)
        (row,) = server.rows("SELECT * FROM same.binary_time WHERE host = '2' ORDER BY start_time LIMIT 1")
        self.assertEqual((row["start_time"], row["end_time"]), ("2026-01-30 23:30:00", "2026-01-30 23:30:30"))
        self.assertEqual(
            " ".join(row),
            "start_time end_time host unit command labels source binary_path build_id samples cpu_seconds "
            "user_time_only",
        )
        self.assertEqual(json.loads(row["labels"])["host"], "2")
        (health,) = server.rows(
            "SELECT sum(kept) AS k, sum(dropped) AS d, sum(profiled_seconds) AS s FROM same.collector_health"
        )
        self.assertEqual([float(each) for each in health.values()], [540, 54, 54])
        self.assertEqual(server.number("SELECT sum(samples) FROM same.dropped_samples"), 54)

    def test_neither_a_restored_host_nor_an_unknown_source_adds_anything(self) -> None:
        server = self.fill("copied", "a copy of a host*")
        url = f"{server.url}/copied"
        before = self.json("top", "--db", url)

        # Rows of a later version's source are left out, and other events are no time.
        server.run(
            "INSERT INTO copied.evidence (kind, module, other_module, run, source, unit, count, weight, firsts, "
            "seconds, counts, traces, misses, weights) SELECT DISTINCT 'samples', module, module, 'later', 'novel', "
            "'events', 7, 7, [1], [0], [7], [7], [0], [7] FROM copied.modules WHERE path LIKE '/%'"
        )
        novel = "FROM copied.binary_time WHERE source = 'novel'"
        self.wait_until("the rows arrive", lambda: server.number(f"SELECT sum(samples) {novel}") == 14)
        self.assertEqual(server.number(f"SELECT sum(cpu_seconds > 0) {novel}"), 0)
        after = self.cfgprof("top", "--db", url, "--format", "json")
        self.assertEqual(json.loads(after.stdout), before)
        self.assertEqual(after.stderr.count("does not know"), 1)

    def test_code_is_kept_until_its_last_day_is_pruned(self) -> None:
        server = self.fill("builds", "a build keeps*")
        url = f"{server.url}/builds"
        second_day = 1_769_817_600 + 36 * 3600
        for each in self.servers:
            self.cfgprof(
                "clickhouse", "prune", "--db", f"{each.url}/builds", "--max-age", f"{time.time() - second_day:.0f}s"
            )
        self.assertEqual([row["host"] for row in server.rows("SELECT host FROM builds.collector_health")], ["forger"])
        self.assertEqual(
            [each["value"] for each in self.json("list", "labels", "--db", url, "--until", "2026-02-01")], []
        )
        self.wait_until("the code is deleted", lambda: server.number("SELECT uniqExact(module) FROM builds.code") == 1)
        self.assertEqual(
            [each["path"] for each in self.json("list", "builds", "--db", url) if each["code_stored"]], ["/bin/1"]
        )

    def test_stacks_and_functions_are_kept_until_their_day_is_pruned(self) -> None:
        server = self.fill("named", "callers and named functions*")
        age = f"{time.time() - 1_769_817_600 - 36 * 3600:.0f}s"
        for each in self.servers:
            self.cfgprof("clickhouse", "prune", "--db", f"{each.url}/named", "--max-age", age)
        self.assertEqual(server.rows("SELECT name FROM named.functions"), [{"name": "again"}])
        self.assertEqual(server.number("SELECT uniqExact(start_time) FROM named.stacks"), 1)

    def test_a_roll_up_replaces_the_rows_of_old_days_until_they_are_pruned(self) -> None:
        server = self.fill("rolled", "a roll-up keeps*")
        url = f"{server.url}/rolled"

        def check_view() -> None:
            in_builds = sum(each["samples"] for each in self.json("list", "builds", "--db", url))
            self.assertEqual(server.number("SELECT sum(samples) FROM rolled.binary_time"), in_builds)

        check_view()
        before = self.ranking(url)
        time.sleep(2)
        for each in self.servers:
            self.cfgprof("clickhouse", "roll-up", "--db", f"{each.url}/rolled", "--grace", "1s")
        for table in ("evidence", "stacks"):
            replaced = f"SELECT count() FROM rolled.{table} WHERE sequence <= {2**63 + 1}"
            self.wait_until("the replaced rows are deleted", lambda: server.number(replaced) == 0)  # noqa: B023
        check_view()
        self.assertEqual(self.ranking(url), before)

        for each in self.servers:
            self.cfgprof("clickhouse", "prune", "--db", f"{each.url}/rolled", "--max-age", "1d")
        for table in ("evidence", "roll_ups", "rolled_up_shipments", "sums", "summed_periods"):
            self.assertEqual(server.number(f"SELECT count() FROM rolled.{table}"), 0, table)

    def test_a_roll_up_that_fails_changes_nothing_and_leaves_nothing(self) -> None:
        self.drop_database("builds")
        server = self.fill("builds", "a build keeps*")
        self.addCleanup(self.drop_database, "builds")
        before = self.json("list", "builds", "--db", f"{server.url}/builds")
        proxy = self.start_proxy()
        proxy.fails_late, proxy.late_failure = b"SELECT sum(frames)", (241, b"")
        self.assertIn("code 241", self.refusal("clickhouse", "roll-up", "--db", f"{proxy.url}/builds"))
        self.assertEqual(self.json("list", "builds", "--db", f"{server.url}/builds"), before)
        table = "builds.evidence_shard" if self.setup_options else "builds.evidence"
        unfinished = f"SELECT count() FROM {table} WHERE sequence >= {2**63}"
        self.wait_until("its rows are deleted", lambda: self.servers[0].number(unfinished) == 0)

    def ranking(self, url: str) -> object:
        """Without the last digits, which depend on the order in which the server adds."""
        text = self.cfgprof("top", "--db", url, "--format", "json").stdout
        return json.loads(text, parse_float=lambda number: f"{float(number):.9g}")

    def test_sums_of_the_fleet_are_a_cache(self) -> None:
        server = self.fill("summed", "the fleet's sums*")
        url = f"{server.url}/summed"
        before = self.ranking(url)
        time.sleep(2)
        for each in self.servers:
            self.cfgprof("clickhouse", "roll-up", "--db", f"{each.url}/summed", "--grace", "1s")
        periods = server.number("SELECT uniqExact(start_time, end_time) FROM summed.summed_periods")
        self.assertEqual(server.number("SELECT uniqExact(sequence) FROM summed.sums"), periods)
        self.assertEqual(self.ranking(url), before)

    def test_a_reader_draws_from_too_many_stacks(self) -> None:
        self.fill("drawn", "of too many trees*")

    def set_up_version_1(self, database: str) -> None:
        """Creates the tables of the first release, with the shipment of `outbox_1.sql` in them."""
        words = {"database": database, "database_text": f"'{database}'", "cluster": "'fleet'"}
        words |= {"suffix": "_shard" if self.setup_options else "", "text": "", "rising": "", "numbers": ""}
        scripts = ["001_initial.sql", "distributed.sql"] if self.setup_options else ["001_initial.sql"]
        text = re.sub("--.*", "", "".join((SCHEMA / name).read_text() for name in scripts)).format(**words)
        for server in self.servers:
            server.run(f"CREATE DATABASE {database}")
            for statement in re.findall("CREATE [^;]*", text):
                if not re.search("stacks|functions|roll|sum", statement.split("(")[0]):
                    server.run(statement)
            server.run(f"INSERT INTO {database}.schema_versions VALUES (1, 1)")
        for target, body in re.findall(r"'(.*)',X'(\w+)'", (HERE.parent / "storage/ship/outbox_1.sql").read_text()):
            insert = f"INSERT INTO {database}.{target} FORMAT RowBinary"
            self.servers[0].run(insert, gzip.decompress(bytes.fromhex(body)))

    def test_tables_of_version_1_are_migrated_with_their_rows(self) -> None:
        self.set_up_version_1("upgraded")
        server = self.servers[0]
        url = f"{server.url}/upgraded"
        self.assertIn(f"older cfgprof; run `cfgprof clickhouse setup --db {url}`", self.refusal("top", "--db", url))
        self.assertIn("migrated", self.cfgprof("clickhouse", "setup", "--db", url, *self.setup_options).stderr)
        if len(self.servers) > 1:
            self.assertIn("against every server", self.refusal("top", "--db", url))
        self.set_up("upgraded")
        self.assertEqual(sum(row["samples"] for row in self.json("top", "--db", url)), 100)
        self.assertEqual(server.rows("SELECT DISTINCT weighting FROM upgraded.evidence"), [{"weighting": 1}])
        # The hosts need not be upgraded at once.
        self.assertEqual(server.number("SELECT max(oldest_usable) FROM upgraded.schema_versions"), 1)

        self.fill("upgraded", "a shipment that waited*")
        old = "SELECT sum(samples) FROM upgraded.binary_time WHERE source = 'hardware' AND user_time_only"
        self.assertEqual(server.number(old), 100)

    def test_rows_of_version_1_get_an_architecture_and_a_cpu_id(self) -> None:
        self.set_up_version_1("inferred")
        dump = (HERE.parent / "storage/sqlite/databases/version_2.sql").read_text()
        (first_chunk,) = re.findall(r"INTO code VALUES\(1,4712,0,X'(\w+)'", dump)
        facts = ", ".join(f"(['cpu-model'], ['{name}'], '{name}')" for name in SIMULATED_CPUS)
        suffix = "_shard" if self.setup_options else ""
        server = self.servers[0]
        server.run(f"INSERT INTO inferred.shipments{suffix} (fact_names, fact_values, run) VALUES {facts}")
        for each in self.servers:
            code = f"SELECT module, 4712, 1, 0, unhex('{first_chunk}') FROM inferred.modules{suffix}"
            each.run(f"INSERT INTO inferred.code{suffix} {code}")
        self.set_up("inferred")

        self.assertEqual(server.rows("SELECT max(architecture) AS a FROM inferred.modules"), [{"a": "x86_64"}])
        rows = server.rows("SELECT run, cpu_id FROM inferred.shipments")
        self.assertEqual({row["run"]: row["cpu_id"] for row in rows if row["cpu_id"]}, cpu_ids_as_sqlite_infers_them())

    def change_shards(self) -> None:
        """One server has nothing to change."""

    def test_a_resend_across_a_change_of_shards_counts_once(self) -> None:
        self.drop_database("resent")
        self.fill("resent", "before the shards change*")
        self.change_shards()
        self.addCleanup(self.change_shards)
        proxy = self.start_proxy()
        server = self.fill("resent", "after the shards change*", proxy.url)
        self.assertEqual(server.number("SELECT sum(kept) FROM resent.collector_health"), 240)
        self.assertEqual({"wait_for_async_insert=1" in path for path in proxy.insert_paths}, {self.has_async_inserts})

    def test_an_error_under_the_status_200_is_an_error(self) -> None:
        proxy = self.start_proxy()
        url = f"{proxy.url}/late"
        proxy.fails_late, proxy.late_failure = b"INSERT", (252, b"")
        self.assertIn("refused (code 252)", self.refusal("clickhouse", "setup", "--db", url, *self.setup_options))
        self.set_up("late")
        proxy.fails_late = b"sum(weight)"
        for body in (b"", b"some rows\r\n__exception__\r\ntag\r\nCode: 241. DB::Exception: No memory\r\n"):
            proxy.late_failure = (241, body)
            cause = "No memory" if body else ""
            self.assertIn(f"refused (code 241): {cause}; select less", self.refusal("top", "--db", url))
        proxy.late_failure = (0, b"Code: 241. DB::Exception: No memory\n")
        self.assertIn("refused (code 241): No memory", self.refusal("top", "--db", url))

    def test_setup_can_be_repeated_and_versions_are_checked(self) -> None:
        server = self.servers[0]
        url = f"{server.url}/my-fleet"
        self.assertIn(f"run `cfgprof clickhouse setup --db {url}`", self.refusal("top", "--db", url))
        self.assertIn("created the tables", self.set_up("my-fleet")[0])
        self.assertIn("found the tables", self.set_up("my-fleet")[0])
        self.assertIn("holds no samples", self.refusal("top", "--db", url))
        other_form = () if self.setup_options else ("--cluster", "fleet")
        self.assertIn("--cluster", self.refusal("clickhouse", "setup", "--db", url, *other_form))
        self.assertIn("another program's", self.refusal("clickhouse", "setup", "--db", f"{server.url}/system"))
        self.assertIn("at least 1d", self.refusal("clickhouse", "prune", "--db", url, "--max-age", "30", status=2))
        self.assertIn("at least 3h", self.refusal("clickhouse", "roll-up", "--db", url, "--min-age", "30", status=2))
        self.assertIn("rolled up 0 days", self.cfgprof("clickhouse", "roll-up", "--db", url).stderr)

        server.run("INSERT INTO `my-fleet`.schema_versions VALUES (3, 1)")
        self.assertIn("upgrade cfgprof", self.refusal("clickhouse", "roll-up", "--db", url))
        self.assertIn("holds no samples", self.refusal("top", "--db", url))
        server.run("INSERT INTO `my-fleet`.schema_versions VALUES (4, 4)")
        self.assertIn("upgrade cfgprof", self.refusal("top", "--db", url))


class TwoShards(OneServer):
    setup_options = ("--cluster", "fleet")

    @classmethod
    def make_servers(cls) -> list[Server]:
        shards = [DebianServer(new_folder()) for _ in range(2)]
        for shard in shards:
            shard.settings = cluster_of([each.native_port for each in shards])
        return list(shards)

    def change_shards(self) -> None:
        """They swap places, so every run goes to the other one."""
        shards = [each for each in self.servers if isinstance(each, DebianServer)]
        ports = [each.native_port for each in shards]
        swapped = cluster_of(ports[::-1] if shards[0].settings == cluster_of(ports) else ports)
        for shard in shards:
            shard.kill()
            shard.settings = swapped
            shard.start()

    def test_a_host_that_may_not_ask_for_its_rows_still_ships(self) -> None:
        proxy = self.start_proxy()
        proxy.fails_late, proxy.late_failure = b"last_sequence >=", (497, b"")
        self.drop_database("resent")
        server = self.fill("resent", "after the shards change*", proxy.url)
        self.assertEqual(server.number("SELECT sum(kept) FROM resent.collector_health"), 240)

    def test_a_host_that_may_not_insert_stacks_ships_the_rest(self) -> None:
        proxy = self.start_proxy()
        proxy.fails_late, proxy.late_failure = b"stacks%20", (497, b"")
        self.fill("refused", "stacks that the account may not insert*", proxy.url)

    def test_a_cluster_with_replicas_is_refused(self) -> None:
        server = DebianServer(new_folder())
        server.settings = cluster_of([server.native_port] * 2).replace("</shard><shard>", "")
        self.addCleanup(server.kill)
        server.start()
        self.assertIn("has replicas", self.refusal("clickhouse", "setup", "--db", server.url, "--cluster", "fleet"))


class Current(OneServer):
    has_async_inserts = True

    @classmethod
    def make_servers(cls) -> list[Server]:
        return [CurrentEngine(new_folder())]


class CurrentAsShard(Current):
    setup_options = ("--cluster", "fleet")
