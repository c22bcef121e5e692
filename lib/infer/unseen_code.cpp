#include "infer/unseen_code.h"

#include <algorithm>

namespace cfgprof {
namespace {

std::vector<bool> seen_blocks(const FunctionProfile& function) {
  std::vector<bool> seen(function.blocks.size());
  for (std::size_t block = 0; block < seen.size(); ++block) seen[block] = function.blocks[block].samples > 0;
  for (std::size_t index = 0; index < function.edges.size(); ++index) {
    if (function.edges[index].observed == 0) continue;
    const Edge& edge = function.cfg.edges[index];
    seen[index_of(edge.from)] = true;
    if (edge.to) seen[index_of(*edge.to)] = true;
  }
  return seen;
}

/// Control came to a block from somewhere, and went on: by its likeliest edges, if by no other.
void add_ways_in_and_out(const FunctionProfile& function, std::vector<bool>& blocks, std::vector<bool>& edges) {
  using Way = std::optional<std::size_t>;
  std::vector<Way> way_in(blocks.size());
  std::vector<Way> way_out(blocks.size());
  const auto offer = [&](Way& way, std::size_t edge) {
    if (!way || function.edges[edge].count > function.edges[*way].count) way = edge;
  };
  for (std::size_t index = 0; index < edges.size(); ++index) {
    const Edge& edge = function.cfg.edges[index];
    if (edge.to == edge.from) continue;
    offer(way_out[index_of(edge.from)], index);
    if (edge.to && edge.to != function.cfg.entry) offer(way_in[index_of(*edge.to)], index);
  }
  std::vector<std::size_t> pending;
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    if (blocks[block]) pending.push_back(block);
  }
  while (!pending.empty()) {
    const std::size_t block = pending.back();
    pending.pop_back();
    for (const Way way : {way_in[block], way_out[block]}) {
      if (!way) continue;
      edges[*way] = true;
      const Edge& edge = function.cfg.edges[*way];
      for (const BlockId end : {edge.from, edge.to.value_or(edge.from)}) {
        if (!blocks[index_of(end)]) pending.push_back(index_of(end));
        blocks[index_of(end)] = true;
      }
    }
  }
}

}  // namespace

void clear_unseen_code(FunctionProfile& function) {
  std::vector<bool> blocks = seen_blocks(function);
  std::vector<bool> edges(function.edges.size());
  for (std::size_t edge = 0; edge < edges.size(); ++edge) edges[edge] = function.edges[edge].observed > 0;
  blocks[index_of(function.cfg.entry)] = true;
  add_ways_in_and_out(function, blocks, edges);
  // The way into a long loop can round to 0, but it ran.
  const auto settle = [](Frequency& count, bool ran) { count = ran ? std::max(count, Frequency(1)) : Frequency(); };
  for (std::size_t block = 0; block < blocks.size(); ++block) settle(function.blocks[block].count, blocks[block]);
  for (std::size_t edge = 0; edge < edges.size(); ++edge) settle(function.edges[edge].count, edges[edge]);
}

Backing backing_of(const FunctionProfile& function) {
  Backing backing;
  for (std::size_t index = 0; index < function.blocks.size(); ++index) {
    const Block& block = function.cfg.blocks[index];
    const bool chooses = block.end == BlockEnd::ConditionalJump || block.end == BlockEnd::IndirectJump;
    if (!chooses || block.edge_count < 2) continue;
    const double count = function.blocks[index].count.to_double();
    backing += {.measured = function.edges[block.first_edge].origin == Origin::Measured ? count : 0, .total = count};
  }
  return backing;
}

}  // namespace cfgprof
