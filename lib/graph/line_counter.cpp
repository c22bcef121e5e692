#include "graph/line_counter.h"

#include <algorithm>
#include <functional>
#include <map>

#include "graph/digraph.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxEdgesFollowed = 5'000'000;

}  // namespace

LineCounter::LineCounter(const FunctionProfile& function) : function_(function), rank_(function.blocks.size()) {
  std::uint32_t rank = 0;
  for (const std::uint32_t block : postorder(Digraph::of(function.cfg))) rank_[block] = rank++;
}

double LineCounter::runs_of(std::span<const LineSite> sites) {
  struct Visit {
    BlockId block{};
    double own_runs = 0;
    double passed = 0;  // the part of the block's count that has been through a site
  };
  const double hottest = std::ranges::max(sites, {}, &LineSite::count).count;
  if (sites.size() == 1 || edges_followed_ > kMaxEdgesFollowed) return hottest;
  std::map<std::uint32_t, Visit, std::greater<>> pending;
  for (const LineSite& site : sites) {
    if (site.count > 0) pending[rank_[index_of(site.block)]] = {.block = site.block, .own_runs = site.count};
  }
  if (pending.size() < 2) return hottest;

  const std::uint32_t last_rank = pending.rbegin()->first;
  double runs = 0;
  for (; !pending.empty(); pending.erase(pending.begin())) {
    const auto& [rank, visit] = *pending.begin();
    const double count = function_.blocks[index_of(visit.block)].count.to_double();
    const double passed_share = visit.passed < count ? visit.passed / count : 1;
    runs += visit.own_runs * (1 - passed_share);
    const Block& block = function_.cfg.block(visit.block);
    edges_followed_ += block.edge_count;
    for (std::size_t edge = block.first_edge; edge < block.first_edge + block.edge_count; ++edge) {
      const std::optional<BlockId> to = function_.cfg.edges[edge].to;
      const double flow = function_.edges[edge].count.to_double();
      if (!to || flow == 0 || rank_[index_of(*to)] >= rank || rank_[index_of(*to)] < last_rank) continue;
      Visit& next = pending.try_emplace(rank_[index_of(*to)], Visit{.block = *to}).first->second;
      next.passed += visit.own_runs > 0 ? flow : flow * passed_share;
    }
  }
  return std::max(runs, hottest);
}

}  // namespace cfgprof
