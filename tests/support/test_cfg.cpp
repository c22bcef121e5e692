#include "support/test_cfg.h"

#include <algorithm>
#include <stdexcept>

namespace cfgprof::test {
namespace {

constexpr std::uint8_t kInstructionBytes = 4;
constexpr std::uint32_t kBlockInstructions = 4;
constexpr std::uint64_t kBlockBytes = std::uint64_t{kInstructionBytes} * kBlockInstructions;

ElfAddress start_of(BlockId block) { return ElfAddress{0x1000 + (index_of(block) * kBlockBytes)}; }

struct Ending {
  BlockEnd end;
  InstructionKind instruction;
  EdgeKind first_edge;
  EdgeKind other_edges;
};

Ending ending_for(std::size_t edge_count, bool leads_to_next) {
  if (edge_count == 0) return {BlockEnd::Return, InstructionKind::Return};
  if (edge_count == 1 && leads_to_next) return {BlockEnd::Fallthrough, InstructionKind::Move, EdgeKind::Fallthrough};
  if (edge_count == 1) return {BlockEnd::Jump, InstructionKind::Jump, EdgeKind::Jump};
  if (edge_count == 2) {
    return {BlockEnd::ConditionalJump, InstructionKind::ConditionalJump, EdgeKind::Taken, EdgeKind::Fallthrough};
  }
  return {BlockEnd::IndirectJump, InstructionKind::IndirectJump, EdgeKind::Indirect, EdgeKind::Indirect};
}

}  // namespace

TestCfg::TestCfg(const std::vector<TestEdge>& edges)
    : cfg_{.name = "test", .architecture = Architecture::X86_64, .address = start_of(BlockId{0})} {
  for (const TestEdge& each : edges) {
    for (const std::string& name : {each.from, each.to}) {
      if (std::ranges::find(names_, name) == names_.end()) names_.push_back(name);
    }
  }
  for (const std::string& name : names_) add_block(name, edges);
}

void TestCfg::add_block(const std::string& name, const std::vector<TestEdge>& edges) {
  const BlockId self = id(name);
  std::vector<BlockId> successors;
  std::vector<double> weights;
  for (const TestEdge& each : edges) {
    if (each.from != name) continue;
    successors.push_back(id(each.to));
    weights.push_back(each.probability);
  }
  const Ending ending =
      ending_for(successors.size(), !successors.empty() && index_of(successors[0]) == index_of(self) + 1);

  cfg_.blocks.push_back({.range = {start_of(self), start_of(self) + kBlockBytes},
                         .first_instruction = static_cast<std::uint32_t>(cfg_.instructions.size()),
                         .instruction_count = kBlockInstructions,
                         .first_edge = static_cast<std::uint32_t>(cfg_.edges.size()),
                         .edge_count = static_cast<std::uint32_t>(successors.size()),
                         .end = ending.end});
  for (std::uint64_t i = 0; i < kBlockInstructions; ++i) {
    const bool last = i + 1 == kBlockInstructions;
    cfg_.instructions.push_back({.address = start_of(self) + (i * kInstructionBytes),
                                 .length = kInstructionBytes,
                                 .kind = last ? ending.instruction : InstructionKind::Arithmetic,
                                 .writes_flags = !last});
  }
  for (std::size_t i = 0; i < successors.size(); ++i) {
    cfg_.edges.push_back({.from = self,
                          .to = successors[i],
                          .target = start_of(successors[i]),
                          .kind = i == 0 ? ending.first_edge : ending.other_edges});
  }
  for (const Probability share : Probability::distribute(weights)) probabilities_.push_back(share);
}

BlockId TestCfg::id(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  if (found == names_.end()) throw std::out_of_range("no block " + std::string(name));
  return block_id(found - names_.begin());
}

std::size_t TestCfg::edge(std::string_view from, std::string_view to) const {
  for (const Edge& each : cfg_.edges_from(id(from))) {
    if (each.to == id(to)) return &each - cfg_.edges.data();
  }
  throw std::out_of_range("no edge from " + std::string(from) + " to " + std::string(to));
}

}  // namespace cfgprof::test
