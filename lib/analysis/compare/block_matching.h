#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/profile/profile.h"

namespace cfgprof {

// Functions here need their disassembly.

/// For each block and edge of `after`, its counterpart in `before`. No two have the same one.
struct BlockMatching {
  std::vector<std::optional<BlockId>> blocks;
  std::vector<std::optional<std::size_t>> edges;
};

/// Matches two builds of a function. Blocks whose content is unique are matched first, and anchor their neighbours;
/// this repeats with ever looser comparisons of content. Edges follow their targets, so an inverted jump still matches.
BlockMatching match_blocks(const FunctionProfile& before, const FunctionProfile& after);

/// A summary of a function's instructions that ignores addresses, registers and layout.
class Fingerprint {
 public:
  explicit Fingerprint(const FunctionProfile& function);
  /// The share of their instructions that are in blocks that both have.
  [[nodiscard]] double likeness(const Fingerprint& other) const;

 private:
  std::vector<std::size_t> hashes_;  // of its block, for each instruction; sorted
};

}  // namespace cfgprof
