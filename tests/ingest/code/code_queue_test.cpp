#include "ingest/code/code_queue.h"

#include <filesystem>
#include <fstream>

#include "storage/ship/spool.h"
#include "storage/sqlite/sqlite_reader.h"
#include "support/check.h"
#include "support/paths.h"
#include "support/stored_code.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;

class QueueFixture {
 protected:
  QueueFixture() {
    // Too large to be copied ahead of the budget.
    const std::string source = folder_.write("large.c", "const char data[9 << 20] = {1};\nint main(void) {}\n");
    REQUIRE(must(run_program({"gcc", "-o", large(), source})).status == 0);
  }

  std::string large() { return folder_ / "large"; }
  CodeQueue& queue() { return queue_; }
  SqliteWriter& store() { return store_; }
  std::int64_t count(std::string_view what) {
    return must(store_.connection().integer(fmt::format("SELECT count(*) FROM {}", what)));
  }

  FileOutline add(const std::string& path) {
    const auto file = std::make_shared<MappedFile>(MappedFile{.path = path, .file = must(open_regular_file(path))});
    FileOutline outline = must(analyser_.outline(*file));
    queue_.add(file, outline);
    return outline;
  }

  void spend_budget() {
    while (queue_.is_due()) queue_.step(store_);
  }

  /// Any positive budget allows one piece.
  void copy_one_piece() {
    queue_.renew_budget(1us, 0s);
    spend_budget();
  }

 private:
  TempDir folder_;
  SqliteWriter store_ = must(SqliteWriter::open(folder_ / "db"));
  SandboxedAnalyser analyser_{build_path("cfgprof")};
  CodeQueue queue_{analyser_, 0.01, true};
};

TEST_CASE_METHOD(QueueFixture, "a large binary is copied as the budget allows") {
  add(large());
  CHECK_FALSE(queue().is_due());
  copy_one_piece();
  CHECK(count("code") == 1);
  CHECK(count("modules WHERE file_size NOT NULL") == 0);
  queue().renew_budget(1h, 10s);
  spend_budget();
  CHECK(count("modules WHERE file_size NOT NULL") == 1);
  CHECK(queue().is_empty());
}

TEST_CASE_METHOD(QueueFixture, "a small binary is copied at once, though a large one waits") {
  add(large());
  add("/usr/bin/gzip");
  spend_budget();
  CHECK(count("modules WHERE file_size NOT NULL AND path = '/usr/bin/gzip'") == 1);
  CHECK_FALSE(queue().is_empty());
}

TEST_CASE_METHOD(QueueFixture, "a binary that is deleted half way is stored whole at the end, with progress") {
  const FileOutline outline = add(large());
  const std::string content = must(read_file(large()));
  copy_one_piece();
  std::filesystem::remove(large());
  std::vector<std::uint64_t> done;
  must(queue().copy_all(store(),
                        [&](auto /*what*/, std::uint64_t megabytes, auto /*total*/) { done.push_back(megabytes); }));
  CHECK_FALSE(queue().abandon_remaining(&store()));
  CHECK(std::ranges::max(done) >= 8);

  const std::string copy =
      stored_code_of(*must(open_sqlite_reader(store().connection().path())), outline.module.identity);
  for (const FileRange extent : outline.extents) {
    CHECK(copy.compare(raw(extent.start), extent.size(), content, raw(extent.start), extent.size()) == 0);
  }
}

TEST_CASE_METHOD(QueueFixture, "a binary that is rewritten half way leaves no mixture of two builds") {
  add(large());
  copy_one_piece();
  std::ofstream(large()) << must(read_file("/usr/bin/gzip"));
  must(queue().copy_all(store(), {}));
  CHECK(queue().is_empty());
  CHECK(count("code") == 0);
  CHECK(count("modules WHERE file_size NOT NULL") == 0);
}

TEST_CASE_METHOD(QueueFixture,
                 "code that the database refuses is tried again with each batch, and reported at the end") {
  add(large());
  copy_one_piece();
  must(store().connection().script("CREATE TRIGGER full BEFORE INSERT ON code BEGIN SELECT raise(FAIL, 'full'); END"));
  queue().renew_budget(1h, 10s);
  spend_budget();
  CHECK(count("code") == 1);
  queue().renew_budget(1h, 10s);
  CHECK(queue().is_due());
  must(queue().copy_all(store(), {}));
  CHECK(queue().abandon_remaining(&store()));
  CHECK(count("code") == 0);
}

TEST_CASE_METHOD(QueueFixture, "code that is completed after its samples were shipped is offered again") {
  const FileOutline outline = add(large());
  const Batch batch{.evidence = {.modules = {outline.module}, .groups = {{.ticks = {TickRow{}}}}}};
  must(store().add_batch({"run", "cfgprofd", "host"}, 0, batch));
  must(store().connection().script("INSERT INTO shipping (id) VALUES (1)"));
  Spool spool = must(Spool::open(store().connection().path()));
  const bool is_being_shipped = GENERATE(false, true);
  if (is_being_shipped) must(store().connection().script("INSERT INTO outbox_code SELECT id FROM modules"));
  const std::vector<PendingCode> too_early = must(spool.pending_code());

  must(queue().copy_all(store(), {}));
  must(spool.remove_pending(too_early));
  const std::vector<PendingCode> pending = must(spool.pending_code());
  REQUIRE(pending.size() == 1);
  CHECK(pending[0].file_size == outline.size);
}

}  // namespace
}  // namespace cfgprof::test
