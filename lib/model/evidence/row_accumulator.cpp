#include "model/evidence/row_accumulator.h"

#include <array>
#include <utility>

namespace cfgprof {
namespace {

RowKey branch_key(CodeLocation from, CodeLocation to) {
  return {index_of(from.module) << 32 | index_of(to.module), raw(from.offset), raw(to.offset)};
}

BranchRow branch_row(const RowTable::Sum& sum) {
  return {.from = {module_index(sum.key.modules >> 32), FileOffset{sum.key.first}},
          .to = {module_index(sum.key.modules & UINT32_MAX), FileOffset{sum.key.second}},
          .tally = sum.tally,
          .mispredictions = sum.mispredictions};
}

RowKey range_key(ModuleIndex module, FileOffset start, FileOffset end) {
  return {index_of(module), raw(start), raw(end)};
}

RangeRow range_row(const RowTable::Sum& sum) {
  return {module_index(sum.key.modules), FileOffset{sum.key.first}, FileOffset{sum.key.second}, sum.tally};
}

RowKey tick_key(const TickRow& row) {
  const std::uint64_t flags = row.flags ? *row.flags + 1U : 0;
  return {index_of(row.at.module), raw(row.at.offset), static_cast<std::uint64_t>(row.role) << 32 | flags};
}

TickRow tick_row(const RowTable::Sum& sum) {
  TickRow row{.at = {module_index(sum.key.modules), FileOffset{sum.key.first}},
              .role = static_cast<TickRole>(sum.key.second >> 32),
              .tally = sum.tally};
  if (const std::uint64_t flags = sum.key.second & UINT32_MAX; flags != 0) {
    row.flags = static_cast<std::uint16_t>(flags - 1);
  }
  return row;
}

template <typename Row>
std::vector<Row> take_rows(RowTable& table, Row (*row_of)(const RowTable::Sum&)) {
  std::vector<Row> rows;
  rows.reserve(table.size());
  for (const RowTable::Sum& sum : table.take()) rows.push_back(row_of(sum));
  return rows;
}

}  // namespace

void RowAccumulator::add(const BranchRow& row) {
  branches_.add(branch_key(row.from, row.to), row.tally, row.mispredictions);
}

void RowAccumulator::add(const RangeRow& row) { ranges_.add(range_key(row.module, row.start, row.end), row.tally); }

void RowAccumulator::add(const TickRow& row) { ticks_.add(tick_key(row), row.tally); }

void RowAccumulator::begin_trace() {
  branches_.begin_trace();
  ranges_.begin_trace();
}

void RowAccumulator::count_branch(CodeLocation from, CodeLocation to, double weight, std::uint8_t mispredictions) {
  count_branches(std::array{SeenBranch{from.module, to.module, from.offset, to.offset, mispredictions}}, weight);
}

void RowAccumulator::count_range(ModuleIndex module, FileOffset start, FileOffset end, double weight) {
  count_ranges(std::array{SeenRange{module, start, end}}, weight);
}

void RowAccumulator::count_branches(std::span<const SeenBranch> branches, double weight) {
  branches_.count(branches, weight, [](const SeenBranch& seen) {
    return branch_key({seen.from_module, seen.from}, {seen.to_module, seen.to});
  });
}

void RowAccumulator::count_ranges(std::span<const SeenRange> ranges, double weight) {
  ranges_.count(ranges, weight, [](const SeenRange& seen) { return range_key(seen.module, seen.start, seen.end); });
}

std::size_t RowAccumulator::row_count() const {
  return branches_.size() + ranges_.size() + ticks_.size() + stacks_.frame_count();
}

EvidenceGroup RowAccumulator::take(Source source, Labels labels) {
  return {.source = std::move(source),
          .labels = std::move(labels),
          .branches = take_rows(branches_, branch_row),
          .ranges = take_rows(ranges_, range_row),
          .ticks = take_rows(ticks_, tick_row),
          .stacks = stacks_.take()};
}

}  // namespace cfgprof
