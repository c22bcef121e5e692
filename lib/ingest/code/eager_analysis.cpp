#include "ingest/code/eager_analysis.h"

#include <algorithm>

#include "analysis/estimate/analyser.h"
#include "base/log.h"
#include "storage/sqlite/function_sums.h"

namespace cfgprof {
namespace {
// Analysis gets a thirtieth of the default overhead budget of 1%.
constexpr int kProfiledTimePerAnalysisTime = 3000;
constexpr std::chrono::seconds kMaxAnalysisBudget{1};
}  // namespace

bool EagerAnalysis::DoneRanges::contains(FileOffset offset) const {
  const auto after = ends_.upper_bound(offset);
  return after != ends_.begin() && offset < std::prev(after)->second;
}

void EagerAnalysis::DoneRanges::add(FileRange range) {
  auto next = ends_.upper_bound(range.start);
  if (next != ends_.begin() && std::prev(next)->second >= range.start) range.start = (--next)->first;
  for (; next != ends_.end() && next->first <= range.end; next = ends_.erase(next)) {
    range.end = std::max(range.end, next->second);
  }
  ends_.emplace(range.start, range.end);
}

void EagerAnalysis::analyse_batch(SqliteWriter& store, const CollectedBatch& collected,
                                  const std::function<bool()>& must_stop) {
  std::erase_if(done_, [](const auto& entry) { return entry.first.expired(); });
  const Batch& batch = collected.batch;
  budget_ =
      std::min<Nanoseconds>(budget_ + batch.totals.profiled_cpu / kProfiledTimePerAnalysisTime, kMaxAnalysisBudget);
  if (budget_ <= Nanoseconds(0)) return;

  std::vector<const TickRow*> ticks;
  for (const EvidenceGroup& group : batch.evidence.groups) {
    for (const TickRow& tick : group.ticks) {
      const SharedFile& file = collected.files[index_of(tick.at.module)];
      const bool is_wanted = tick.role == TickRole::Sample && modules_.outline_of(file) != nullptr;
      if (is_wanted && !done_[file].contains(tick.at.offset)) ticks.push_back(&tick);
    }
  }
  std::ranges::sort(ticks, std::greater(), [](const TickRow* tick) { return tick->tally.count; });

  std::vector<std::size_t> hottest_first;
  std::vector<std::vector<FileOffset>> offsets(collected.files.size());
  for (const TickRow* tick : ticks) {
    const std::size_t index = index_of(tick->at.module);
    if (offsets[index].empty()) hottest_first.push_back(index);
    offsets[index].push_back(tick->at.offset);
  }
  for (const std::size_t index : hottest_first) {
    if (budget_ <= Nanoseconds(0) || must_stop()) return;
    analyse_file(store, collected.files[index], batch.evidence.modules[index], offsets[index]);
  }
}

/// A file that cannot be listed gets no ranges, and is not tried again.
void EagerAnalysis::store_function_ranges(SqliteWriter& store, const MappedFile& file, const Module& module) {
  if (holds_function_ranges(store.connection(), module).value_or(true)) return;
  std::ignore = add_function_ranges(store.connection(), module, analyser_.list_functions(file).value_or(Bytes()));
}

void EagerAnalysis::analyse_file(SqliteWriter& store, const SharedFile& file, const Module& module,
                                 std::span<const FileOffset> offsets) {
  const FileOutline& outline = *modules_.outline_of(file);
  if (store.stored_file_size(module) != outline.size) return;
  const Nanoseconds before = analyser_.cpu_time();
  // Hash it again, since a file that has been rewritten in place no longer matches the stored code.
  const Result<SampledAnalyses> analyses = analyser_.outline(*file).and_then([&](const FileOutline& now) {
    const bool is_same = now.code_hash == outline.code_hash && now.size == outline.size;
    if (is_same && is_rolled_up_) store_function_ranges(store, *file, module);
    return is_same ? analyser_.analyse(*file, offsets, budget_) : fail("it has been rewritten");
  });
  budget_ -= analyser_.cpu_time() - before;
  if (!analyses) {
    log_debug("{} is left for readers to analyse: {}", file->path, analyses.error().message);
    done_[file].add({FileOffset{0}, FileOffset{UINT64_MAX}});  // never try this file again
  } else if (store.add_analyses(module, outline.size, analyser_tag(Strategy::Heuristic), analyses->functions)) {
    for (const FileRange& range : analyses->covered) done_[file].add(range);
  }
}

}  // namespace cfgprof
