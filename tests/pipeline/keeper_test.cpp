#include <sys/stat.h>

#include "pipeline/function_search.h"
#include "pipeline/module_keeper.h"
#include "store/retention.h"
#include "support/check.h"
#include "support/paths.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

constexpr const char* kGzip = "/usr/bin/gzip";

ModuleKeeper::File mapped(const std::string& path) {
  return std::make_shared<MappedFile>(
      MappedFile{.path = path, .file = must(open_regular_file(path)), .origin = "here"});
}

std::int64_t stored(const std::string& database, std::string_view table) {
  return must(must(Connection::open(database, Connection::Access::Read))
                  .integer(fmt::format("SELECT count(*) FROM {}", table)));
}

TEST_CASE("a file that is too slow to identify is provisional, and is tried again") {
  const TempDir folder;
  const std::string slow_once =
      folder.write("analyser", fmt::format("#!/bin/bash\n/bin/mkdir '{}' && exec /bin/sleep 600\nexec -a {} '{}'\n",
                                           folder / "tried", SandboxedAnalyser::kService, build_path("cfgprof")));
  ::chmod(slow_once.c_str(), 0755);
  SqliteWriter store = must(SqliteWriter::open(folder / "db"));
  ModuleKeeper keeper(store, slow_once);
  const ModuleKeeper::File file = mapped(kGzip);
  CHECK(keeper.keep(file).identity == "path:here:/usr/bin/gzip");
  CHECK(keeper.keep(file) == must(ElfImage::open(kGzip)).module());
}

TEST_CASE("analysis gives way to a waiting batch") {
  const TempDir folder;
  SqliteWriter store = must(SqliteWriter::open(folder / "db"));
  ModuleKeeper keeper(store, build_path("cfgprof"));
  const ElfImage image = must(ElfImage::open(kGzip));
  const TickRow tick{.at = {module_index(0), must(to_file_offset(image.segments(), image.entry_point()))}};
  const CollectedBatch batch{.batch = {.evidence = {.groups = {{.ticks = {tick}}}}}, .files = {mapped(kGzip)}};
  keeper.keep(batch.files[0]);
  keeper.analyse_sampled(batch, [] { return true; });
  CHECK(stored(folder / "db", "analyses") == 0);
  keeper.analyse_sampled(batch, [] { return false; });
  CHECK(stored(folder / "db", "analyses") == 1);
}

TEST_CASE("code that a daemon prunes before a recording's first batch is stored again") {
  const TempDir folder;
  SqliteWriter store = must(SqliteWriter::open(folder / "db"));
  ModuleKeeper keeper(store, build_path("cfgprof"));
  CollectedBatch collected{.batch = {.evidence = {.groups = {{.ticks = {TickRow{}}}}}}, .files = {mapped(kGzip)}};
  const Module module = keeper.keep(collected.files[0]);
  const std::int64_t pieces = stored(folder / "db", "code");
  REQUIRE(pieces > 0);

  SqliteWriter daemon = must(SqliteWriter::open(folder / "db"));
  Retention retention(daemon.connection(), [](const std::string& /*identity*/) { return false; });
  const auto prune = [&](std::uint64_t sequence) {
    must(daemon.add_batch({"daemon", "cfgprofd", "host"}, sequence, {}));
    while (must(retention.step({}, std::chrono::system_clock::now())) == Retention::Progress::More) continue;
  };
  prune(0);
  REQUIRE(stored(folder / "db", "code") == 0);

  collected.batch.evidence.modules = {module};
  must(store.add_batch({"recording", "record", "host"}, 0, collected.batch));
  keeper.analyse_sampled(collected, [] { return true; });
  prune(1);
  CHECK(stored(folder / "db", "code") == pieces);
  CHECK(stored(folder / "db", "modules WHERE code_hash NOT NULL AND file_size NOT NULL") == 1);
}

TEST_CASE("code that loses a piece while it is being stored is not taken for whole") {
  const TempDir folder;
  SqliteWriter store = must(SqliteWriter::open(folder / "db"));
  must(store.connection().script(
      "CREATE TRIGGER prune AFTER INSERT ON code BEGIN DELETE FROM code WHERE file_offset = 0; END"));
  const FileDescriptor file = must(open_regular_file(kGzip));
  FileOutline outline = outline_file(must(ElfImage::open(kGzip)));
  CHECK_THAT(error_of(archive_code(store, outline, file.get())), Catch::Contains("pruned while"));
  CHECK(must(store.stored_file_size(outline.module)) == 0);
}

TEST_CASE("a binary past the limit keeps its identity, and is not copied") {
  const TempDir folder;
  SqliteWriter store = must(SqliteWriter::open(folder / "db"));
  ModuleKeeper keeper(store, build_path("cfgprof"));
  keeper.limit_code(1000);
  const ModuleKeeper::File file = mapped(kGzip);
  CHECK_FALSE(keeper.keep(file).is_provisional());
  CHECK(stored(folder / "db", "code") == 0);
}

TEST_CASE("a file that changes between its hash and its copy is not taken for stored") {
  const TempDir folder;
  SqliteWriter store = must(SqliteWriter::open(folder / "db"));
  const FileDescriptor file = must(open_regular_file(kGzip));
  FileOutline outline = outline_file(must(ElfImage::open(kGzip)));
  outline.changed = change_time(file.get()) - Nanoseconds(1);
  CHECK_THAT(error_of(archive_code(store, outline, file.get())), Catch::Contains("changed while"));
  CHECK(must(store.stored_file_size(outline.module)) == 0);
}

TEST_CASE("of the modules that hold an address, the one whose function has samples is meant") {
  const Program program = must(ElfImage::open(kGzip).and_then(Program::open));
  const FunctionId function = function_id(program.function_count() / 2);
  FunctionSearch search(fmt::format("{:#x}", raw(program.address_of(function))));
  CHECK(must(search.look_in({.path = "idle"}, program)));
  CHECK(must(search.look_in({.path = "sampled"}, program, [&](auto) { return TimeByFunction{{function, {1, 0.5}}}; })));
  CHECK_FALSE(must(search.look_in({.path = "idle too"}, program)));
  CHECK(must(search.result()) == function);
}

}  // namespace
}  // namespace cfgprof::test
