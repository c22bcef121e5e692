#include "model/row_accumulator.h"

#include <tsl/robin_map.h>

#include <algorithm>
#include <utility>

namespace cfgprof {
namespace {

/// Any row's key, in an order that sorts by module first.
struct Key {
  std::uint64_t modules = 0;
  std::uint64_t first = 0;
  std::uint64_t second = 0;

  friend auto operator<=>(const Key&, const Key&) = default;
};

struct KeyHash {
  std::size_t operator()(const Key& key) const {
    const std::uint64_t mixed = (key.first * 0x9e3779b97f4a7c15U) ^
                                ((key.second + (key.modules << 20) + (key.modules >> 32)) * 0xc2b2ae3d27d4eb4fU);
    return mixed ^ (mixed >> 32);
  }
};

Key key_of(const BranchRow& row) {
  return {index_of(row.from.module) << 32 | index_of(row.to.module), raw(row.from.offset), raw(row.to.offset)};
}
Key key_of(const RangeRow& row) { return {index_of(row.module), raw(row.start), raw(row.end)}; }
Key key_of(const TickRow& row) {
  const std::uint64_t flags = row.flags ? *row.flags + 1U : 0;
  return {index_of(row.at.module), raw(row.at.offset), static_cast<std::uint64_t>(row.role) << 32 | flags};
}

template <typename Row>
class Table {
 public:
  struct Entry {
    Row row;
    std::uint64_t last_trace = 0;
  };

  /// The entry with this row's key; a new one has no numbers yet.
  Entry& find(const Row& row) {
    const auto [position, is_new] = positions_.try_emplace(key_of(row), entries_.size());
    if (is_new) {
      Row& blank = entries_.emplace_back(Entry{row}).row;
      blank.tally = {};
      if constexpr (requires { blank.mispredictions; }) blank.mispredictions = 0;
    }
    return entries_[position->second];
  }

  Row& count(const Row& row, double weight, std::uint64_t trace) {
    Entry& entry = find(row);
    entry.row.tally += {.count = 1, .traces = entry.last_trace == trace ? 0U : 1U, .weight = weight};
    entry.last_trace = trace;
    return entry.row;
  }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }

  [[nodiscard]] std::vector<Row> sorted() const {
    std::vector<Row> rows;
    rows.reserve(entries_.size());
    for (const Entry& entry : entries_) rows.push_back(entry.row);
    std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) { return key_of(a) < key_of(b); });
    return rows;
  }

 private:
  tsl::robin_map<Key, std::size_t, KeyHash> positions_;
  std::vector<Entry> entries_;
};

}  // namespace

struct RowAccumulator::Tables {
  Table<BranchRow> branches;
  Table<RangeRow> ranges;
  Table<TickRow> ticks;
  std::uint64_t trace = 1;
};

RowAccumulator::RowAccumulator() : tables_(std::make_unique<Tables>()) {}
RowAccumulator::RowAccumulator(RowAccumulator&&) noexcept = default;
RowAccumulator& RowAccumulator::operator=(RowAccumulator&&) noexcept = default;
RowAccumulator::~RowAccumulator() = default;

void RowAccumulator::add(const BranchRow& row) {
  BranchRow& sum = tables_->branches.find(row).row;
  sum.tally += row.tally;
  sum.mispredictions = saturating_add(sum.mispredictions, row.mispredictions);
}

void RowAccumulator::add(const RangeRow& row) { tables_->ranges.find(row).row.tally += row.tally; }

void RowAccumulator::add(const TickRow& row) { tables_->ticks.find(row).row.tally += row.tally; }

void RowAccumulator::begin_trace() { ++tables_->trace; }

void RowAccumulator::count_branch(CodeLocation from, CodeLocation to, double weight, bool mispredicted) {
  tables_->branches.count({.from = from, .to = to}, weight, tables_->trace).mispredictions += mispredicted ? 1 : 0;
}

void RowAccumulator::count_range(ModuleIndex module, FileOffset start, FileOffset end, double weight) {
  tables_->ranges.count({.module = module, .start = start, .end = end}, weight, tables_->trace);
}

std::size_t RowAccumulator::row_count() const {
  return tables_->branches.size() + tables_->ranges.size() + tables_->ticks.size();
}

EvidenceGroup RowAccumulator::take(Source source, Labels labels) {
  const std::unique_ptr<Tables> full = std::exchange(tables_, std::make_unique<Tables>());
  return {.source = std::move(source),
          .labels = std::move(labels),
          .branches = full->branches.sorted(),
          .ranges = full->ranges.sorted(),
          .ticks = full->ticks.sorted()};
}

}  // namespace cfgprof
