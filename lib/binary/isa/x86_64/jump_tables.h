#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "binary/isa/x86_64/value_tracer.h"

namespace cfgprof {

/// The unsigned number of `width` bytes that the loaded program has at an address, pointers as ELF addresses.
using ReadData = std::function<std::optional<std::uint64_t>(ElfAddress, std::size_t width)>;

struct JumpTarget {
  InstructionIndex to = 0;
  std::uint32_t cases = 1;

  friend bool operator==(const JumpTarget&, const JumpTarget&) = default;
};

/// Finds where a function's indirect jumps lead within it.
class JumpResolver {
 public:
  static constexpr std::uint64_t kMaxTableEntries = 65536;

  /// It keeps the graph, and sees the ways that are added to it later.
  JumpResolver(const InstructionGraph& graph, ElfAddress entry, ReadData read);

  /// From a table or from the labels whose addresses reach the jump, in address order. Empty if it finds neither.
  std::vector<JumpTarget> resolve(InstructionIndex jump);

  /// For a jump that `resolve` cannot follow, as in threaded code: every label whose address the function takes, itself
  /// or by a table that is no switch's. Call it once the other jumps are resolved.
  std::vector<JumpTarget> labels_for(InstructionIndex jump);

 private:
  using Targets = std::vector<InstructionIndex>;

  void read_table(const SymbolicValue& entry, Targets& targets);
  [[nodiscard]] std::optional<ElfAddress> read_entry(const SymbolicValue& entry, std::uint64_t position) const;
  [[nodiscard]] std::uint64_t room_for(const SymbolicValue& entry) const;
  [[nodiscard]] bool belongs_to_next_table(const SymbolicValue& entry, std::uint64_t position,
                                           InstructionIndex to) const;
  [[nodiscard]] std::optional<InstructionIndex> label_at(ElfAddress address) const;
  std::vector<JumpTarget> find_labels();

  const InstructionGraph& graph_;
  ElfAddress entry_;  // a pointer to it is a function pointer, not a label
  ReadData read_;
  ValueTracer tracer_;
  std::vector<std::uint64_t> references_;  // the addresses that the function takes, sorted
  std::vector<std::uint64_t> switch_tables_;
  std::optional<std::vector<JumpTarget>> labels_;
  std::int64_t entries_left_;
};

}  // namespace cfgprof
