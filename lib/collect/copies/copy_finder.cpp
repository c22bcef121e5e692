#include "collect/copies/copy_finder.h"

#include <algorithm>

#include "base/clocks.h"
#include "collect/process/file_finder.h"

namespace cfgprof {
namespace {

// An attempt takes about 200 µs without a search, and a search about 0.4 µs for each KiB. So in the long run, a sample
// in a JIT's code pays about 1 µs.
constexpr std::int64_t kSamplesPerAttempt = 1000;
constexpr std::int64_t kMaxAttemptCredit = 16 * kSamplesPerAttempt;
constexpr std::int64_t kSearchedBytesPerSample = 2 << 10;
constexpr std::int64_t kMaxSearchCredit = 8 << 20;
constexpr std::int64_t kMaxBytesOfOneSearch = 256 << 20;
constexpr std::int64_t kBytesChargedPerFile = 64 << 10;
// Comparing takes about as long as searching. Its credit is for all processes together, since any of them can make
// copies without end.
constexpr std::int64_t kComparedBytesPerMillisecond = 2 << 10;

constexpr Nanoseconds kRoundInterval = std::chrono::milliseconds(50);
constexpr int kMaxIntervalDoublings = 5;
constexpr int kMaxProbes = 3;
constexpr std::size_t kMaxWatches = 1024;

bool is_same_memory(const Mapping& known, const Mapping& present, RuntimeAddress address) {
  return known.code->path == present.code->path && known.offset_of(address) == present.offset_of(address);
}

/// Whether some executable memory has left the place where the kernel reported it, as mremap makes it do.
bool has_moved_memory(const AddressSpace& space, const ProcessView& view) {
  return std::ranges::any_of(space.by_end(), [&](const auto& each) {
    return each.second.code->backing == Backing::Memory && view.code_at(each.second.range.start) == nullptr;
  });
}

std::vector<Mapping> mappings_of_copy(std::span<const CopiedRange> ranges, const MappedCode& original,
                                      bool is_writable) {
  const auto code = std::make_shared<MappedCode>(MappedCode{
      .path = original.path, .file = original.file, .backing = is_writable ? Backing::WritableCopy : Backing::Copy});
  std::vector<Mapping> mappings;
  for (const CopiedRange& each : ranges) mappings.push_back({each.range, each.offset, code});
  return mappings;
}

}  // namespace

CopyFinder::CopyFinder(const SystemFiles& system, ProcessTable& processes, std::function<bool(pid_t)> admits)
    : system_(system), processes_(processes), admits_(std::move(admits)), credited_until_(monotonic_time()) {}

void CopyFinder::on_sample(const SampleRecord& sample) {
  const RecordContext& context = sample.context;
  if (context.pid == 0) return;
  const Process& process = processes_.get(context.pid);
  const bool is_in_user_mode = !is_in_kernel(sample);
  if (is_in_user_mode && process.space->find(sample.ip) == nullptr) processes_.refresh(process.pid);
  if (!process.space->may_hold_copies()) return;

  Watch& watch = watch_of(process);
  if (const Nanoseconds now = monotonic_time(); now >= watch.next_round) {
    watch.next_round = now + kRoundInterval * (1 << watch.fruitless_checks);
    watch.checked.clear();
    probe_replacements(watch, process, context);
  }
  if (!is_in_user_mode) return;
  // Each step gets a copy of the mapping, since it may replace the original.
  if (const Mapping* mapping = process.space->find(sample.ip))
    check_still_there(watch, process, Mapping(*mapping), sample);
  const Mapping* found = process.space->find(sample.ip);
  if (found == nullptr || found->code->backing != Backing::Memory) return;
  const Mapping mapping = *found;
  const bool is_known_runtime = process.space->maps_jvm() || process.space->jitdump();
  if (is_known_runtime && !mapping.code->replaces_file) return;
  if (recognise(watch, mapping, sample.ip, context) == Verdict::NoCopy) {
    mapping.code->foreign_pages.insert(CodePage::start_of(sample.ip));
  }
}

CopyFinder::Watch& CopyFinder::watch_of(const Process& process) {
  if (watches_.size() > kMaxWatches) watches_.clear();
  Watch& watch = watches_[process.pid];
  if (watch.program != process.space->first_code()) watch = {process.space->first_code(), kMaxAttemptCredit};
  return watch;
}

std::optional<ProcessView> CopyFinder::view_of(const RecordContext& sample) const {
  std::optional<ProcessView> view = ProcessView::open(system_, sample);
  // Since the sample, the process may have become one that is excluded.
  if (view && !admits_(sample.pid)) return std::nullopt;
  return view;
}

void CopyFinder::probe_replacements(Watch& watch, const Process& process, const RecordContext& sample) {
  if (!process.space->has_replaced_files()) return;
  for (const auto& [end, mapping] : process.space->by_end()) {
    MappedCode& code = *mapping.code;
    // The program may still be filling the memory, so one failure settles nothing.
    if (code.backing != Backing::Memory || !code.replaces_file || !code.copies.empty() || code.probes == kMaxProbes)
      continue;
    ++code.probes;
    recognise(watch, Mapping(mapping), mapping.range.start, sample);
    return;  // the mappings may have changed
  }
}

void CopyFinder::check_still_there(Watch& watch, const Process& process, const Mapping& mapping,
                                   const SampleRecord& sample) {
  const Backing backing = mapping.code->backing;
  if (mapping.code->kind != ModuleKind::File || (backing != Backing::File && backing != Backing::WritableCopy)) return;
  if (std::ranges::count(watch.checked, mapping.range.start) != 0) return;
  watch.checked.push_back(mapping.range.start);
  if (backing == Backing::File && is_still_mapped(system_, mapping, sample.context.tid)) return;

  const std::optional<ProcessView> view = view_of(sample.context);
  const MapRecord* now = view ? view->code_at(sample.ip) : nullptr;
  const auto has_gone = [&](const Mapping& present) {
    if (present.code->backing != Backing::Memory || is_same_memory(mapping, present, sample.ip)) return false;
    // Any other change has a record, which will come at the right time.
    if (backing == Backing::File) return has_moved_memory(*process.space, *view);
    const std::optional<CodePage> page = CodePage::read(view->memory(), sample.ip);
    const FileDescriptor file = open_mapped_file(system_, processes_, mapping, sample.context);
    if (!page || !file.is_open()) return false;
    const std::optional<CopiedRange> same = page->match(file, mapping.range.start, mapping.offset);
    return !same || !same->range.contains(sample.ip);
  };
  if (now != nullptr && has_gone(Mapping::of(*now))) {
    processes_.add_mapping(process.pid, Mapping::of(*now));
    return;
  }
  watch.fruitless_checks = std::min(watch.fruitless_checks + 1, kMaxIntervalDoublings);
  // A loader may map a whole library as code, and then its data over a part. The quick check needs the exact range.
  if (now != nullptr && backing == Backing::File && is_same_memory(mapping, Mapping::of(*now), sample.ip) &&
      now->range.start >= mapping.range.start && now->range.end <= mapping.range.end) {
    processes_.add_mapping(process.pid, {now->range, now->offset, mapping.code});
  }
}

CopyFinder::Verdict CopyFinder::recognise(Watch& watch, const Mapping& mapping, RuntimeAddress address,
                                          const RecordContext& sample) {
  MappedCode& code = *mapping.code;
  // Another child of the same parent may have found it.
  const auto holds_address = [&](const Mapping& copy) { return copy.range.contains(address); };
  if (std::ranges::none_of(code.copies, holds_address)) {
    if (search_credits_.size() > kMaxWatches) search_credits_.clear();
    SearchCredits& credits =
        search_credits_.try_emplace(watch.program->path, SearchCredits{kMaxSearchCredit, kMaxSearchCredit})
            .first->second;
    std::int64_t& search_credit = code.replaces_file ? credits.in_place_of_file : credits.elsewhere;
    search_credit = std::min(search_credit + kSearchedBytesPerSample, kMaxSearchCredit);
    watch.attempt_credit = std::min(watch.attempt_credit + 1, kMaxAttemptCredit);
    const bool can_afford = watch.attempt_credit >= kSamplesPerAttempt && (search_credit > 0 || code.replaces_file);
    if (!can_afford || code.foreign_pages.contains(CodePage::start_of(address))) return Verdict::NotLookedAt;

    const std::optional<ProcessView> view = view_of(sample);
    const std::vector<Mapping> found =
        view ? find_copy(*view, mapping, address, sample, search_credit) : std::vector<Mapping>();
    code.copies.insert(code.copies.end(), found.begin(), found.end());
    const bool is_copy = std::ranges::any_of(found, holds_address);
    if (!is_copy || comparison_credit_ <= 0) watch.attempt_credit -= kSamplesPerAttempt;
    if (!is_copy) return view ? Verdict::NoCopy : Verdict::NotLookedAt;
  }
  for (const Mapping& copy : code.copies) {
    const AddressRange<RuntimeAddress> shared{std::max(copy.range.start, mapping.range.start),
                                              std::min(copy.range.end, mapping.range.end)};
    if (shared.start < shared.end)
      processes_.add_mapping(sample.pid, {shared, copy.offset_of(shared.start), copy.code});
  }
  return Verdict::Copy;
}

void CopyFinder::add_comparison_credit() {
  const auto passed = std::chrono::floor<std::chrono::milliseconds>(monotonic_time() - credited_until_);
  credited_until_ += passed;
  comparison_credit_ =
      std::min(comparison_credit_ + passed.count() * kComparedBytesPerMillisecond, kMaxComparisonCredit);
}

std::vector<Mapping> CopyFinder::find_copy(const ProcessView& view, const Mapping& mapping, RuntimeAddress address,
                                           const RecordContext& sample, std::int64_t& search_credit) {
  const MapRecord* now = view.code_at(address);
  if (now == nullptr || !is_same_memory(mapping, Mapping::of(*now), address)) return {};
  if (mapping.code->kind == ModuleKind::File && view.is_loaded(*now)) {
    mapping.code->backing = Backing::File;
    return {};
  }
  const std::optional<CodePage> page = CodePage::read(view.memory(), address);
  if (!page) return {};
  const auto extend = [&](const Mapping& original, const FileDescriptor& file, const CopiedRange& found) {
    const AddressRange<RuntimeAddress> within{
        std::max(CodePage::start_of(mapping.range.start), now->range.start),
        std::min(CodePage::start_of(mapping.range.end + (CodePage::kBytes - 1)), now->range.end)};
    add_comparison_credit();
    return mappings_of_copy(whole_copy(view.memory(), within, file, found, comparison_credit_), *original.code,
                            now->is_writable);
  };

  const bool replaces_file = mapping.code->replaces_file;
  for (const Mapping& neighbour : replaces_file ? view.neighbours_of(*now) : std::vector<Mapping>()) {
    const FileDescriptor file = open_mapped_file(system_, processes_, neighbour, sample);
    if (const auto found = page->match(file, neighbour.range.start, neighbour.offset))
      return extend(neighbour, file, *found);
  }
  if (search_credit <= 0) return {};
  std::int64_t allowance = kMaxBytesOfOneSearch;
  for (const CopySource& source : view.sources_for(*now, replaces_file)) {
    if (allowance <= 0) break;
    allowance -= kBytesChargedPerFile;
    const FileDescriptor file = open_mapped_file(system_, processes_, source.mapping, sample);
    if (const auto found = page->search(file, source.part, source.alignment, allowance))
      return extend(source.mapping, file, *found);
  }
  search_credit -= kMaxBytesOfOneSearch - allowance;
  return {};
}

}  // namespace cfgprof
