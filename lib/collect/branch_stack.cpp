#include "collect/branch_stack.h"

#include <algorithm>
#include <array>
#include <utility>

namespace cfgprof {
namespace {

/// Why a part of a sample was not kept. docs/import.md explains each.
enum class Fault : std::uint8_t {
  ZeroEntry,
  WrongPath,
  DoubledNewest,
  Aborted,
  KernelEnd,
  NoMapping,
  AnonymousCode,
  BackwardRange,
  SplitRange,
  SampleAddress,
};

// Databases hold these names, so none may change.
constexpr std::array<std::string_view, 10> kFaultNames{
    "zero-entry", "wrong-path",     "doubled-newest", "aborted-transaction", "kernel-end",
    "no-mapping", "anonymous-code", "backward-range", "split-range",         "sample-address"};
constexpr std::string_view kCallStack = "call-stack";
constexpr std::string_view kFilteredStack = "filtered-stack";

bool is_zero(RuntimeAddress address) { return raw(address) == 0; }
bool in_kernel(RuntimeAddress address) { return raw(address) >> 63 != 0; }
bool is_padding(const BranchEntry& entry) { return is_zero(entry.from) && is_zero(entry.to); }
bool same_branch(const BranchEntry& a, const BranchEntry& b) { return a.from == b.from && a.to == b.to; }

/// Skylake and its descendants often write the newest entry twice. A loop with one taken branch looks the same.
bool newest_is_doubled(std::span<const BranchEntry> stack) {
  constexpr std::size_t kSkylakeDepth = 32;
  constexpr std::uint64_t kLongestStraightLoop = 4096;
  if (stack.size() < 2 || !same_branch(stack[0], stack[1])) return false;
  const BranchEntry newest = stack[0];
  // With an end unseen, such as an interrupt's, anything can have run between the two.
  if (is_zero(newest.from) || is_zero(newest.to) || in_kernel(newest.from) || in_kernel(newest.to)) return false;
  if (newest.to > newest.from) return true;  // no straight run leads back to it

  const auto repeats = [&](const BranchEntry& a, const BranchEntry& b) {
    return same_branch(a, newest) && same_branch(b, newest);
  };
  if (std::adjacent_find(stack.begin() + 1, stack.end(), repeats) != stack.end()) return false;
  const bool may_be_skylake = stack.size() == kSkylakeDepth && stack[1].cycles() != 0;
  return may_be_skylake || newest.from - newest.to > kLongestStraightLoop;
}

/// Turns one sample's stack into rows.
class StackWalk {
 public:
  StackWalk(const Source& source, const SampleRecord& sample, Aggregator& aggregator, AnonymousBranches anonymous)
      : source_(source),
        sample_(sample),
        aggregator_(aggregator),
        process_(aggregator.process_of(sample)),
        anonymous_(anonymous) {}

  void run() {
    std::span<const BranchEntry> stack = sample_.branches;
    if (newest_is_doubled(stack)) {
      note(Fault::DoubledNewest);
      stack = stack.subspan(1);
    }
    const auto length = static_cast<double>(
        std::ranges::count_if(stack, [](const BranchEntry& e) { return !is_padding(e) && !e.on_wrong_path(); }));
    // N branches have N - 1 ranges between them, and each list stands for the whole period.
    branch_weight_ = static_cast<double>(sample_.period) / std::max(length, 1.0);
    range_weight_ = static_cast<double>(sample_.period) / std::max(length - 1, 1.0);

    End newer;
    for (const BranchEntry& entry : stack) {
      // It never retired, so the entries on either side of it are neighbours.
      if (entry.on_wrong_path()) {
        note(Fault::WrongPath);
        continue;
      }
      const End to = locate(entry.to);
      const End from = locate(entry.from);
      add_branch(entry, from, to);
      if (!to.fault && !newer.fault) add_range(to, newer);
      newer = from;
    }
  }

  [[nodiscard]] bool added_rows() const { return rows_ != nullptr; }
  void note(Fault fault) { ++faults_[static_cast<std::size_t>(fault)]; }

  void add_faults_to(NamedCounts& counts) const {
    for (std::size_t fault = 0; fault < faults_.size(); ++fault) {
      if (faults_[fault] != 0) counts[std::string(kFaultNames[fault])] += faults_[fault];
    }
  }

 private:
  struct End {
    CodeLocation location;
    std::optional<Fault> fault = Fault::ZeroEntry;
  };

  End locate(RuntimeAddress address) {
    if (is_zero(address)) return {};
    if (in_kernel(address)) return {.fault = Fault::KernelEnd};
    if (mapping_ == nullptr || !mapping_->range.contains(address)) {
      mapping_ = process_.space->find(address);
      if (mapping_ == nullptr) return {.fault = Fault::NoMapping};
      module_ = aggregator_.locate(*mapping_, address, sample_.context).module;
    }
    if (mapping_->code->kind == ModuleKind::Anonymous && anonymous_ == AnonymousBranches::Drop) {
      return {.fault = Fault::AnonymousCode};
    }
    return {{module_, mapping_->offset_of(address)}, std::nullopt};
  }

  void add_branch(const BranchEntry& entry, const End& from, const End& to) {
    if (from.fault || to.fault) {
      note(from.fault ? *from.fault : *to.fault);
    } else if (entry.aborted()) {
      note(Fault::Aborted);
    } else {
      rows().count_branch(from.location, to.location, branch_weight_, entry.mispredicted());
    }
  }

  void add_range(const End& start, const End& end) {
    if (start.location.module != end.location.module) {
      note(Fault::SplitRange);
    } else if (start.location.offset > end.location.offset) {
      note(Fault::BackwardRange);
    } else {
      rows().count_range(start.location.module, start.location.offset, end.location.offset, range_weight_);
    }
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
  AnonymousBranches anonymous_;
  double branch_weight_ = 0;
  double range_weight_ = 0;
  RowAccumulator* rows_ = nullptr;
  const Mapping* mapping_ = nullptr;  // the last one found, which most often holds the next address too
  ModuleIndex module_{};
  std::array<std::uint32_t, kFaultNames.size()> faults_{};
};

}  // namespace

void add_branch_sample(const Source& source, const SampleRecord& sample, Aggregator& aggregator,
                       AnonymousBranches anonymous) {
  // A guest's addresses are not those of the process that runs it.
  if (sample.mode == CpuMode::GuestKernel || sample.mode == CpuMode::GuestUser) {
    aggregator.drop(DropReason::NotUserMode);
    return;
  }
  // The sample's own mode says nothing of its entries: one taken in the kernel can hold the user code that led there.
  const std::optional<DropReason> no_tick = aggregator.add_tick(source, sample, std::nullopt);
  StackWalk walk(source, sample, aggregator, anonymous);
  walk.run();
  if (no_tick && !walk.added_rows()) {
    aggregator.drop(*no_tick);
  } else {
    ++aggregator.totals().kept;
    if (no_tick) walk.note(Fault::SampleAddress);
  }
  walk.add_faults_to(aggregator.totals().dropped_branches);
}

std::optional<std::string_view> unusable_stack_reason(std::uint64_t branch_sample_type) {
  constexpr std::uint64_t kNarrowFilters =
      PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN | PERF_SAMPLE_BRANCH_IND_CALL |
      PERF_SAMPLE_BRANCH_ABORT_TX | PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL;
  if ((branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0) return kCallStack;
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
    unusable = unusable || reason == kCallStack || reason == kFilteredStack;
  }
  if (unusable) text += "; only stacks of all taken branches give counts, so record with `perf record -b`";
  return text;
}

}  // namespace cfgprof
