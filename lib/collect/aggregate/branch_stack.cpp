#include "collect/aggregate/branch_stack.h"

#include <algorithm>
#include <array>
#include <utility>

namespace cfgprof {
namespace {

constexpr std::string_view kFilteredStack = "filtered-stack";

bool is_zero(RuntimeAddress address) { return raw(address) == 0; }
bool in_kernel(RuntimeAddress address) { return address >= kKernelStart; }
bool is_padding(const BranchEntry& entry) { return is_zero(entry.from) && is_zero(entry.to); }
bool same_branch(const BranchEntry& a, const BranchEntry& b) { return a.from == b.from && a.to == b.to; }

/// Skylake and its descendants often write the newest entry twice. A loop with one taken branch looks the same.
bool newest_is_doubled(std::span<const BranchEntry> stack) {
  constexpr std::size_t kSkylakeDepth = 32;
  constexpr std::uint64_t kMaxStraightLoop = 4096;
  if (stack.size() < 2 || !same_branch(stack[0], stack[1])) return false;
  const BranchEntry newest = stack[0];
  // If one end is hidden, as an interrupt's is, any code can have run between the two entries.
  if (is_zero(newest.from) || is_zero(newest.to) || in_kernel(newest.from) || in_kernel(newest.to)) return false;
  if (newest.to > newest.from) return true;  // a forward jump cannot repeat without another taken branch

  const auto repeats = [&](const BranchEntry& a, const BranchEntry& b) {
    return same_branch(a, newest) && same_branch(b, newest);
  };
  if (std::adjacent_find(stack.begin() + 1, stack.end(), repeats) != stack.end()) return false;
  const bool may_be_skylake = stack.size() == kSkylakeDepth && stack[1].cycles() != 0;
  return may_be_skylake || newest.from - newest.to > kMaxStraightLoop;
}

/// The quick way for most entries: takes the first ones, for as long as they stay in the mapping of `newer` and have
/// nothing to drop. Each gives a branch and a range. Returns their number.
std::size_t add_plain_entries(std::span<const BranchEntry> entries, const BranchEndLocator::CachedMapping mapping,
                              FileOffset& newer, SeenBranch* branches, SeenRange* ranges) {
  const auto [module, base] = mapping.location;
  FileOffset end = newer;
  std::size_t count = 0;
  for (; count < entries.size(); ++count) {
    const BranchEntry entry = entries[count];
    const std::uint64_t from = entry.from - mapping.start;
    const std::uint64_t to = entry.to - mapping.start;
    if (from >= mapping.size || to >= mapping.size || base + to > end || entry.on_wrong_path() || entry.aborted())
      break;
    branches[count] = {module, module, base + from, base + to, static_cast<std::uint8_t>(entry.mispredicted())};
    ranges[count] = {module, base + to, end};
    end = base + from;
  }
  newer = end;
  return count;
}

/// Turns one sample's branch stack into branch and range rows.
class StackWalk {
 public:
  StackWalk(const Source& source, const SampleRecord& sample, Aggregator& aggregator, AnonymousBranches anonymous)
      : source_(source),
        sample_(sample),
        aggregator_(aggregator),
        process_(aggregator.process_of(sample)),
        ends_(sample, process_, aggregator, anonymous) {}

  void run() {
    std::span<const BranchEntry> stack = sample_.branches;
    if (newest_is_doubled(stack)) {
      aggregator_.drop_part(BranchDropReason::DoubledNewest);
      stack = stack.subspan(1);
    }
    const auto length = static_cast<double>(
        std::ranges::count_if(stack, [](const BranchEntry& e) { return !is_padding(e) && !e.on_wrong_path(); }));
    // N branches have N - 1 ranges between them, and each list stands for the whole period.
    branch_weight_ = static_cast<double>(sample_.period) / std::max(length, 1.0);
    range_weight_ = static_cast<double>(sample_.period) / std::max(length - 1, 1.0);

    BranchEnd newer;
    while (!stack.empty()) {
      const std::size_t size = std::min(stack.size(), kEntriesAtOnce);
      newer = add_entries(stack.first(size), newer);
      stack = stack.subspan(size);
    }
  }

  [[nodiscard]] bool added_rows() const { return rows_ != nullptr; }

 private:
  static constexpr std::size_t kEntriesAtOnce = 32;

  /// `newer` is the source address of the entry before these. Returns that of the last of them.
  BranchEnd add_entries(std::span<const BranchEntry> entries, BranchEnd newer) {
    // Reused, since clearing them for each sample would cost as much as filling them.
    thread_local std::array<SeenBranch, kEntriesAtOnce> branches;
    thread_local std::array<SeenRange, kEntriesAtOnce> ranges;
    std::size_t branch_count = 0;
    std::size_t range_count = 0;
    while (!entries.empty()) {
      const BranchEntry& entry = entries.front();
      entries = entries.subspan(1);
      // A wrong-path branch never retired, so the entries on either side of it are neighbours.
      if (entry.on_wrong_path()) {
        aggregator_.drop_part(BranchDropReason::WrongPath);
        continue;
      }
      const BranchEnd to = ends_.locate(entry.to);
      const BranchEnd from = ends_.locate(entry.from);
      if (admits_branch(entry, from, to)) {
        branches[branch_count++] = {from.module, to.module, from.offset, to.offset,
                                    static_cast<std::uint8_t>(entry.mispredicted())};
      }
      if (admits_range(to, newer)) ranges[range_count++] = {to.module, to.offset, newer.offset};
      newer = from;
      if (from.drop_reason) continue;
      const std::size_t plain = add_plain_entries(entries, ends_.last_mapping(), newer.offset,
                                                  branches.data() + branch_count, ranges.data() + range_count);
      entries = entries.subspan(plain);
      branch_count += plain;
      range_count += plain;
    }
    if (branch_count + range_count > 0) {
      rows().count_branches(std::span(branches).first(branch_count), branch_weight_);
      rows().count_ranges(std::span(ranges).first(range_count), range_weight_);
    }
    return newer;
  }

  bool refuse(BranchDropReason drop_reason) {
    aggregator_.drop_part(drop_reason);
    return false;
  }

  bool admits_branch(const BranchEntry& entry, const BranchEnd& from, const BranchEnd& to) {
    if (from.drop_reason) return refuse(*from.drop_reason);
    if (to.drop_reason) return refuse(*to.drop_reason);
    return !entry.aborted() || refuse(BranchDropReason::Aborted);
  }

  bool admits_range(const BranchEnd& start, const BranchEnd& end) {
    if (start.drop_reason || end.drop_reason) return false;  // counted with its branch
    if (start.module != end.module) return refuse(BranchDropReason::SplitRange);
    return start.offset <= end.offset || refuse(BranchDropReason::BackwardRange);
  }

  RowAccumulator& rows() {
    if (rows_ == nullptr) {
      rows_ = &aggregator_.rows_of(source_, process_);
      rows_->begin_trace();
    }
    return *rows_;
  }

  const Source& source_;
  const SampleRecord& sample_;
  Aggregator& aggregator_;
  const Process& process_;
  BranchEndLocator ends_;
  double branch_weight_ = 0;
  double range_weight_ = 0;
  RowAccumulator* rows_ = nullptr;
};

}  // namespace

void add_branch_sample(const Source& source, const SampleRecord& sample, Aggregator& aggregator,
                       AnonymousBranches anonymous) {
  // A guest's addresses are not those of the process that runs it.
  if (sample.mode == CpuMode::GuestKernel || sample.mode == CpuMode::GuestUser) {
    aggregator.add_sample(source, sample, std::nullopt);
    return;
  }
  if (const std::optional<DropReason> reason = aggregator.origin().left_out) {
    aggregator.drop(*reason);
    return;
  }
  // The sample's own mode does not apply to its entries: one taken in the kernel can hold the user code that led there.
  const std::optional<DropReason> no_tick = aggregator.add_tick(source, sample, std::nullopt);
  StackWalk walk(source, sample, aggregator, anonymous);
  walk.run();
  if (no_tick && !walk.added_rows()) {
    aggregator.drop(*no_tick);
  } else {
    ++aggregator.totals().kept;
    if (no_tick) aggregator.drop_part(BranchDropReason::SampleAddress);
  }
}

std::optional<std::string_view> unusable_stack_reason(std::uint64_t branch_sample_type) {
  constexpr std::uint64_t kNarrowFilters =
      PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN | PERF_SAMPLE_BRANCH_IND_CALL |
      PERF_SAMPLE_BRANCH_ABORT_TX | PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL;
  // Stacks that perf makes from a trace name no filter at all.
  const bool all = (branch_sample_type & PERF_SAMPLE_BRANCH_ANY) != 0 || (branch_sample_type & kNarrowFilters) == 0;
  return all ? std::nullopt : std::optional(kFilteredStack);
}

std::optional<std::string> dropped_branches_warning(const CollectionTotals& totals) {
  if (totals.dropped_branches.empty()) return std::nullopt;
  std::string text = "dropped from branch stacks:";
  std::string_view separator;
  bool unusable = false;
  for (const auto& [reason, count] : totals.dropped_branches) {
    text += fmt::format("{} {} {}", std::exchange(separator, ","), count, reason);
    unusable = unusable || reason == kFilteredStack;
  }
  if (unusable) text += "; only stacks of all taken branches give counts, so record with `perf record -b`";
  return text;
}

}  // namespace cfgprof
