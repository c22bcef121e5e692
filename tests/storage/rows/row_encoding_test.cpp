#include "storage/rows/row_encoding.h"

#include <random>

#include "support/check.h"

namespace cfgprof::test {
namespace {

TEST_CASE("each kind of row is found by its stored name and number") {
  for (const RowKindInfo& each : kRowKinds) {
    CHECK(&info_of(each.kind) == &each);
    CHECK(row_kind_named(each.name) == each.kind);
    CHECK(row_kind_numbered(static_cast<std::uint8_t>(each.kind)) == each.kind);
  }
  CHECK(!row_kind_named("later"));
  CHECK(!row_kind_numbered(0));
  CHECK(!row_kind_numbered(kRowKinds.size() + 1));
}

TEST_CASE("a tick is encoded as released databases hold it") {
  const EvidenceGroup group{.ticks = {{{module_index(0), FileOffset{7}}, TickRole::TraceEnd, 0x40, {}}}};
  std::vector<std::uint64_t> values;
  for_each_flat_row(group, [&](const RowSet& set, const FlatRow& row) {
    values = {static_cast<std::uint64_t>(set.kind), raw(row.second), row.extra, to_server_row(set.kind, row).second};
  });
  CHECK(values == std::vector<std::uint64_t>{3, 7, (0x41 << 2) | 2, 0x41});
}

TEST_CASE("rows of every kind survive the encodings of both stores") {
  std::mt19937_64 random(GENERATE(1, 2, 3));
  const auto place = [&] { return CodeLocation{module_index(random() % 3), FileOffset{random() >> (random() % 64)}}; };
  const auto tally = [&] { return Tally{random() >> 8, random() >> 8, static_cast<double>(random() % 999)}; };
  RowAccumulator rows;
  for (int i = 0; i < 100; ++i) {
    rows.add(BranchRow{place(), place(), tally(), random() >> 8});
    rows.add(RangeRow{place().module, place().offset, place().offset, tally()});
    TickRow tick{.at = place(), .role = static_cast<TickRole>(random() % 3), .tally = tally()};
    if (i % 4 != 0) tick.flags = i % 4 == 1 ? 0 : static_cast<std::uint16_t>(random());
    rows.add(tick);
  }
  const EvidenceGroup original = rows.take({}, {});

  std::map<RowSet, std::vector<FlatRow>> sets;
  RowAccumulator through_server;
  for_each_flat_row(original, [&](const RowSet& set, const FlatRow& row) {
    sets[set].push_back(row);
    add_flat_row(through_server, set, from_server_row(set.kind, to_server_row(set.kind, row)));
  });
  EvidenceGroup appended;
  for (const auto& [set, flat] : sets) append_flat_rows(appended, set, flat);
  CHECK((appended == original));
  CHECK((through_server.take({}, {}) == original));
}

}  // namespace
}  // namespace cfgprof::test
