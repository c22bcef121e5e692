#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/code/address.h"

namespace cfgprof {

/// Clang's pseudo-probes: marks that it puts on blocks and calls before it optimises, and that take no instruction.
struct ProbeTable {
  struct Function {
    std::string name;
    std::uint64_t checksum = 0;  // of its CFG; Clang uses it to detect a stale profile
  };
  /// A function's own body, or one inlined copy of it.
  struct Scope {
    std::uint32_t function = 0;
    std::optional<std::uint32_t> parent;  // an earlier index in `scopes`
    std::uint32_t call = 0;               // the number of the parent's probe for the inlined call
  };
  struct Probe {
    ElfAddress address{};
    std::uint32_t scope = 0;
    std::uint32_t number = 0;  // 1 for the function's entry
    bool is_call = false;
  };

  std::vector<Function> functions;
  std::vector<Scope> scopes;
  std::vector<Probe> probes;  // by address

  [[nodiscard]] std::span<const Probe> probes_in(ElfRange range) const {
    const auto first = std::ranges::lower_bound(probes, range.start, {}, &Probe::address);
    return {first, std::ranges::lower_bound(first, probes.end(), range.end, {}, &Probe::address)};
  }
};

/// Code that is inlined deeper is left out of profiles for compilers.
constexpr std::uint32_t kMaxInlineDepth = 200;

}  // namespace cfgprof
