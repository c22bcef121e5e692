#include "storage/rows/evidence_sum.h"

#include <random>

#include "support/check.h"

namespace cfgprof::test {
namespace {

TEST_CASE("blobs that are summed in parallel give the same sums as a map") {
  constexpr std::uint64_t kPlaces = 60'000;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  EvidenceSum sum(nullptr);
  std::map<FileOffset, Tally> expected;
  // Enough blobs to use every lane, and some of them twice.
  for (std::size_t bytes = 0; bytes < (std::size_t{3} << 20);) {
    EvidenceGroup group;
    for (std::uint64_t place = 0; place < kPlaces; place += 1 + (random() % 8)) {
      const std::uint64_t count = 1 + (random() % 1'000'000'000);
      const Tally tally{.count = count, .traces = 1 + (random() % count), .weight = 2};
      group.ranges.push_back({module_index(0), FileOffset{place}, FileOffset{place + 1}, tally});
      expected[FileOffset{place}] += tally;
    }
    for (const PackedRows& packed : pack_rows(group)) {
      REQUIRE(sum.add({}, packed.set, packed.bytes));
      bytes += packed.bytes.size();
    }
  }
  const Result<std::vector<EvidenceGroup>> groups = sum.finish();
  REQUIRE(groups);
  CHECK(std::ranges::equal(groups->at(0).ranges, expected, [](const RangeRow& row, const auto& each) {
    return row.start == each.first && row.tally == each.second;
  }));
}

}  // namespace
}  // namespace cfgprof::test
