#pragma once

#include <array>
#include <optional>

#include "collect/aggregate/aggregator.h"

namespace cfgprof {

/// Why a part of a sample was not kept. docs/reference/import.md explains each.
enum class BranchFault : std::uint8_t {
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

/// Those of one sample.
class BranchFaults {
 public:
  void note(BranchFault fault) { ++counts_[static_cast<std::size_t>(fault)]; }
  void add_to(NamedCounts& counts) const;

 private:
  std::array<std::uint32_t, static_cast<std::size_t>(BranchFault::SampleAddress) + 1> counts_{};
};

/// Whether branches in code without a file are kept, by their run-time addresses. Those mean nothing once the process
/// has ended, so a collector that runs for weeks is better off without the rows.
enum class AnonymousBranches : std::uint8_t { Drop, Keep };

constexpr RuntimeAddress kKernelStart{std::uint64_t{1} << 63};

/// Where a branch leaves or lands, or why that is unknown.
struct BranchEnd {
  ModuleIndex module{};
  FileOffset offset{};
  std::optional<BranchFault> fault = BranchFault::ZeroEntry;
};

/// Places the addresses of one sample's branches.
class EndLocator {
 public:
  EndLocator(const SampleRecord& sample, const Process& process, Aggregator& aggregator, AnonymousBranches anonymous)
      : sample_(sample), process_(process), aggregator_(aggregator), anonymous_(anonymous) {}

  BranchEnd locate(RuntimeAddress address) {
    if (raw(address) - raw(last_.start) >= last_.size) [[unlikely]] {
      if (const std::optional<BranchFault> fault = move_to(address)) return {.fault = fault};
    }
    return {last_.location.module, last_.location.offset + (address - last_.start), std::nullopt};
  }

 private:
  /// Addresses that are all usable, and lie in one mapping.
  struct Stretch {
    RuntimeAddress start{};
    std::uint64_t size = 0;
    CodeLocation location;  // of the start
  };

  std::optional<BranchFault> move_to(RuntimeAddress address) {
    if (raw(address) == 0) return BranchFault::ZeroEntry;
    if (address >= kKernelStart) return BranchFault::KernelEnd;
    const Mapping* const mapping = process_.space->find(address);
    if (mapping == nullptr) return BranchFault::NoMapping;
    if (mapping->code->kind == ModuleKind::Anonymous && anonymous_ == AnonymousBranches::Drop) {
      return BranchFault::AnonymousCode;
    }
    const RuntimeAddress start = std::max(mapping->range.start, RuntimeAddress{1});
    last_ = {start, std::min(mapping->range.end, kKernelStart) - start,
             aggregator_.locate(*mapping, start, sample_.context)};
    return std::nullopt;
  }

  const SampleRecord& sample_;
  const Process& process_;
  Aggregator& aggregator_;
  AnonymousBranches anonymous_;
  Stretch last_;  // it most often holds the next address too
};

}  // namespace cfgprof
