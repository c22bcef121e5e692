#include "ingest/code/module_keeper.h"

#include <algorithm>

#include "analysis/estimate/analyser.h"
#include "base/clocks.h"
#include "base/log.h"

namespace cfgprof {
namespace {

// A thirtieth of the default overhead budget.
constexpr int kProfiledPerAnalysisTime = 3000;
constexpr std::chrono::seconds kMaxAllowance{1};
constexpr int kMaxTimeouts = 3;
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

ModuleKeeper::Entry& ModuleKeeper::entry_of(const File& file) {
  const auto [position, is_new] = entries_.try_emplace(file);
  Entry& entry = position->second;
  if (is_new) {
    const std::string place = file->origin.empty() ? file->path : file->origin + ':' + file->path;
    entry.module = {.identity = identity_from_path(place), .path = file->path, .kind = file->kind};
    if (!file->file.is_open()) entry.state = State::Unreadable;
  }
  return entry;
}

void ModuleKeeper::identify(const File& file) {
  Entry& entry = entry_of(file);
  const bool wary = monotonic_time() < wary_until_;
  if (entry.state != State::New && (entry.state != State::TooSlow || wary)) return;

  Result<FileOutline> outline = analyser_.outline(*file, wary ? kWaryLimit : SandboxedAnalyser::kOutlineLimit);
  if (outline) {
    entry.state = State::Identified;
    entry.module = outline->module;
    entry.outline = std::move(*outline);
    entry.analysable = true;
    return;
  }
  const bool timed_out = outline.error().system_code == ETIMEDOUT;
  if (timed_out && !wary) {
    ++entry.timeouts;
    wary_until_ = std::exchange(last_timeout_ends_, monotonic_time() + kWaryTime);
  }
  entry.state = timed_out && entry.timeouts < kMaxTimeouts ? State::TooSlow : State::Unreadable;
  (entry.state == State::TooSlow ? log_debug : log_warning)("samples in {} are kept without its code: {}", file->path,
                                                            outline.error().message);
}

const FileOutline* ModuleKeeper::outline_of(const File& file) const {
  const auto found = entries_.find(file);
  return found != entries_.end() && found->second.state == State::Identified ? &found->second.outline : nullptr;
}

Result<Module> ModuleKeeper::claim(SqliteWriter& store, const File& file) {
  Entry& entry = entry_of(file);
  if (entry.state == State::Identified) {
    ASSIGN_OR_RETURN(entry.module, store.claim_code(entry.outline.module, entry.outline.code_hash));
  }
  return entry.module;
}

void ModuleKeeper::analyse_sampled(SqliteWriter& store, const CollectedBatch& collected,
                                   const std::function<bool()>& must_yield) {
  allowance_ =
      std::min<Nanoseconds>(allowance_ + collected.batch.totals.profiled_cpu / kProfiledPerAnalysisTime, kMaxAllowance);
  if (allowance_ <= Nanoseconds(0)) return;

  std::vector<const TickRow*> ticks;
  for (const EvidenceGroup& group : collected.batch.evidence.groups) {
    for (const TickRow& tick : group.ticks) {
      const Entry& entry = entry_of(collected.files[index_of(tick.at.module)]);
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
    if (allowance_ > Nanoseconds(0) && !must_yield()) analyse(store, *file, entry_of(file), offsets[module]);
  }
}

void ModuleKeeper::analyse(SqliteWriter& store, const MappedFile& file, Entry& entry,
                           std::span<const FileOffset> offsets) {
  if (store.stored_file_size(entry.module) != entry.outline.size) return;
  const Nanoseconds before = analyser_.cpu_time();
  // A file that was rewritten in place since it was stored is another build by now.
  const Result<SampledAnalyses> analyses = analyser_.outline(file).and_then([&](const FileOutline& now) {
    const bool is_same = now.code_hash == entry.outline.code_hash && now.size == entry.outline.size;
    return is_same ? analyser_.analyse(file, offsets, allowance_) : fail("it has been rewritten");
  });
  allowance_ -= analyser_.cpu_time() - before;
  if (!analyses) {
    log_debug("{} is left for readers to analyse: {}", file.path, analyses.error().message);
    entry.analysable = false;
  } else if (store.add_analyses(entry.module, entry.outline.size, analyser_tag(Strategy::Heuristic),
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
