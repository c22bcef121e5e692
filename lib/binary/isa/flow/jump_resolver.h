#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "binary/isa/flow/instruction_graph.h"
#include "binary/isa/isa.h"

namespace cfgprof {

/// Reads the unsigned number of `width` bytes that the loaded program has at an address. Pointers are ELF addresses.
using ReadData = std::function<std::optional<std::uint64_t>(ElfAddress, std::size_t width)>;

struct JumpTarget {
  InstructionIndex to = 0;
  std::uint32_t cases = 1;                   // how many table entries lead there
  std::optional<std::int32_t> first_case{};  // see Edge
};

/// Finds the targets that one function's indirect jumps have within that function.
class JumpResolver {
 public:
  virtual ~JumpResolver() = default;

  /// The targets in the jump's table, or the labels whose addresses reach it, in address order. Empty if it has
  /// neither.
  virtual std::vector<JumpTarget> resolve(InstructionIndex jump) = 0;

  /// A guess for a jump that `resolve` cannot follow, as in threaded code: every label whose address the function
  /// takes, directly or in a table that belongs to no switch. Call it once the other jumps are resolved.
  virtual std::vector<JumpTarget> guess_targets(InstructionIndex jump) = 0;
};

/// The resolver keeps a reference to the graph, and so sees the edges that are added later.
std::unique_ptr<JumpResolver> make_jump_resolver(const CodeConventions& conventions, const InstructionGraph& graph,
                                                 ElfAddress entry, ReadData read);

}  // namespace cfgprof
