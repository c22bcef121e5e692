#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/code/address.h"
#include "model/code/architecture.h"
#include "model/code/code_patch.h"
#include "model/code/instruction.h"

namespace cfgprof {

enum class BlockId : std::uint32_t {};
constexpr std::size_t index_of(BlockId id) { return static_cast<std::size_t>(id); }
constexpr BlockId block_id(std::size_t index) { return BlockId{static_cast<std::uint32_t>(index)}; }

enum class EdgeKind : std::uint8_t {
  Taken,        // of a conditional jump, even one into another function
  Fallthrough,  // of a conditional jump, or of a block that ends only because another begins
  Jump,
  Indirect,
  Tail,
  Exception,  // or a longjmp
};

constexpr std::string_view name_of(EdgeKind kind) {
  constexpr std::array<std::string_view, 6> kNames{"taken", "fallthrough", "jump", "indirect", "tail", "exception"};
  return kNames.at(static_cast<std::size_t>(kind));
}

/// How control leaves a block.
enum class BlockEnd : std::uint8_t {
  Fallthrough,
  ConditionalJump,
  Jump,
  IndirectJump,
  TailCall,
  Return,
  NoReturn,  // a call that never returns, or a trap
};

/// A basic block.
struct Block {
  ElfRange range;
  std::uint32_t first_instruction = 0;  // in Cfg::instructions
  std::uint32_t instruction_count = 0;
  std::uint32_t first_edge = 0;  // in Cfg::edges
  std::uint32_t edge_count = 0;
  BlockEnd end = BlockEnd::Fallthrough;
  bool in_cold_part = false;
  bool is_landing_pad = false;
  BranchTest test;  // if it ends in a conditional jump

  friend bool operator==(const Block&, const Block&) = default;
};

struct Edge {
  BlockId from{};
  std::optional<BlockId> to;         // absent if the edge leaves the function, or its target is unknown
  std::optional<ElfAddress> target;  // absent if unknown
  EdgeKind kind = EdgeKind::Fallthrough;
  std::uint32_t cases = 1;                   // how many jump table entries lead along this edge
  std::optional<std::int32_t> first_case{};  // the lowest value of the switch that does, if that is known

  friend bool operator==(const Edge&, const Edge&) = default;
};

/// A call instruction. It does not end its block unless it never returns, or was seen not to.
struct Call {
  BlockId block{};
  ElfAddress at{};
  std::optional<ElfAddress> target;  // absent if indirect

  friend bool operator==(const Call&, const Call&) = default;
};

/// One function's control-flow graph, its cold parts included.
struct Cfg {
  std::string name;    // demangled, or MODULE+0xADDRESS
  std::string symbol;  // as the file spells it; empty if it has none
  Architecture architecture = Architecture::Unknown;
  ElfAddress address{};
  BlockId entry{};
  std::vector<Block> blocks;              // by address; never empty
  std::vector<Edge> edges;                // by source block; a conditional jump's taken edge comes first
  std::vector<Instruction> instructions;  // by address
  std::vector<Call> calls;                // by address
  std::vector<CodePatch> patches;         // by address; none in a graph that was made from the file alone
  /// What people see addresses counted from: 0 in a file, and the start of a JIT's function, whose address is a hash.
  ElfAddress origin{};

  [[nodiscard]] const Block& block(BlockId id) const { return blocks[index_of(id)]; }
  [[nodiscard]] std::span<const Edge> edges_from(BlockId id) const {
    return std::span(edges).subspan(block(id).first_edge, block(id).edge_count);
  }
  [[nodiscard]] std::span<const Instruction> instructions_of(BlockId id) const {
    return std::span(instructions).subspan(block(id).first_instruction, block(id).instruction_count);
  }
  [[nodiscard]] std::optional<BlockId> block_at(ElfAddress inside) const {
    const std::optional<std::size_t> index = index_holding(blocks, inside, &Block::range);
    return index ? std::optional(block_id(*index)) : std::nullopt;
  }
  /// An address in this function, as people see it.
  [[nodiscard]] std::uint64_t shown(ElfAddress inside) const { return inside - origin; }
  /// Null unless the instruction was patched.
  [[nodiscard]] const CodePatch* patch_at(ElfAddress instruction) const {
    const std::optional<std::size_t> index = index_holding(patches, instruction, &CodePatch::range);
    return index ? &patches[*index] : nullptr;
  }

  friend bool operator==(const Cfg&, const Cfg&) = default;
};

/// A function that could not be analysed.
struct SkippedFunction {
  std::string name;
  std::string why;
};

}  // namespace cfgprof
