#include "analysis/amend/escapes.h"

#include <algorithm>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/infer/call_tallies.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxCalleesSearched = 32;
/// The search follows only the calls and tail calls that could explain this share of the missing returns.
constexpr double kMinShareFollowed = 0.1;
/// How many calls of a recursive function one throw is taken to leave, at most.
constexpr double kFramesOfRecursion = 30;

bool is_dead_end(const Cfg& cfg, const Call& call) {
  return cfg.block(call.block).end == BlockEnd::NoReturn && cfg.instructions_of(call.block).back().address == call.at;
}

/// Follows a call's missing returns down its callees in this module, to the calls that never return.
class ThrowSearch {
 public:
  ThrowSearch(const Program& program, const ModuleEvidence& evidence, ElfAddress call, double shortfall)
      : program_(program), evidence_(evidence), shortfall_(shortfall) {
    follow(call);
    // NOLINTNEXTLINE(modernize-loop-convert): the loop appends to it
    for (std::size_t i = 0; i < callees_.size(); ++i) visit(callees_[i]);
    is_recursive_ = std::ranges::count(callees_, program.function_at(call)) > 0;
  }

  [[nodiscard]] bool explains_shortfall() const {
    return accounts_for(throws_ * (is_recursive_ ? kFramesOfRecursion : 1), shortfall_);
  }

 private:
  void follow(ElfAddress transfer) {
    for (const TakenBranch& branch : evidence_.branches_in({transfer, transfer + 1})) {
      const std::optional<FunctionId> callee = branch.to ? program_.function_at(*branch.to) : std::nullopt;
      if (callee && callees_.size() < kMaxCalleesSearched && std::ranges::count(callees_, *callee) == 0)
        callees_.push_back(*callee);
    }
  }

  void visit(FunctionId function) {
    const auto was_traced = [&](ElfRange part) { return !evidence_.branches_in(part).empty(); };
    if (std::ranges::none_of(program_.parts_of(function), was_traced)) return;
    const Result<Cfg> cfg = program_.recover(function);
    if (!cfg) return;
    const std::vector<CallTally> tallies = tally_calls(*cfg, evidence_);
    for (std::size_t i = 0; i < tallies.size(); ++i) {
      if (is_dead_end(*cfg, cfg->calls[i])) {
        throws_ += tallies[i].calls.executions;
      } else if (tallies[i].shortfall() >= kMinShareFollowed * shortfall_) {
        follow(cfg->calls[i].at);
      }
    }
    for (const Edge& edge : cfg->edges) {
      if (edge.to) continue;
      const ElfAddress jump = cfg->instructions_of(edge.from).back().address;
      double executions = 0;
      for (const TakenBranch& branch : evidence_.branches_in({jump, jump + 1})) executions += branch.tally.weight;
      if (executions >= kMinShareFollowed * shortfall_) follow(jump);
    }
  }

  const Program& program_;
  const ModuleEvidence& evidence_;
  double shortfall_;
  std::vector<FunctionId> callees_;  // in the order found
  double throws_ = 0;                // the executions of their calls that never return
  bool is_recursive_ = false;
};

/// The calls whose landing pad was seen to run.
std::set<ElfAddress> caught_calls(const Program& program, const Cfg& cfg, const ModuleEvidence& evidence) {
  const auto ran = [&](ElfAddress pad) { return !evidence.runs_in({pad, pad + 1}).empty(); };
  const auto is_seen_pad = [&](const Block& block) { return block.is_landing_pad && ran(block.range.start); };
  const std::optional<FunctionId> function = program.function_at(cfg.address);
  if (!function || std::ranges::none_of(cfg.blocks, is_seen_pad)) return {};
  std::set<ElfAddress> calls;
  for (const CallSite& site : program.call_sites_of(*function)) {
    if (!ran(site.landing_pad)) continue;
    auto call = std::ranges::lower_bound(cfg.calls, site.range.start, {}, &Call::at);
    for (; call != cfg.calls.end() && call->at < site.range.end; ++call) calls.insert(call->at);
  }
  return calls;
}

bool calls_setjmp(const Program& program, ElfAddress call) {
  const Destination destination = program.destination_of(call);
  std::string_view name = destination.import;
  if (const auto callee = destination.address ? program.function_at(*destination.address) : std::nullopt)
    name = program.import_of(*callee).value_or(program.symbol_of(*callee));
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  return name == "setjmp" || name == "sigsetjmp";
}

/// The call of `setjmp` to which the most longjmps came back; null if there is none.
const CallTally* resumed_call(const Program& program, std::span<const CallTally> tallies) {
  const CallTally* resumed = nullptr;
  for (const CallTally& call : tallies) {
    const double least = resumed != nullptr ? resumed->shortfall() : 0;
    if (call.shortfall() < least && call.is_uneven() && calls_setjmp(program, call.at)) resumed = &call;
  }
  return resumed;
}

}  // namespace

void find_escapes(const Program& program, const Cfg& cfg, const ModuleEvidence& evidence, Amendments& amendments) {
  amendments.uneven_calls = caught_calls(program, cfg, evidence);
  const std::vector<CallTally> tallies = tally_calls(cfg, evidence);
  const CallTally* resumed = resumed_call(program, tallies);
  for (std::size_t i = 0; i < tallies.size(); ++i) {
    const Call& call = cfg.calls[i];
    if (!tallies[i].lacks_returns() || amendments.uneven_calls.contains(call.at)) continue;
    const double shortfall = tallies[i].shortfall();
    if (resumed != nullptr && accounts_for(-resumed->shortfall(), shortfall)) {
      amendments.uneven_calls.insert({resumed->at, call.at});
      amendments.escapes[call.at] = resumed->return_address;
    } else if (!is_dead_end(cfg, call) && ThrowSearch(program, evidence, call.at, shortfall).explains_shortfall()) {
      amendments.uneven_calls.insert(call.at);
      amendments.escapes[call.at] = std::nullopt;
    }
  }
}

}  // namespace cfgprof
