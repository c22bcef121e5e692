#include "ingest/jit/jit_index.h"

#include <random>

#include "support/check.h"
#include "support/properties.h"

namespace cfgprof::test {
namespace {

JitEntry loaded_at(std::uint64_t start, std::uint32_t size, std::uint64_t time, std::uint32_t position) {
  return {.start = RuntimeAddress{start}, .time = time, .size = size, .position = position, .name_position = position};
}

/// Zero for no entry.
std::uint32_t name_at(const JitIndex& index, std::uint64_t address, std::uint64_t time = UINT64_MAX) {
  const JitEntry* const found = index.find(std::array{JitQuery{RuntimeAddress{address}, time}}).at(0);
  return found == nullptr ? 0 : found->name_position;
}

TEST_CASE("an address belongs to the last code that was put there before the time") {
  rc::prop("as a search of all entries says", [](std::uint64_t seed) {
    std::mt19937_64 random(seed);
    JitScan scan;
    std::uint64_t time = 0;
    for (std::uint32_t position = 1; position < 30; ++position, time += random() % 3) {
      scan.entries.push_back(
          loaded_at(random() % 100, static_cast<std::uint32_t>(1 + (random() % 20)), time, position));
    }
    std::vector<JitQuery> queries(50);
    for (JitQuery& query : queries) query = {RuntimeAddress{random() % 120}, random() % 40};
    JitIndex index;
    index.add(scan);
    const std::vector<const JitEntry*> found = index.find(queries);
    for (std::size_t place = 0; place < queries.size(); ++place) {
      const JitQuery query = queries[place];
      std::uint32_t expected = 0;
      for (const JitEntry& entry : scan.entries) {
        if (entry.start <= query.address && query.address < entry.end() && entry.time < query.time) {
          expected = entry.position;
        }
      }
      RC_ASSERT((found[place] == nullptr ? 0 : found[place]->position) == expected);
    }
  });
}

TEST_CASE("moved code keeps its name, from an earlier scan or the same one") {
  JitIndex index;
  index.add({.entries = {loaded_at(100, 10, 1, 1)}});
  index.add({.entries = {loaded_at(200, 10, 2, 2), loaded_at(100, 10, 3, 3), loaded_at(300, 10, 4, 4)},
             .moves = {{0, RuntimeAddress{100}}, {2, RuntimeAddress{200}}}});
  CHECK(name_at(index, 205, 2) == 0);
  CHECK(name_at(index, 205) == 1);
  CHECK(name_at(index, 305) == 1);
  CHECK(name_at(index, 105) == 3);
}

TEST_CASE("a full index forgets replaced code first, and wanted code last") {
  JitIndex index;
  index.add({.entries = {loaded_at(0, 10, 1, 1), loaded_at(100, 10, 2, 2), loaded_at(105, 10, 3, 3),
                         loaded_at(200, 10, 4, 4), loaded_at(0, 10, 9, 5)}});
  const std::array wanted{JitQuery{RuntimeAddress{5}, 8}};
  CHECK(index.shrink(4, wanted));
  CHECK(name_at(index, 102) == 0);
  CHECK(name_at(index, 107) == 3);
  CHECK_FALSE(index.shrink(3, wanted));
  CHECK(name_at(index, 107) == 0);
  CHECK(name_at(index, 5, 8) == 1);
  CHECK(name_at(index, 5) == 5);
  CHECK(name_at(index, 200) == 4);
}

}  // namespace
}  // namespace cfgprof::test
