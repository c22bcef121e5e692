#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "model/code/address.h"

namespace cfgprof {

/// Where unwinding a stack stopped. docs/reference/collecting/stacks.md explains each.
enum class StackEnd : std::uint8_t { Whole, CopyEnded, NoRules, NoCopy, ChainEnded, UnwinderFailed };

constexpr std::string_view name_of(StackEnd end) {
  // Databases and metrics hold these names, so none may change.
  constexpr std::array<std::string_view, 6> kNames{"whole",   "copy-ended",  "no-rules",
                                                   "no-copy", "chain-ended", "unwinder-failed"};
  return kNames.at(static_cast<std::size_t>(end));
}

struct UnwoundStack {
  /// More than fit in the largest copy of a stack, so only a circular one has this many.
  static constexpr std::size_t kMaxCallers = 1 << 14;

  /// Those of the first frame, innermost first. Each is a byte of a call, or an instruction that a signal interrupted.
  std::vector<RuntimeAddress> callers;
  StackEnd end = StackEnd::Whole;
};

}  // namespace cfgprof
