#pragma once

#include <optional>

#include "collect/aggregate/aggregator.h"

namespace cfgprof {

/// Whether branches in code that no file or jitdump holds are kept, by their run-time addresses. Those mean nothing
/// once the process has ended, so a collector that runs for weeks is better off without the rows.
enum class AnonymousBranches : std::uint8_t { Drop, Keep };

constexpr RuntimeAddress kKernelStart{std::uint64_t{1} << 63};

/// Where a branch leaves or lands, or why that is unknown.
struct BranchEnd {
  ModuleIndex module{};
  FileOffset offset{};
  std::optional<BranchDropReason> drop_reason = BranchDropReason::ZeroEntry;
};

/// Translates the addresses of one sample's branches to modules and file offsets.
class BranchEndLocator {
 public:
  /// The usable addresses of one mapping.
  struct CachedMapping {
    RuntimeAddress start{};
    std::uint64_t size = 0;
    CodeLocation location;  // of the start
  };

  BranchEndLocator(const SampleRecord& sample, const Process& process, Aggregator& aggregator,
                   AnonymousBranches anonymous)
      : sample_(sample), process_(process), aggregator_(aggregator), anonymous_(anonymous) {}

  BranchEnd locate(RuntimeAddress address) {
    if (raw(address) - raw(last_.start) >= last_.size) [[unlikely]] {
      if (const std::optional<BranchDropReason> drop_reason = move_to(address)) return {.drop_reason = drop_reason};
    }
    return {last_.location.module, last_.location.offset + (address - last_.start), std::nullopt};
  }

  /// That of the last address which could be located.
  [[nodiscard]] CachedMapping last_mapping() const { return last_; }

 private:
  std::optional<BranchDropReason> move_to(RuntimeAddress address) {
    if (raw(address) == 0) return BranchDropReason::ZeroEntry;
    if (address >= kKernelStart) return BranchDropReason::KernelEnd;
    const Mapping* const mapping = process_.space->find(address);
    if (mapping == nullptr) return BranchDropReason::NoMapping;
    const RuntimeAddress start = std::max(mapping->range.start, RuntimeAddress{1});
    const std::optional<CodeLocation> location = mapping->code->kind == ModuleKind::Anonymous
                                                     ? locate_anonymous(*mapping, start)
                                                     : aggregator_.locate(*mapping, start, sample_.context);
    if (!location) return BranchDropReason::AnonymousCode;
    last_ = {start, std::min(mapping->range.end, kKernelStart) - start, *location};
    return std::nullopt;
  }

  std::optional<CodeLocation> locate_anonymous(const Mapping& mapping, RuntimeAddress address) {
    if (const auto in_jit = aggregator_.locate_jit(address, sample_.context, JitUse::Branches)) return in_jit;
    if (anonymous_ == AnonymousBranches::Drop) return std::nullopt;
    return CodeLocation{aggregator_.locate(mapping, address, sample_.context).module, mapping.offset_of(address)};
  }

  const SampleRecord& sample_;
  const Process& process_;
  Aggregator& aggregator_;
  AnonymousBranches anonymous_;
  CachedMapping last_;  // cached, since it most often holds the next address too
};

}  // namespace cfgprof
