#include <algorithm>

#include "storage/sqlite/sqlite_reader.h"
#include "storage/sqlite/sqlite_writer.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

Timestamp second(int seconds) { return Timestamp(std::chrono::seconds(seconds)); }

TickRow tick(std::size_t module, std::uint64_t offset, double weight, TickRole role = TickRole::Sample) {
  return {.at = {module_index(module), FileOffset{offset}}, .role = role, .tally = {1, 1, weight}};
}

/// Host `a` has two windows in the first minute, and `b` one in the second.
class TwoHosts {
 protected:
  TwoHosts() {
    SqliteWriter store = must(SqliteWriter::open(folder_ / "db"));
    for (const auto& [host, start] : {std::pair("a", 0), std::pair("a", 10), std::pair("b", 70)}) {
      const EvidenceGroup group{
          .labels = {{"host", host}, {"unit", "web"}},
          .ticks = {tick(0, 0x10, 1), tick(0, 0x10, 100, TickRole::TraceStart), tick(0, 0x20, 2), tick(1, 0x10, 4)}};
      must(store.add_batch({host, "record", host}, start,
                           {.window = {second(start), second(start + 10)},
                            .evidence = {{{.identity = "build-id:ab"}, {.identity = "build-id:cd"}}, {group}},
                            .totals = {.kept = 3,
                                       .dropped = {{"excluded", 9}, {"lost", 1}, {"no-mapping", 1}},
                                       .dropped_branches = {{"no-mapping", 50}},
                                       .profiled_cpu = Nanoseconds(700),
                                       .added_cpu = Nanoseconds(7)}}));
    }
  }

  [[nodiscard]] std::unique_ptr<EvidenceReader> reader() const { return must(open_sqlite_reader(folder_ / "db")); }

 private:
  TempDir folder_;
};

TEST_CASE_METHOD(TwoHosts, "each label's value has the samples of all modules, or of those that are chosen") {
  const auto weights = [&](const Selection& selection, const ChosenBuilds& builds = {}) {
    std::map<std::string, double> by_value;
    for (const LabelExposure& each : must(reader()->label_exposures(selection, builds)))
      by_value[each.value] += each.weight;
    return by_value;
  };
  CHECK(weights({}) == std::map<std::string, double>{{"a", 14}, {"b", 7}, {"web", 21}});
  CHECK(weights({.labels = {{"host", "b"}}}) == std::map<std::string, double>{{"b", 7}, {"web", 7}});
  CHECK(weights({}, std::vector<std::string>{"build-id:cd"}) ==
        std::map<std::string, double>{{"a", 8}, {"b", 4}, {"web", 12}});
}

TEST_CASE_METHOD(TwoHosts, "the history sums each step, and the parts within it") {
  const std::vector<CodePart> parts{{"build-id:ab", {{FileOffset{0x10}, FileOffset{0x20}}}},
                                    {"build-id:cd", {{FileOffset{0}, FileOffset{1}}, {FileOffset{8}, FileOffset{99}}}}};
  std::vector<HistoryRow> rows = must(reader()->history({}, std::nullopt, std::chrono::minutes(1), parts));
  std::ranges::sort(rows, std::greater(), &HistoryRow::weight);
  REQUIRE(rows.size() == 2);
  CHECK((rows[0].window == TimeRange{second(0), second(20)}));
  CHECK(rows[0].weight == 14);
  CHECK(rows[0].part_weights == std::vector<double>{2, 8});
  CHECK(rows[1].part_weights == std::vector<double>{1, 4});
}

TEST_CASE_METHOD(TwoHosts, "a host's health sums its batches within the selected times") {
  CHECK(must(reader()->health({})).size() == 2);
  const std::vector<HostHealth> hosts = must(reader()->health({.until = second(60)}));
  REQUIRE(hosts.size() == 1);
  CHECK((hosts[0].seen == TimeRange{second(0), second(20)}));
  CHECK(hosts[0].kept == 6);
  CHECK(hosts[0].dropped == 4);
  CHECK(hosts[0].profiled_cpu.count() == 1400);
  CHECK(hosts[0].added_cpu.count() == 14);
}

}  // namespace
}  // namespace cfgprof::test
