#include "model/evidence/row_accumulator.h"

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "support/check.h"

namespace cfgprof::test {

TEST_CASE("rows have the sums of an ordered map, however keys collide and the table grows") {
  const unsigned offsets = GENERATE(2U, 30U, 300U);
  std::mt19937 random(offsets);
  // Small numbers are the likelier, so that some rows are hot. The key of all zeros is among them.
  const auto pick = [&](unsigned limit) { return random() % (1 + random() % limit); };
  const auto location = [&] { return CodeLocation{module_index(pick(3)), FileOffset{pick(offsets)}}; };

  RowAccumulator rows;
  std::map<std::tuple<ModuleIndex, ModuleIndex, FileOffset, FileOffset>, BranchRow> sums;
  for (int trace = 0; trace < 500; ++trace) {
    std::vector<SeenBranch> branches;
    std::set<const BranchRow*> in_trace;
    for (auto left = pick(100); left > 0; --left) {
      const CodeLocation from = location();
      const CodeLocation to = location();
      const auto mispredictions = static_cast<std::uint8_t>(random() % 3);
      branches.push_back({from.module, to.module, from.offset, to.offset, mispredictions});
      BranchRow& sum =
          sums.try_emplace({from.module, to.module, from.offset, to.offset}, BranchRow{from, to}).first->second;
      sum.tally += {.count = 1, .traces = in_trace.insert(&sum).second ? 1U : 0U, .weight = 0.5};
      sum.mispredictions += mispredictions;
    }
    rows.begin_trace();
    rows.count_branches(std::span(branches).first(branches.size() / 2), 0.5);
    rows.count_branches(std::span(branches).subspan(branches.size() / 2), 0.5);
  }
  CHECK(rows.row_count() == sums.size());
  CHECK(std::ranges::equal(rows.take({}, {}).branches, sums, {}, {}, [](const auto& entry) { return entry.second; }));
  CHECK(rows.row_count() == 0);
}

TEST_CASE("ticks are kept apart by role and flags") {
  const CodeLocation at{module_index(7), FileOffset{0x10}};
  const Tally once{.count = 1, .traces = 1, .weight = 2};
  const std::vector<TickRow> ticks{{at, TickRole::Sample, std::nullopt, once},
                                   {at, TickRole::Sample, 0, once},
                                   {at, TickRole::Sample, 0xffff, once},
                                   {at, TickRole::TraceEnd, std::nullopt, once}};
  RowAccumulator rows;
  for (const TickRow& tick : ticks) rows.add(tick);
  CHECK(rows.take({}, {}).ticks == ticks);
}

}  // namespace cfgprof::test
