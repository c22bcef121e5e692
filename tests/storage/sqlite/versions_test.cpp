#include <elf.h>

#include "base/bytes/byte_writer.h"
#include "base/bytes/compression.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/sqlite_reader.h"
#include "storage/sqlite/upkeep/merge.h"
#include "support/check.h"
#include "support/paths.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

std::string restore(int version, const TempDir& folder) {
  std::string path = folder / "old.db";
  const std::string dump =
      must(read_file(source_path(fmt::format("tests/storage/sqlite/databases/version_{}.sql", version))));
  must(must(Connection::open(path, Connection::Access::Write)).script(dump));
  return path;
}

std::string columns_and_indexes(Connection database) {
  std::string text;
  must(database.each_row(
      "SELECT s.name || '.' || c.name || ' ' || c.type FROM sqlite_schema s, pragma_table_info(s.name) c UNION "
      "SELECT s.name || '.' || c.name FROM sqlite_schema s, pragma_index_info(s.name) c ORDER BY 1",
      {}, [&](const SqlRow& row) { text += row.text(0) + '\n'; }));
  return text;
}

TEST_CASE("a database of any version is read whole, before and after a writer has migrated it") {
  const TempDir folder;
  const std::string path = restore(GENERATE(1, 2, 3), folder);
  if (GENERATE(false, true)) must(open_for_writing(path));
  const auto reader = must(open_sqlite_reader(path));

  const DatabaseSummary summary = must(reader->summary());
  CHECK(summary.runs == 2);
  CHECK(summary.totals.kept == 146);
  CHECK(summary.totals.dropped == NamedCounts{{"lost", 3}});
  CHECK(summary.totals.dropped_branches == NamedCounts{{"no-mapping", 2}});

  const std::string identity = must(reader->builds({})).at(0).summary.module.identity;
  const Evidence evidence = must(reader->evidence({}, identity, EvidenceDetail::Everything));
  CHECK(evidence.modules.at(0).architecture == Architecture::X86_64);
  REQUIRE(evidence.groups.size() == 2);
  const auto at = [](std::uint64_t offset) { return decltype(BranchRow::from){module_index(0), FileOffset{offset}}; };
  const EvidenceGroup& hardware = evidence.groups[0];
  CHECK(hardware.source == Source{SourceKind::Hardware, "branches", PeriodUnit::TakenBranches, true});
  CHECK(hardware.branches == std::vector<BranchRow>{{at(0x1008), at(0x100d), {1200, 100, 1.2e6}, 12},
                                                    {at(0x100f), at(0x1005), {1600, 100, 1.6e6}, 0}});
  REQUIRE(hardware.ranges.size() == 3);
  CHECK(hardware.ranges[1] == RangeRow{module_index(0), FileOffset{0x1005}, FileOffset{0x100f}, {400, 100, 4e5}});
  for (const EvidenceGroup& group : evidence.groups) CHECK(group.source.weighting == 1);
  const TickRow& tick = evidence.groups[1].ticks.at(0);
  CHECK(tick.at == at(0x1008));
  CHECK(tick.flags == 0);
  CHECK(tick.tally.count == 17);
}

Bytes compressed_elf_header(std::uint8_t elf_class, std::uint16_t machine) {
  ByteWriter out;
  out.write(Elf64_Ehdr{.e_ident = {0x7f, 'E', 'L', 'F', elf_class, ELFDATA2LSB}, .e_machine = machine});
  return compress(out.view());
}

TEST_CASE("an old database gets architectures from its ELF headers, and CPU ids from its CPU names") {
  const TempDir folder;
  std::string path = restore(GENERATE(1, 2), folder);
  {
    Connection old = must(Connection::open(path, Connection::Access::Write));
    must(old.run("UPDATE run_facts SET value = 'AMD EPYC 7R13' WHERE name = 'cpu-model'"));
    for (std::int64_t id = 2;
         const Bytes& chunk : {compressed_elf_header(ELFCLASS64, EM_AARCH64), compressed_elf_header(ELFCLASS32, EM_386),
                               compressed_elf_header(ELFCLASS32, EM_X86_64), Bytes{1, 2, 3}, Bytes()}) {
      must(old.run("INSERT INTO modules VALUES (?1, 'content:' || ?1, 'file', '/bin/a', '', NULL, NULL)", {id}));
      if (!chunk.empty()) must(old.run("INSERT INTO code VALUES (?, 64, 0, ?)", {id, ByteView(chunk)}));
      ++id;
    }
  }
  SECTION("when it is only read") {}
  SECTION("when it is migrated") { must(open_for_writing(path)); }
  SECTION("when it is merged into another") {
    must(merge_databases(folder / "merged.db", {&path, 1}));
    path = folder / "merged.db";
  }
  const auto reader = must(open_sqlite_reader(path));
  const std::vector<StoredBuild> builds = must(reader->builds({}));
  std::string architectures;
  for (const StoredBuild& each : builds)
    architectures += fmt::format("[{}]", name_of(each.summary.module.architecture));
  CHECK(architectures == "[x86_64][aarch64][][][][]");
  CHECK(must(reader->cpu_model({}, builds[0].summary.module.identity)) ==
        CpuModel{"AMD EPYC 7R13", "AuthenticAMD,25,1"});
}

TEST_CASE("only a database of version 3 or later can have kernel time") {
  const TempDir folder;
  const int version = GENERATE(1, 2, 3);
  Connection database = must(open_for_writing(restore(version, folder)));
  CHECK(must(database.integer("SELECT sum(samples) FROM binary_time WHERE user_time_only")) ==
        (version < 3 ? 146 : 100));
  CHECK(must(database.integer("SELECT total(cpu_seconds) FROM binary_time WHERE binary_path = '[kernel]'")) ==
        (version < 3 ? 0 : 2));
}

TEST_CASE("only a database of version 3 or later can have stacks and named functions") {
  const TempDir folder;
  const int version = GENERATE(1, 2, 3);
  const auto reader = must(open_sqlite_reader(restore(version, folder)));
  const Evidence stacks = must(reader->stacks({}));
  const std::vector<NamedFunction> functions = must(reader->named_functions({}, "path:[jit]"));
  if (version < 3) {
    CHECK(stacks == Evidence{});
    CHECK(functions.empty());
    return;
  }
  const CodeLocation in_file{module_index(0), FileOffset{0x1008}};
  const CodeLocation in_jit{module_index(1), FileOffset{5ULL << 60}};
  CHECK(stacks.groups.at(0).source.has_stacks);
  CHECK(stacks.groups.at(0).stacks == StackTree{{"main"},
                                                {{.kind = FrameKind::Thread},
                                                 {0, FrameKind::Truncated},
                                                 {1, FrameKind::Code, in_file, 17, 17e6},
                                                 {0, FrameKind::Code, in_file},
                                                 {3, FrameKind::Code, in_jit, 2, 2e6}}});
  const CompiledCode code{{0x90, 0xc3}, {"a.js"}, {{1, 0, 7, 2}}};
  CHECK(functions == std::vector{NamedFunction{in_jit.offset, "compiled", std::make_shared<CompiledCode>(code)}});
}

TEST_CASE("to a reader, a database of any version has the columns of a new one") {
  const TempDir folder;
  Connection old = must(open_for_reading(restore(GENERATE(1, 2), folder)));
  must(must(open_for_writing(folder / "new.db"))
           .each_row(
               "SELECT s.name, c.name FROM sqlite_schema s, pragma_table_info(s.name) c WHERE s.type = 'table'", {},
               [&](const SqlRow& row) { return old.run(fmt::format("SELECT {} FROM {}", row.text(1), row.text(0))); }));
}

TEST_CASE("a migration keeps labels, the shipping queue, and the user's own views") {
  const TempDir folder;
  const std::string path = restore(2, folder);
  must(must(Connection::open(path, Connection::Access::Write)).run("CREATE VIEW mine AS SELECT * FROM binary_time"));
  Connection database = must(open_for_writing(path));
  CHECK(must(database.integer("SELECT samples FROM mine WHERE command = 'every_fourth'")) == 46);
  CHECK(must(database.integer("SELECT count(*) FROM unshipped, shipping WHERE NOT paused")) == 1);
  CHECK(must(database.integer("SELECT count(*) FROM pragma_foreign_key_check")) == 0);
}

TEST_CASE("a migrated database of any version has the tables and indexes of a new one") {
  const TempDir folder;
  const std::string fresh = columns_and_indexes(must(open_for_writing(folder / "new.db")));
  CHECK_THAT(fresh, Catch::Contains("evidence_by_window.time_window"));
  CHECK(columns_and_indexes(must(open_for_writing(restore(GENERATE(1, 2, 3), folder)))) == fresh);
}

}  // namespace
}  // namespace cfgprof::test
