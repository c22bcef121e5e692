#include "analysis/findings/findings.h"

#include <algorithm>
#include <map>

#include "analysis/findings/candidates.h"
#include "analysis/findings/own_lines.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxFindings = 8;

/// Names the finding by the user's own line, if one is known.
void place_in_source(Finding& finding, const FunctionProfile& function, const TimeInFunction& time) {
  const SourceMap& source = function.source;
  const std::vector<Instruction>& code = function.cfg.instructions;
  std::size_t index = std::ranges::lower_bound(code, finding.at, {}, &Instruction::address) - code.begin();
  const bool is_jump = finding.kind == FindingKind::Mispredicted || finding.kind == FindingKind::Unbiased;
  if (is_jump || finding.kind == FindingKind::MemoryWait)
    finding.advice = advice_on_library_code(source, index).value_or(finding.advice);
  // A library's jump can test the user's condition, as in a filter.
  const bool follows_in_block = index > function.cfg.block(finding.block).first_instruction;
  if (is_jump && follows_in_block && is_library_code(source, index) && own_line_of(source, index - 1) &&
      !is_library_code(source, index - 1))
    --index;
  finding.source = own_line_of(source, index).value_or(time.own_caller.value_or(innermost_line_of(source, index)));
}

std::vector<Finding> all_candidates(const FunctionProfile& function, const TimeInFunction& time) {
  if (!(time.all_seconds > 0)) return {};
  std::vector<Finding> found = find_mispredictions(function, time);
  std::ranges::move(find_memory_waits(function, time, found), std::back_inserter(found));
  std::ranges::move(find_costly_calls(function, time), std::back_inserter(found));
  return found;
}

double least_seconds_at_stake(const TimeInFunction& time) {
  TimeAndSamples all;
  const auto add = [&](const TimeAndSamples& more) { all = {all.seconds + more.seconds, all.samples + more.samples}; };
  std::ranges::for_each(time.instructions, add);
  for (const auto& [address, call] : time.calls) add(call.below);
  const double seconds_of_sample = all.seconds / std::max(static_cast<double>(all.samples), 1.0);
  return std::max(kMinShareAtStake * time.all_seconds, static_cast<double>(kMinSamplesAtStake) * seconds_of_sample);
}

}  // namespace

double seconds_in_block(const Cfg& cfg, const TimeInFunction& time, BlockId block) {
  double seconds = 0;
  const Block& code = cfg.block(block);
  for (const TimeAndSamples& each :
       std::span(time.instructions).subspan(code.first_instruction, code.instruction_count)) {
    seconds += each.seconds;
  }
  return seconds;
}

bool may_have_findings(const FunctionProfile& function, const TimeInFunction& time) {
  double seconds = 0;
  for (const Finding& each : all_candidates(function, time)) seconds += each.seconds_at_stake;
  return (seconds > 0 && seconds >= least_seconds_at_stake(time)) || find_busiest_load(function, time);
}

std::vector<Finding> findings_of(const FunctionProfile& function, const TimeInFunction& time) {
  std::vector<Finding> candidates = all_candidates(function, time);
  std::ranges::stable_sort(candidates, std::greater(), &Finding::seconds_at_stake);
  // A compiler copies code as it unrolls and inlines. The costliest copy speaks for all.
  std::vector<Finding> findings;
  std::map<std::pair<FindingKind, std::string>, std::size_t> by_line;
  for (Finding& each : candidates) {
    place_in_source(each, function, time);
    const auto [entry, is_new] = by_line.try_emplace({each.kind, each.source}, findings.size());
    if (is_new || each.source.empty()) {
      findings.push_back(std::move(each));
    } else {
      findings[entry->second].seconds_at_stake += each.seconds_at_stake;
    }
  }
  const double least = least_seconds_at_stake(time);
  std::erase_if(findings, [&](const Finding& each) { return !(each.seconds_at_stake >= least); });
  if (std::optional<Finding> load = findings.empty() ? find_busiest_load(function, time) : std::nullopt) {
    place_in_source(*load, function, time);
    if (load->seconds_at_stake >= least) findings.push_back(std::move(*load));
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::seconds_at_stake);
  findings.resize(std::min(findings.size(), kMaxFindings));
  for (Finding& each : findings) {
    const BlockProfile& block = function.blocks[index_of(each.block)];
    each.share_at_stake = std::min(each.seconds_at_stake / time.all_seconds, 1.0);
    each.count = block.count;
    each.count_interval = block.count_interval;
    each.origin = function.cfg.origin;
  }
  return findings;
}

}  // namespace cfgprof
