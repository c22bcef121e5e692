#include <fcntl.h>

#include <array>
#include <filesystem>
#include <random>
#include <thread>

#include "base/bytes/compression.h"
#include "model/evidence/row_accumulator.h"
#include "storage/sqlite/database_summary.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/sqlite_reader.h"
#include "storage/sqlite/sqlite_writer.h"
#include "support/check.h"
#include "support/properties.h"
#include "support/stored_code.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

using Catch::Contains;

Module app() { return {.identity = "build-id:ab12", .path = "/bin/app'; --", .build_id = "ab12"}; }
Module library() { return {.identity = "content:cd34", .path = "/lib/lib.so"}; }
Source timer() { return {.event = "cpu-clock"}; }
RunName run() { return {"run", "record", "host"}; }
Timestamp at(int seconds) { return Timestamp(std::chrono::seconds(seconds)); }

/// A batch with `samples` at one address, in the ten seconds from `start`.
Batch batch_of(std::uint64_t samples, int start = 0, Labels labels = {}) {
  const TickRow tick{.at = {module_index(0), FileOffset{0x1000}}, .tally = {samples, samples, 1}};
  return {.window = {at(start), at(start + 10)},
          .evidence = {{app()}, {{.source = timer(), .labels = std::move(labels), .ticks = {tick}}}},
          .totals = {.kept = samples, .dropped = {{"lost", 1}}}};
}

std::uint64_t samples_in(EvidenceReader& reader, const Selection& selection = {}) {
  return must(reader.builds(selection)).at(0).summary.samples;
}

/// Adds the same rows to both. Offsets repeat or lie at the extremes; weights are exact as floats.
void add_random_rows(std::mt19937_64& random, RowAccumulator& one, RowAccumulator& other) {
  const auto offset = [&] { return FileOffset{random() % 2 == 0 ? (random() % 4) - 2 : random()}; };
  const auto tally = [&] { return Tally{random() >> 20, random() % 100, static_cast<double>(random() % 4096) / 4}; };
  const auto add = [&](const auto& row) {
    one.add(row);
    other.add(row);
  };
  for (auto left = 1 + (random() % 8); left > 0; --left) {
    const std::size_t from = random() % 2;
    const std::size_t to = from == 1 ? 0 : random() % 2;
    add(BranchRow{{module_index(from), offset()}, {module_index(to), offset()}, tally(), random() % 9});
    add(RangeRow{module_index(0), offset(), offset(), tally()});
    TickRow tick{.at = {module_index(0), offset()}, .role = static_cast<TickRole>(random() % 3), .tally = tally()};
    if (random() % 2 == 0) tick.flags = random() % 2 == 0 ? 0 : static_cast<std::uint16_t>(random());
    add(tick);
  }
}

class Store {
 protected:
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] SqliteWriter writer() const { return must(SqliteWriter::open(path_)); }
  [[nodiscard]] std::unique_ptr<EvidenceReader> reader() const { return must(open_sqlite_reader(path_)); }
  void run_sql(const std::string& sql) const {
    must(must(Connection::open(path_, Connection::Access::Write)).script(sql));
  }

 private:
  TempDir folder_;
  std::string path_ = folder_ / "a ?#%41 name.db";
};

TEST_CASE_METHOD(Store, "evidence is read back as the sum of the batches written") {
  SqliteWriter store = writer();
  int sequence = 0;
  rc::prop("round trip", [&](std::uint64_t seed) {
    std::mt19937_64 random(seed);
    const Selection selection{.since = at(sequence)};
    RowAccumulator sum;
    for (auto left = 1 + (random() % 3); left > 0; --left, ++sequence) {
      RowAccumulator rows;
      add_random_rows(random, rows, sum);
      const Evidence evidence{{app(), library()}, {rows.take(timer(), {{"left", std::to_string(left)}})}};
      must(store.add_batch(run(), sequence, {.window = {at(sequence), at(sequence + 1)}, .evidence = evidence}));
    }
    const Evidence read = must(reader()->evidence(selection, app().identity, EvidenceDetail::Everything));
    RC_ASSERT(read.modules.front() == app() && (read.modules.size() == 1 || read.modules.back() == library()));
    EvidenceGroup expected = sum.take(timer(), {});
    RC_ASSERT(read.groups == std::vector{expected});

    const auto middle =
        FileOffset{expected.ranges.empty() ? 0 : raw(expected.ranges[random() % expected.ranges.size()].start)};
    const FileRange range = random() % 2 == 0 ? FileRange{{}, middle} : FileRange{middle, FileOffset{UINT64_MAX}};
    const auto is_outside = [&](CodeLocation start) {
      return start.module != module_index(0) || !range.contains(start.offset);
    };
    std::erase_if(expected.branches, [&](const BranchRow& row) { return is_outside(row.from); });
    std::erase_if(expected.ranges, [&](const RangeRow& row) { return is_outside({row.module, row.start}); });
    std::erase_if(expected.ticks, [&](const TickRow& row) { return is_outside(row.at); });
    const Evidence some = must(reader()->evidence_in(selection, {app().identity, {range}}, EvidenceDetail::Everything));
    RC_ASSERT(some.groups == std::vector{expected});

    std::erase_if(expected.ticks, [](const TickRow& row) { return row.role == TickRole::TraceStart; });
    const Evidence to_blend =
        must(reader()->evidence_in(selection, {app().identity, {range}}, EvidenceDetail::WithoutTraceStarts));
    RC_ASSERT(to_blend.groups == std::vector{expected});
  });
}

TEST_CASE_METHOD(Store, "a repeated batch is ignored, and another run's of the same number is not") {
  CHECK(must(writer().add_batch(run(), 0, batch_of(5))));
  CHECK_FALSE(must(writer().add_batch(run(), 0, batch_of(5))));
  CHECK(must(writer().add_batch({"other", "record", "host"}, 0, batch_of(2))));
  CHECK(samples_in(*reader()) == 7);
  CHECK(must(reader()->summary()).totals == CollectionTotals{.kept = 7, .dropped = {{"lost", 2}}});
}

TEST_CASE_METHOD(Store, "times round outward to windows, and every label must match") {
  must(writer().add_batch(run(), 0, batch_of(1, 0, {{"host", "a"}, {"version", "1"}})));
  must(writer().add_batch(run(), 1, batch_of(2, 10, {{"host", "a"}, {"version", "2' OR '1"}})));
  must(writer().add_batch(run(), 2, batch_of(4, 20, {{"host", "b"}, {"version", "1"}})));
  const auto stored = reader();
  CHECK(samples_in(*stored, {.since = at(19)}) == 6);
  CHECK(samples_in(*stored, {.since = at(10), .until = at(20)}) == 2);
  CHECK(samples_in(*stored, {.labels = {{"version", "1"}}}) == 5);
  CHECK(samples_in(*stored, {.labels = {{"version", "1"}, {"host", "a"}}}) == 1);
  CHECK(samples_in(*stored, {.labels = {{"version", "2' OR '1"}}}) == 2);
}

TEST_CASE_METHOD(Store, "a reader sees a snapshot, and neither waits for a writer nor blocks it") {
  SqliteWriter store = writer();
  must(store.add_batch(run(), 0, batch_of(1)));
  std::unique_ptr<EvidenceReader> early;
  must(store.transaction([&]() -> Result<> {
    must(store.add_batch(run(), 1, batch_of(2)));
    early = reader();
    CHECK(samples_in(*early) == 1);
    return {};
  }));
  must(store.add_batch(run(), 2, batch_of(4)));
  CHECK(samples_in(*early) == 1);
  CHECK(samples_in(*reader()) == 7);
}

TEST_CASE_METHOD(Store, "writers that create one database at the same moment all succeed") {
  std::array<Result<bool>, 4> added;
  {
    std::vector<std::jthread> threads;
    threads.reserve(added.size());
    for (std::size_t i = 0; i < added.size(); ++i) {
      threads.emplace_back([&, i] {
        added.at(i) =
            SqliteWriter::open(path()).and_then([&](auto store) { return store.add_batch(run(), i, batch_of(1)); });
      });
    }
  }
  for (const Result<bool>& each : added) CHECK(must(each));
  CHECK(samples_in(*reader()) == added.size());
}

TEST_CASE_METHOD(Store, "of two copies of a build the larger is kept, with its own analyses only") {
  SqliteWriter store = writer();
  const auto store_copy = [&](const std::string& content) {
    must(store.add_code(app(), content.size(), {FileOffset{0}, compress(as_bytes(content))}));
    must(store.complete_code(app(), content.size()));
    const std::array analyses{EncodedAnalysis{ElfAddress{content.size()}, {1, 2}}};
    must(store.add_analyses(app(), content.size(), "v1", analyses));
  };
  store_copy("bare");
  store_copy("with symbols");
  store_copy("bare");
  const auto stored = reader();
  CHECK(stored_code_of(*stored, app().identity) == "with symbols");
  CHECK(must(must(stored->analysis(app().identity, ElfAddress{12}, "v1"))) == Bytes{1, 2});
  CHECK_FALSE(must(stored->analysis(app().identity, ElfAddress{12}, "v2")).has_value());
  CHECK_FALSE(must(stored->analysis(app().identity, ElfAddress{4}, "v1")).has_value());
}

TEST_CASE_METHOD(Store, "a file with a build's identity but other code is a module of its own") {
  SqliteWriter store = writer();
  Module forged = app();
  forged.path = "/tmp/forged";
  CHECK(must(store.claim_code(app(), "aaaa")) == app());
  CHECK(must(store.claim_code(forged, "bbbb")).identity == "content:bbbb");
  CHECK(must(store.claim_code(app(), "aaaa")) == app());
  const std::vector<StoredBuild> builds = must(reader()->builds({}));
  REQUIRE(builds.size() == 2);
  CHECK(builds[0].code_hash == "aaaa");
  CHECK(builds[0].paths == std::vector{app().path});
}

TEST_CASE_METHOD(Store, "a module's architecture is stored once it is known, and then kept") {
  SqliteWriter store = writer();
  const auto stored_after = [&](Architecture architecture) {
    Module module = app();
    module.architecture = architecture;
    must(store.module_id(module));
    return must(reader()->builds({})).at(0).summary.module.architecture;
  };
  CHECK(stored_after(Architecture::Unknown) == Architecture::Unknown);
  CHECK(stored_after(Architecture::AArch64) == Architecture::AArch64);
  CHECK(stored_after(Architecture::Unknown) == Architecture::AArch64);
}

TEST_CASE_METHOD(Store, "a run stores only the facts that are known") {
  must(writer().add_batch(run(), 0, batch_of(1)));
  must(writer().add_batch({"other", "import", "host", {.kernel = "6.1"}}, 0, batch_of(1, 10)));
  Connection database = must(open_for_reading(path()));
  const std::string facts = "SELECT count(*) FROM windows JOIN run_facts USING (run) WHERE start_time > 0";
  CHECK(must(database.integer(facts)) == 2);
  CHECK(must(database.integer(facts + " AND name = 'kernel' AND value = '6.1'")) == 1);
  CHECK(must(database.integer(facts + " AND name = 'cfgprof-version' AND value GLOB '[0-9]*.*'")) == 1);
}

TEST_CASE_METHOD(Store, "old windows can be found and deleted without a scan") {
  Connection database = must(open_for_writing(path()));
  std::string plan;
  must(database.each_row("EXPLAIN QUERY PLAN DELETE FROM windows WHERE end_time < 5", {},
                         [&](const SqlRow& row) { plan += row.text(3) + '\n'; }));
  CHECK_THAT(plan, Contains("windows_by_end") && Contains("batches_by_window") && Contains("evidence_by_window") &&
                       !Contains("SCAN"));
}

TEST_CASE_METHOD(Store, "a database is removed only if it is empty and no one has it open") {
  {
    SqliteWriter other = writer();
    must(other.add_code(app(), 9, {.compressed = {1}}));  // an unfinished copy
    remove_if_unused(path());
    CHECK(std::filesystem::exists(path()));
  }
  remove_if_unused(path());
  CHECK(std::filesystem::is_empty(std::filesystem::path(path()).parent_path()));
  must(writer().add_batch(run(), 0, batch_of(5)));
  remove_if_unused(path());
  CHECK(samples_in(*reader()) == 5);
}

TEST_CASE_METHOD(Store, "a database whose writer died before it had made the tables is removed") {
  must(must(Connection::open(path(), Connection::Access::Write)).script("PRAGMA journal_mode = WAL"));
  remove_if_unused(path());
  CHECK(std::filesystem::is_empty(std::filesystem::path(path()).parent_path()));
}

TEST_CASE_METHOD(Store, "an older database is migrated: in a copy by a reader, in place by a writer, or not at all") {
  must(writer().add_batch(run(), 0, batch_of(5)));
  std::vector<std::string_view> next(current_migrations().begin(), current_migrations().end());
  next.emplace_back("CREATE TABLE added AS SELECT kept FROM batches");

  CHECK(must(must(open_for_reading(path(), next)).integer("SELECT kept FROM added")) == 5);
  Connection copy = must(open_for_reading(path(), next));
  CHECK(must(summarise(copy)).schema_version == std::ssize(current_migrations()));
  CHECK(must(summarise(copy)).bytes == std::filesystem::file_size(path()));
  CHECK(samples_in(*reader()) == 5);

  next.emplace_back("DROP TABLE missing");
  CHECK_THAT(error_of(open_for_writing(path(), next)), Contains("missing"));
  CHECK(samples_in(*reader()) == 5);

  next.pop_back();
  Connection migrated = must(open_for_writing(path(), next));
  CHECK(must(migrated.integer("SELECT kept FROM added")) == 5);
  CHECK(must(migrated.integer("PRAGMA user_version")) == std::ssize(next));
}

TEST_CASE_METHOD(Store, "a newer or foreign database is refused and left untouched") {
  std::string cause;
  SECTION("newer") {
    must(writer().add_batch(run(), 0, batch_of(5)));
    run_sql("PRAGMA user_version = 99");
    cause = "written by a newer cfgprof (schema version 99";
  }
  SECTION("foreign") {
    run_sql("CREATE TABLE notes (text)");
    cause = "another program's SQLite database";
  }
  SECTION("not SQLite") {
    must(write_all(must(open_file(path(), O_WRONLY | O_CREAT)).get(), std::string(4096, 'x')));
    cause = "is not a cfgprof database";
  }
  const std::string before = must(read_file(path()));
  CHECK_THAT(error_of(SqliteWriter::open(path())), Contains(cause));
  CHECK_THAT(error_of(open_sqlite_reader(path())), Contains(cause));
  CHECK((must(read_file(path())) == before));
}

TEST_CASE_METHOD(Store, "damaged evidence is reported as such") {
  must(writer().add_batch(run(), 0, batch_of(5)));
  run_sql(GENERATE("UPDATE evidence SET packed = substr(packed, 1, length(packed) - 1)",
                   "UPDATE series SET weighting = 257"));
  CHECK_THAT(error_of(reader()->evidence({}, app().identity, EvidenceDetail::Everything)), Contains("is damaged"));
}

}  // namespace
}  // namespace cfgprof::test
