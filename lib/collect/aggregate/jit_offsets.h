#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "model/code/address.h"

namespace cfgprof {

/// What an address in JIT code is wanted for.
enum class JitUse : std::uint8_t { Time, Branches };

/// The offsets of rows in one process's JIT code, until that code is named. The low bits are the run-time address.
/// Where a runtime says when it loaded its code, the high bits are a slice of time, since addresses are reused.
class JitOffsets {
 public:
  /// Times on the samples' clock.
  struct Slice {
    std::uint64_t start = UINT64_MAX;
    std::uint64_t end = UINT64_MAX;
  };

  JitOffsets() = default;
  /// With slices, the first of which begins at `start`.
  explicit JitOffsets(std::uint64_t start) : start_(start) {}

  /// Whether there is a slice for that time. They last for over an hour.
  [[nodiscard]] bool reaches(std::uint64_t time) const { return slice_at(time) >> (64 - kAddressBits) == 0; }

  /// Absent for an address that is too high to leave room for the slice.
  [[nodiscard]] std::optional<FileOffset> offset_of(RuntimeAddress address, std::uint64_t time, JitUse use) const {
    if (raw(address) >> kAddressBits != 0) return std::nullopt;
    return FileOffset{(slice_at(time) & ~(slices_for(use) - 1)) << kAddressBits | raw(address)};
  }

  static RuntimeAddress address_of(FileOffset offset) {
    return RuntimeAddress{raw(offset) & ((std::uint64_t{1} << kAddressBits) - 1)};
  }

  /// Without slices, it is the end of time.
  [[nodiscard]] Slice slice_of(FileOffset offset, JitUse use) const {
    if (!start_) return {};
    const std::uint64_t start = *start_ + (raw(offset) >> kAddressBits << kSliceBits);
    return {start, start + (slices_for(use) << kSliceBits)};
  }

 private:
  static constexpr int kAddressBits = 48;
  static constexpr int kSliceBits = 26;  // 67 ms

  /// A sample has hundreds of branches, and those of different slices cannot share a row. So theirs last a second.
  static constexpr std::uint64_t slices_for(JitUse use) { return use == JitUse::Branches ? 16 : 1; }

  [[nodiscard]] std::uint64_t slice_at(std::uint64_t time) const {
    return start_ ? (std::max(time, *start_) - *start_) >> kSliceBits : 0;
  }

  std::optional<std::uint64_t> start_;
};

}  // namespace cfgprof
