#include "analysis/compare/block_matching.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "binary/isa/isa.h"

namespace cfgprof {
namespace {

/// How much of an instruction is compared, strictest first: all its operands, only its constant, or only its mnemonic.
enum Level : std::uint8_t { kOperands, kConstants, kMnemonics, kLevels };

std::size_t hash_of(std::string_view text) { return std::hash<std::string_view>()(text); }

/// Jumps and padding depend on the layout of the code, so they are not compared.
bool is_content(const Instruction& instruction) {
  return instruction.kind != InstructionKind::Nop && instruction.kind != InstructionKind::Jump &&
         instruction.kind != InstructionKind::ConditionalJump;
}

/// An instruction's text at each level of strictness, without the addresses that change in a rebuild.
std::array<std::string, kLevels> spellings_of(const Isa* isa, InstructionKind kind, std::string_view text) {
  const std::string mnemonic(text.substr(0, text.find(' ')));
  const std::size_t label = std::min(text.find(" <"), text.size());
  const std::string_view code = text.substr(0, std::min(label, text.find("  #")));
  if (is_call(kind) && label < text.size()) {
    const bool is_named = text.find("+0x", label) == std::string_view::npos;
    const std::string call = mnemonic + std::string(is_named ? text.substr(label) : "");
    return {call, call, mnemonic};
  }
  const std::string stable = isa != nullptr ? isa->without_address(code, code.size() < label) : std::string(code);
  const std::size_t constant = std::min({stable.find(", 0x"), stable.find(", -0x"), stable.find(", #"), stable.size()});
  return {stable, mnemonic + stable.substr(constant), mnemonic};
}

/// A block's instructions, in a form that is quick to compare.
struct Content {
  std::array<std::size_t, kLevels> hashes{};  // sums, since a compiler may reorder instructions
  std::vector<std::size_t> mnemonics;         // sorted
};

Content content_of(const FunctionProfile& function, const Block& block) {
  const Isa* isa = find_isa(function.cfg.architecture);
  Content content;
  content.hashes.fill(block.edge_count > 1 ? 1 : 0);
  for (std::size_t i = block.first_instruction; i < block.first_instruction + block.instruction_count; ++i) {
    if (!is_content(function.cfg.instructions[i])) continue;
    const std::array<std::string, kLevels> spellings =
        spellings_of(isa, function.cfg.instructions[i].kind, function.disassembly[i]);
    for (std::size_t level = 0; level < kLevels; ++level) content.hashes.at(level) += hash_of(spellings.at(level));
    content.mnemonics.push_back(hash_of(spellings[kMnemonics]));
  }
  std::ranges::sort(content.mnemonics);
  return content;
}

/// The share of their elements that two sorted lists have in common, from 0 to 1.
double overlap(const std::vector<std::size_t>& a, const std::vector<std::size_t>& b) {
  if (a.empty() && b.empty()) return 1;
  std::vector<std::size_t> common;
  std::ranges::set_intersection(a, b, std::back_inserter(common));
  return 2 * static_cast<double>(common.size()) / static_cast<double>(a.size() + b.size());
}

using Blocks = std::vector<std::size_t>;

/// The blocks of one of the two builds, and their partners in the other so far.
struct Side {
  explicit Side(const FunctionProfile& function)
      : cfg(function.cfg),
        all(cfg.blocks.size()),
        successors(all.size()),
        predecessors(all.size()),
        partners(all.size()) {
    std::iota(all.begin(), all.end(), 0);
    for (const Block& block : cfg.blocks) contents.push_back(content_of(function, block));
    for (const Edge& edge : cfg.edges) {
      if (!edge.to) continue;
      successors[index_of(edge.from)].push_back(index_of(*edge.to));
      predecessors[index_of(*edge.to)].push_back(index_of(edge.from));
    }
  }

  [[nodiscard]] Blocks unmatched(Blocks blocks) const {
    std::erase_if(blocks, [&](std::size_t block) { return partners[block].has_value(); });
    return blocks;
  }

  const Cfg& cfg;
  Blocks all;
  std::vector<Blocks> successors;
  std::vector<Blocks> predecessors;
  std::vector<std::optional<BlockId>> partners;
  std::vector<Content> contents;
};

/// Pairs the blocks of two builds of a function.
class Matcher {
 public:
  Matcher(const FunctionProfile& before, const FunctionProfile& after) : before_(before), after_(after) {}

  std::vector<std::optional<BlockId>> match() && {
    if (is_same_code()) {
      for (const std::size_t block : after_.all) join(block, block);
      return std::move(after_.partners);
    }
    // A block of one or two instructions is unique only by chance, so it cannot be an anchor.
    constexpr std::size_t kMinAnchorInstructions = 3;
    for (const Level level : {kOperands, kConstants, kMnemonics}) {
      join_unique(before_.all, after_.all, level, kMinAnchorInstructions);
      if (level == kOperands) join(index_of(before_.cfg.entry), index_of(after_.cfg.entry));
      match_from_anchors();
    }
    return std::move(after_.partners);
  }

 private:
  /// Compares constants too: two blocks that swapped their constants may be the swapped arms of a branch.
  [[nodiscard]] bool is_same_code() const {
    const auto constants = [](const Content& content) { return content.hashes[kConstants]; };
    return before_.successors == after_.successors &&
           std::ranges::equal(before_.contents, after_.contents, {}, constants, constants);
  }

  void join(std::size_t before, std::size_t after) {
    if (before_.partners[before] || after_.partners[after]) return;
    before_.partners[before] = block_id(after);
    after_.partners[after] = block_id(before);
    joined_.emplace_back(before, after);
  }

  void join_unique(const Blocks& before, const Blocks& after, Level level, std::size_t min_instructions) {
    std::map<std::size_t, std::pair<Blocks, Blocks>> alike;
    for (const std::size_t block : before_.unmatched(before)) {
      alike[before_.contents[block].hashes.at(level)].first.push_back(block);
    }
    for (const std::size_t block : after_.unmatched(after)) {
      alike[after_.contents[block].hashes.at(level)].second.push_back(block);
    }
    for (const auto& [hash, blocks] : alike) {
      if (blocks.first.size() != 1 || blocks.second.size() != 1) continue;
      if (after_.contents[blocks.second[0]].mnemonics.size() >= min_instructions)
        join(blocks.first[0], blocks.second[0]);
    }
  }

  void join_neighbours(const Blocks& before, const Blocks& after) {
    constexpr double kMinOverlap = 0.5;
    for (const Level level : {kOperands, kConstants, kMnemonics}) join_unique(before, after, level, 0);
    const Blocks old_ones = before_.unmatched(before);
    const Blocks new_ones = after_.unmatched(after);
    if (old_ones.size() == 1 && new_ones.size() == 1 &&
        overlap(before_.contents[old_ones[0]].mnemonics, after_.contents[new_ones[0]].mnemonics) >= kMinOverlap) {
      join(old_ones[0], new_ones[0]);
    }
  }

  void match_from_anchors() {
    for (std::size_t next = 0; next < joined_.size(); ++next) {  // NOLINT(modernize-loop-convert): it is appended to
      const auto [before, after] = joined_[next];
      join_neighbours(before_.successors[before], after_.successors[after]);
      join_neighbours(before_.predecessors[before], after_.predecessors[after]);
    }
  }

  Side before_;
  Side after_;
  std::vector<std::pair<std::size_t, std::size_t>> joined_;
};

void match_edges(const FunctionProfile& before, const FunctionProfile& after, const Block& old_block,
                 const Block& new_block, BlockMatching& matching) {
  using Target = std::pair<std::optional<BlockId>, std::string_view>;
  std::map<Target, std::size_t> old_edges;
  for (std::size_t edge = old_block.first_edge; edge < old_block.first_edge + old_block.edge_count; ++edge) {
    old_edges.try_emplace({before.cfg.edges[edge].to, before.edge_targets[edge]}, edge);
  }
  const auto partners = std::span(matching.edges).subspan(new_block.first_edge, new_block.edge_count);
  for (std::size_t i = 0; i < partners.size(); ++i) {
    const std::optional<BlockId> to = after.cfg.edges[new_block.first_edge + i].to;
    if (to && !matching.blocks[index_of(*to)]) continue;
    const Target target{to ? matching.blocks[index_of(*to)] : std::nullopt,
                        after.edge_targets[new_block.first_edge + i]};
    if (const auto found = old_edges.extract(target)) partners[i] = found.mapped();
  }
  // If one edge of a two-way jump is matched, the other edges match each other.
  if (old_block.edge_count == 2 && partners.size() == 2 && partners[0].has_value() != partners[1].has_value()) {
    const std::size_t known = partners[0] ? 0 : 1;
    partners[1 - known] = old_block.first_edge + (partners[known] == old_block.first_edge ? 1 : 0);
  }
}

}  // namespace

BlockMatching match_blocks(const FunctionProfile& before, const FunctionProfile& after) {
  BlockMatching matching{.blocks = Matcher(before, after).match()};
  matching.edges.resize(after.cfg.edges.size());
  for (std::size_t block = 0; block < matching.blocks.size(); ++block) {
    if (const std::optional<BlockId> partner = matching.blocks[block]) {
      match_edges(before, after, before.cfg.block(*partner), after.cfg.blocks[block], matching);
    }
  }
  return matching;
}

Fingerprint::Fingerprint(const FunctionProfile& function) {
  for (const Block& block : function.cfg.blocks) {
    const Content content = content_of(function, block);
    hashes_.insert(hashes_.end(), std::max<std::size_t>(content.mnemonics.size(), 1), content.hashes[kConstants]);
  }
  std::ranges::sort(hashes_);
}

double Fingerprint::likeness(const Fingerprint& other) const { return overlap(hashes_, other.hashes_); }

}  // namespace cfgprof
