#include "analysis/balance/transfers.h"

#include <algorithm>

#include "analysis/infer/call_tallies.h"

namespace cfgprof {
namespace {

/// Adds a transfer for each of an instruction's branches that `counts`, and divides `site` among them. Where there is
/// none, it all goes to `named`.
template <typename Filter>
void add_transfers(const Transfer& site, std::span<const TakenBranch> branches, const Filter& counts,
                   std::optional<ElfAddress> named, std::vector<Transfer>& transfers) {
  double total = 0;
  for (const TakenBranch& branch : branches) total += counts(branch) ? branch.tally.weight : 0;
  if (total == 0 && named) transfers.emplace_back(site).to = *named;
  for (const TakenBranch& branch : branches) {
    if (!branch.to || !counts(branch)) continue;
    transfers.push_back(
        {site.block, site.edge, *branch.to, site.share * branch.tally.weight / total, branch.tally.weight});
  }
}

}  // namespace

std::vector<Transfer> transfers_of(const Cfg& cfg, const ModuleEvidence& evidence) {
  std::vector<Transfer> transfers;
  for (const Call& call : cfg.calls) {
    const CodePatch* patch = cfg.patch_at(call.at);
    add_transfers(
        {.block = call.block, .share = patch != nullptr ? patch->taken_share : 1},
        evidence.branches_in({call.at, call.at + 1}), [](const TakenBranch& /*branch*/) { return true; },
        patch != nullptr ? std::nullopt : call.target, transfers);
  }
  for (std::size_t index = 0; index < cfg.edges.size(); ++index) {
    const Edge& edge = cfg.edges[index];
    if (edge.to || edge.kind == EdgeKind::Fallthrough || edge.kind == EdgeKind::Exception) continue;
    const auto takes_edge = [&](const TakenBranch& branch) {
      if (edge.target) return branch.to == edge.target;
      return !branch.to || std::ranges::count(cfg.edges_from(edge.from), branch.to, &Edge::target) == 0;
    };
    const ElfAddress jump = cfg.instructions_of(edge.from).back().address;
    add_transfers({.block = edge.from, .edge = index}, evidence.branches_in({jump, jump + 1}), takes_edge, edge.target,
                  transfers);
  }
  return transfers;
}

double count_of(const Transfer& transfer, const Blend& caller) {
  return transfer.share * (transfer.edge ? caller.count_of_edge(*transfer.edge) : caller.count_of(transfer.block));
}

Traversals traced_entries(const Blend& function, const Tally& branches, const ModuleEvidence& evidence) {
  const Cfg& cfg = function.cfg();
  const Traversals from_elsewhere = other_arrivals(cfg.address, branches, evidence);
  Traversals entries{.count = static_cast<double>(branches.count) + from_elsewhere.count,
                     .executions = branches.weight + from_elsewhere.executions};
  for (std::size_t index = 0; index < cfg.edges.size(); ++index) {
    if (cfg.edges[index].to != cfg.entry || cfg.edges[index].kind == EdgeKind::Fallthrough) continue;
    entries.count -= function.tallies().edges[index].count;
    entries.executions -= function.tallies().edges[index].executions;
  }
  if (entries.count < 1 || entries.executions <= 0) return {};
  entries.traces = std::clamp(function.tallies().blocks[index_of(cfg.entry)].traces, 1.0, entries.count);
  return entries;
}

}  // namespace cfgprof
