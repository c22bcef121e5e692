#include <sys/stat.h>

#include "analysis/estimate/analyser.h"
#include "ingest/code/eager_analysis.h"
#include "model/code/analysis_codec.h"
#include "support/check.h"
#include "support/paths.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

constexpr const char* kGzip = "/usr/bin/gzip";

SharedFile mapped(const std::string& path) {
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
                                           folder / "tried", SandboxedAnalyser::kChild.name, build_path("cfgprof")));
  ::chmod(slow_once.c_str(), 0755);
  SqliteWriter store = must(SqliteWriter::open(folder / "db"));
  SandboxedAnalyser analyser(slow_once);
  ModuleRegistry modules(analyser);
  const SharedFile file = mapped(kGzip);
  modules.identify(file);
  CHECK(must(modules.module_in(store, file)).identity == "path:here:/usr/bin/gzip");
  modules.identify(file);
  CHECK(must(modules.module_in(store, file)) == must(ElfImage::open(kGzip)).module());
}

TEST_CASE("analysis stops for a waiting batch, and stores what a reader computes for the sampled function alone") {
  const TempDir folder;
  SqliteWriter store = must(SqliteWriter::open(folder / "db"));
  SandboxedAnalyser analyser(build_path("cfgprof"));
  ModuleRegistry modules(analyser);
  EagerAnalysis analysis(analyser, modules, true);
  const Program program = must(ElfImage::open(kGzip).and_then(Program::open));
  const ElfAddress address = program.image().entry_point();
  const TickRow tick{.at = {module_index(0), must(to_file_offset(program.image().segments(), address))}};
  const CollectedBatch batch{
      .batch = {.evidence = {.modules = {program.image().module()}, .groups = {{.ticks = {tick}}}}},
      .files = {mapped(kGzip)}};
  modules.identify(batch.files[0]);
  FileOutline outline = *modules.outline_of(batch.files[0]);
  must(archive_code(store, outline, batch.files[0]->file.get()));

  analysis.analyse_batch(store, batch, [] { return true; });
  CHECK(stored(folder / "db", "analyses") == 0);
  analysis.analyse_batch(store, batch, [] { return false; });
  CHECK(stored(folder / "db", "analyses") == 1);
  CHECK(must(store.connection().integer("SELECT length(packed) FROM function_ranges")) > 200);
  const Bytes computed =
      encode_analysis(must(analyse(program, must(program.function_at(address)), Strategy::Heuristic)));
  CHECK(must(store.connection().integer("SELECT analysis = ? FROM analyses", {ByteView(computed)})) == 1);
}

TEST_CASE("code that loses a piece while it is being stored is not marked as complete") {
  const TempDir folder;
  SqliteWriter store = must(SqliteWriter::open(folder / "db"));
  must(store.connection().script(
      "CREATE TRIGGER prune AFTER INSERT ON code BEGIN DELETE FROM code WHERE file_offset = 0; END"));
  const FileDescriptor file = must(open_regular_file(kGzip));
  FileOutline outline = outline_file(must(ElfImage::open(kGzip)));
  CHECK_THAT(error_of(archive_code(store, outline, file.get())), Catch::Contains("pruned while"));
  CHECK(must(store.stored_file_size(outline.module)) == 0);
}

TEST_CASE("a file that changes between its hash and its copy is not marked as stored") {
  const TempDir folder;
  SqliteWriter store = must(SqliteWriter::open(folder / "db"));
  const FileDescriptor file = must(open_regular_file(kGzip));
  FileOutline outline = outline_file(must(ElfImage::open(kGzip)));
  outline.changed = change_time(file.get()) - Nanoseconds(1);
  CHECK_THAT(error_of(archive_code(store, outline, file.get())), Catch::Contains("changed while"));
  CHECK(must(store.stored_file_size(outline.module)) == 0);
}

}  // namespace
}  // namespace cfgprof::test
