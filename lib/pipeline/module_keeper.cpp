#include "pipeline/module_keeper.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "collect/clocks.h"
#include "pipeline/analyser.h"

namespace cfgprof {
namespace {

// A thirtieth of the default overhead budget.
constexpr int kProfiledPerAnalysisTime = 3000;
constexpr std::chrono::seconds kMaxAllowance{1};
constexpr int kMostTimeouts = 3;
constexpr std::chrono::seconds kWaryTime{30};
constexpr std::chrono::milliseconds kWaryLimit{250};

}  // namespace

bool ModuleKeeper::Entry::has_analysed(FileOffset offset) const {
  const auto after = analysed.upper_bound(offset);
  return after != analysed.begin() && offset < std::prev(after)->second;
}

void ModuleKeeper::Entry::mark_analysed(FileRange range) {
  auto next = analysed.upper_bound(range.start);
  if (next != analysed.begin() && std::prev(next)->second >= range.start) range.start = (--next)->first;
  for (; next != analysed.end() && next->first <= range.end; next = analysed.erase(next)) {
    range.end = std::max(range.end, next->second);
  }
  analysed.emplace(range.start, range.end);
}

const Module& ModuleKeeper::keep(const File& file) {
  const auto [position, is_new] = entries_.try_emplace(file);
  Entry& entry = position->second;
  if (is_new) {
    const std::string place = file->origin.empty() ? file->path : file->origin + ':' + file->path;
    entry.module = {.identity = identity_from_path(place), .path = file->path, .kind = file->kind};
    entry.code_pending = file->file.is_open();
  }
  const bool wary = monotonic_time() < wary_until_;
  if ((wary && entry.was_slow) || !std::exchange(entry.code_pending, false)) return entry.module;

  const Result<FileOutline> outline = analyser_.outline(*file, wary ? kWaryLimit : SandboxedAnalyser::kOutlineLimit);
  if (!outline) {
    entry.was_slow = outline.error().system_code == ETIMEDOUT;
    if (entry.was_slow && !wary) {
      ++entry.timeouts;
      wary_until_ = std::exchange(last_timeout_ends_, monotonic_time() + kWaryTime);
    }
    entry.code_pending = entry.was_slow && entry.timeouts < kMostTimeouts;
    spdlog::log(entry.code_pending ? spdlog::level::debug : spdlog::level::warn,
                "samples in {} are kept without its code: {}", file->path, outline.error().message);
  } else if (entry.code_hash.empty() || outline->code_hash == entry.code_hash) {  // else it has been rewritten
    store_code(*file, entry, *outline);
  }
  return entry.module;
}

void ModuleKeeper::store_code(const MappedFile& file, Entry& entry, FileOutline outline) {
  const Result<> stored = archive_code(store_, outline, file.file.get(), max_code_bytes_);
  entry.module = outline.module;
  entry.code_hash = outline.code_hash;
  entry.file_size = outline.size;
  entry.code_stored = entry.analysable = stored.has_value();
  entry.code_pending = !stored && stored.error().system_code != 0;
  // A failing store is reported once, when it refuses a batch.
  if (!stored && !entry.code_pending) spdlog::warn("{}", stored.error().message);
}

/// Until a build has samples, a daemon that shares the database takes it for unused. From then on it is safe.
void ModuleKeeper::restore_pruned_code(const File& file) {
  Entry& entry = entries_[file];
  if (entry.code_stored && store_.stored_file_size(entry.module).value_or(entry.file_size) < entry.file_size) {
    entry.code_stored = entry.analysable = false;
    entry.code_pending = true;
    entry.analysed.clear();
  }
  if (entry.code_pending && !entry.was_slow) keep(file);
}

void ModuleKeeper::analyse_sampled(const CollectedBatch& collected, const std::function<bool()>& must_yield) {
  for (const File& file : collected.files) restore_pruned_code(file);
  allowance_ =
      std::min<Nanoseconds>(allowance_ + collected.batch.totals.profiled_cpu / kProfiledPerAnalysisTime, kMaxAllowance);
  if (allowance_ <= Nanoseconds(0)) return;

  std::vector<const TickRow*> ticks;
  for (const EvidenceGroup& group : collected.batch.evidence.groups) {
    for (const TickRow& tick : group.ticks) {
      const Entry& entry = entries_[collected.files[index_of(tick.at.module)]];
      if (tick.role == TickRole::Sample && entry.analysable && !entry.has_analysed(tick.at.offset)) {
        ticks.push_back(&tick);
      }
    }
  }
  std::ranges::sort(ticks, std::greater(), [](const TickRow* tick) { return tick->tally.count; });

  std::vector<ModuleIndex> hottest_first;
  std::map<ModuleIndex, std::vector<FileOffset>> offsets;
  for (const TickRow* tick : ticks) {
    if (!offsets.contains(tick->at.module)) hottest_first.push_back(tick->at.module);
    offsets[tick->at.module].push_back(tick->at.offset);
  }
  for (const ModuleIndex module : hottest_first) {
    const File& file = collected.files[index_of(module)];
    if (allowance_ > Nanoseconds(0) && !must_yield()) analyse(*file, entries_[file], offsets[module]);
  }
}

void ModuleKeeper::analyse(const MappedFile& file, Entry& entry, std::span<const FileOffset> offsets) {
  const Nanoseconds before = analyser_.cpu_time();
  // A file that was rewritten in place since it was stored is another build by now.
  const Result<SampledAnalyses> analyses = analyser_.outline(file).and_then([&](const FileOutline& now) {
    const bool is_same = now.code_hash == entry.code_hash && now.size == entry.file_size;
    return is_same ? analyser_.analyse(file, offsets, allowance_) : fail("it has been rewritten");
  });
  allowance_ -= analyser_.cpu_time() - before;
  if (!analyses) {
    spdlog::debug("{} is left for readers to analyse: {}", file.path, analyses.error().message);
    entry.analysable = false;
  } else if (store_.add_analyses(entry.module, entry.file_size, analyser_tag(Strategy::Heuristic),
                                 analyses->functions)) {
    for (const FileRange& range : analyses->covered) entry.mark_analysed(range);
  }
}

bool ModuleKeeper::holds(const std::string& identity) const {
  return std::ranges::any_of(entries_, [&](const auto& entry) { return entry.second.module.identity == identity; });
}

void ModuleKeeper::forget_closed_files() {
  std::erase_if(entries_, [](const auto& entry) { return entry.first.expired(); });
}

}  // namespace cfgprof
