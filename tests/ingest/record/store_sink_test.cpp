#include "ingest/record/store_sink.h"

#include <unistd.h>

#include <filesystem>

#include "storage/sqlite/sqlite_reader.h"
#include "storage/sqlite/upkeep/merge.h"
#include "support/captured_log.h"
#include "support/check.h"
#include "support/paths.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;

std::shared_ptr<const MappedFile> mapped_gzip() {
  const std::string path = "/usr/bin/gzip";
  return std::make_shared<MappedFile>(MappedFile{.path = path, .file = must(open_regular_file(path))});
}

class SinkFixture {
 public:
  SinkFixture(const SinkFixture&) = delete;
  SinkFixture& operator=(const SinkFixture&) = delete;

 protected:
  SinkFixture() = default;
  ~SinkFixture() { sink_.finish(); }

  StoreSink& sink() { return sink_; }
  Connection& other() { return other_; }
  std::int64_t sum(std::string_view what) { return must(other_.integer(fmt::format("SELECT {}", what))); }

  /// Submits ten samples, timed by a clock that is off by `error`.
  void submit(Nanoseconds error = {}) {
    const Timestamp now = std::chrono::system_clock::now() + error;
    sink_.submit({.batch = {.window = {std::exchange(last_, now), now}, .totals = {.kept = 10}}});
  }

  /// Submits one sample in that file.
  void submit_in(const std::shared_ptr<const MappedFile>& file) {
    const Timestamp now = std::chrono::system_clock::now();
    sink_.submit({.batch = {.window = {std::exchange(last_, now), now},
                            .evidence = {.groups = {{.ticks = {TickRow{}}}}},
                            .totals = {.kept = 1}},
                  .files = {file}});
  }

  std::string side_path() { return folder_ / "db.unmerged-run"; }

  std::ptrdiff_t times_logged(std::string_view text) {
    const std::string log = log_.text();
    std::ptrdiff_t times = 0;
    for (std::size_t at = log.find(text); at != std::string::npos; at = log.find(text, at + 1)) ++times;
    return times;
  }

  static void wait_until(const std::function<bool()>& condition) {
    for (int tries = 0; !condition(); ++tries) {
      if (tries == 6000) FAIL("the condition never became true");
      std::this_thread::sleep_for(20ms);
    }
  }

 private:
  CapturedLog log_;
  TempDir folder_;
  Timestamp last_ = std::chrono::system_clock::now();
  StoreSink sink_{folder_ / "db",
                  must(SqliteWriter::open(folder_ / "db")),
                  {.writer = {.run = {"run", "cfgprofd", "host"}}, .analyser = build_path("cfgprof")}};
  Connection other_ = must(Connection::open(folder_ / "db", Connection::Access::Write));
};

TEST_CASE_METHOD(SinkFixture, "a sink prunes only once it is given a policy") {
  const Timestamp old = std::chrono::system_clock::now() - days(40);
  must(must(SqliteWriter::open(other().path())).add_batch({"old", "cfgprofd", "host"}, 0, {.window = {old, old}}));
  submit();
  submit();
  wait_until([&] { return sum("count(*) FROM windows") == 3; });
  sink().start_retention({});
  wait_until([&] { return sum("count(*) FROM runs") == 1; });
  CHECK(sum("sum(kept) FROM batches") == 20);
}

TEST_CASE_METHOD(SinkFixture, "a size limit that cannot be met is reported once") {
  sink().start_retention({.max_bytes = 1});
  for (int sequence = 0; sequence < 3; ++sequence) {
    submit();
    wait_until([&] { return sum("coalesce(min(sequence), -1) FROM batches") == sequence; });
  }
  wait_until([&] { return times_logged("exceeds its size limit") > 0; });
  sink().finish();
  CHECK(times_logged("exceeds its size limit") == 1);
}

TEST_CASE_METHOD(SinkFixture, "a clock that jumps is reported once, stretches no window and deletes nothing") {
  const Nanoseconds jump = GENERATE(days(400), days(-400));
  sink().start_retention({});
  std::int64_t kept = 0;
  for (const Nanoseconds error : {0ns, jump, jump, jump}) {
    submit(error);
    kept += 10;
    wait_until([&] { return sum("total(kept) FROM batches") == kept; });
  }
  sink().finish();
  CHECK(times_logged(jump > 0s ? "jumped forward by 34560000 s" : "jumped back by 34560000 s") == 1);
  CHECK(times_logged("\n") == 1);
  CHECK(sum("count(*) FROM windows WHERE end_time > start_time") == 4);
  CHECK(sum("count(*) FROM windows WHERE end_time - start_time NOT BETWEEN 0 AND 600e9") == 0);
}

TEST_CASE("a clock is trusted again an hour after it jumped") {
  const Timestamp start{days(20'000)};
  ClockWatch watch(start, 0s);
  TimeRange window{start, start + days(9) + 10s};
  CHECK(watch.check(window, 10s) == days(9));
  CHECK(window.start == start + days(9));
  CHECK_FALSE(watch.trusted_time());
  window.end += 1h;
  CHECK_FALSE(watch.check(window, 1h + 10s));
  CHECK(watch.trusted_time() == window.end);
}

TEST_CASE_METHOD(SinkFixture,
                 "a lock is reported once, and the batches written meanwhile are merged when it has gone") {
  sink().start_retention({});
  submit();
  wait_until([&] { return sum("total(kept) FROM batches") == 10; });
  must(other().script("INSERT INTO shipping (id) VALUES (1); BEGIN IMMEDIATE"));
  for (int i = 0; i < 3; ++i) submit();
  submit_in(mapped_gzip());
  wait_until([&] { return sink().status().totals.kept == 41; });
  CHECK_FALSE(sink().status().samples_stored);
  CHECK(must(must(open_sqlite_reader(other().path()))->summary()).totals.kept == 10);
  must(other().run("COMMIT"));
  submit();
  CHECK(sink().finish().samples_stored);

  const CollectionTotals totals = must(must(open_sqlite_reader(other().path()))->summary()).totals;
  CHECK(totals.kept == 51);
  CHECK(totals.dropped_count() == 0);
  CHECK(sum("count(file_size) FROM modules") == 1);
  CHECK(sum("sum(kept) FROM unshipped JOIN batches USING (time_window)") == 41);
  CHECK_FALSE(std::filesystem::exists(side_path()));
  CHECK(times_logged("is locked by another program") == 1);
  CHECK(times_logged("is free again") == 1);
  CHECK(times_logged("\n") == 2);
}

TEST_CASE_METHOD(SinkFixture, "batches that overflow the queue are counted as dropped") {
  must(other().run("BEGIN IMMEDIATE"));
  for (int i = 0; i < 40; ++i) submit();
  must(other().run("COMMIT"));
  CollectionTotals totals = sink().finish().totals;
  CHECK(totals.kept >= 320);
  CHECK(totals.dropped["store-too-slow"] >= 70);
  CHECK(totals.kept + totals.dropped_count() == 400);
}

TEST_CASE_METHOD(SinkFixture,
                 "the samples of failed writes are counted once, and the next stored batch records the loss") {
  must(other().script("CREATE TRIGGER full BEFORE INSERT ON batches BEGIN SELECT raise(FAIL, 'full'); END"));
  for (std::uint64_t lost = 10; lost <= 30; lost += 10) {
    submit();
    wait_until([&] { return sink().status().totals.dropped_count() == lost; });
  }
  CHECK_FALSE(sink().status().samples_stored);
  must(other().run("DROP TRIGGER full"));
  submit();
  const RunStatus status = sink().finish();
  CHECK(status.samples_stored);
  CHECK(status.totals.kept == 10);
  CHECK(status.totals.dropped == NamedCounts{{"store-failed", 30}});
  CHECK(must(must(open_sqlite_reader(other().path()))->summary()).totals == status.totals);
  CHECK(times_logged("samples are being lost") == 1);
  CHECK(times_logged("can be written again") == 1);
}

TEST_CASE_METHOD(SinkFixture,
                 "a run that ends while the database is locked is kept in a side database, code included") {
  must(other().run("BEGIN IMMEDIATE"));
  submit_in(mapped_gzip());
  CHECK_FALSE(sink().finish().samples_stored);
  CHECK(times_logged(fmt::format("cfgprof merge --db {} {}", other().path(), side_path())) == 1);
  must(other().run("COMMIT"));

  must(merge_databases(other().path(), std::vector{side_path()}));
  CHECK(sum("sum(kept) FROM batches") == 1);
  CHECK(sum("count(file_size) FROM modules") == 1);
  CHECK(sum("ended FROM runs") == 1);
}

TEST_CASE_METHOD(SinkFixture, "the side databases of this user's ended runs are merged and shipped, and no others") {
  const auto write_aside = [](SideDatabase& side, const std::string& run, std::uint64_t kept) {
    const Timestamp now = std::chrono::system_clock::now();
    must(
        must(side.writer())->add_batch({run, "cfgprofd", "host"}, 0, {.window = {now, now}, .totals = {.kept = kept}}));
    return side.path();
  };
  const auto leave = [&](const std::string& database, const std::string& run, std::uint64_t kept) {
    SideDatabase side(database, run);
    return write_aside(side, run, kept);
  };
  const std::string orphan = leave(other().path(), "ended", 100);
  SideDatabase in_use(other().path(), "alive");
  std::vector<std::string> untouched{write_aside(in_use, "alive", 1000), leave(other().path() + ".db", "rival", 2000)};
  if (::geteuid() == 0) {
    untouched.push_back(leave(other().path(), "foreign", 4000));
    REQUIRE(::chown(untouched.back().c_str(), 1234, 1234) == 0);
  }
  must(other().run("INSERT INTO shipping (id) VALUES (1)"));

  submit();
  sink().finish();
  CHECK(sum("sum(kept) FROM batches") == 110);
  CHECK(sum("sum(kept) FROM unshipped JOIN batches USING (time_window)") == 110);
  for (const char* ending : {"", "-wal", "-shm"}) CHECK_FALSE(std::filesystem::exists(orphan + ending));
  for (const std::string& path : untouched) CHECK(std::filesystem::exists(path));
  CHECK(times_logged("which an earlier run has left") == 1);
}

TEST_CASE_METHOD(SinkFixture, "code that a daemon prunes before a recording's first batch is stored again") {
  const auto file = mapped_gzip();
  sink().file_sampled(file);
  wait_until([&] { return sum("count(file_size) FROM modules") == 1; });
  const std::int64_t pieces = sum("count(*) FROM code");

  SqliteWriter daemon = must(SqliteWriter::open(other().path()));
  Retention retention(daemon.connection(), [](const std::string& /*identity*/) { return false; });
  must(daemon.add_batch({"daemon", "cfgprofd", "host"}, 0, {}));
  while (must(retention.step({}, std::chrono::system_clock::now())) == Retention::Progress::More) continue;
  REQUIRE(sum("count(*) FROM code") == 0);

  submit_in(file);
  sink().finish();
  CHECK(sum("count(*) FROM code") == pieces);
  CHECK(sum("count(*) FROM modules WHERE code_hash NOT NULL AND file_size NOT NULL") == 1);
}

TEST_CASE_METHOD(SinkFixture, "a binary past the limit keeps its identity, and is not copied") {
  sink().start_retention({.max_bytes = 3000});
  submit_in(mapped_gzip());
  sink().finish();
  CHECK(sum("count(*) FROM modules WHERE identity LIKE 'build-id:%'") == 1);
  CHECK(sum("count(*) FROM code") == 0);
  CHECK(times_logged("so it is not stored") == 1);
}

TEST_CASE_METHOD(SinkFixture, "work that follows the last flush is stored as overhead") {
  submit();
  wait_until([&] { return sum("total(kept) FROM batches") == 10; });
  const std::int64_t before = sum("sum(added_cpu) FROM batches");
  const Nanoseconds until = read_clock(CLOCK_PROCESS_CPUTIME_ID) + 30ms;
  while (read_clock(CLOCK_PROCESS_CPUTIME_ID) < until) continue;
  const RunStatus outcome = sink().finish();
  CHECK(Nanoseconds(sum("sum(added_cpu) FROM batches") - before) >= 30ms);
  CHECK(outcome.totals.added_cpu.count() == sum("sum(added_cpu) FROM batches"));
}

}  // namespace
}  // namespace cfgprof::test
