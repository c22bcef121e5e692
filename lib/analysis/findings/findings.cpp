#include "analysis/findings/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "analysis/findings/candidates.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxFindings = 8;

/// Whether the file is one of a compiler's or a package manager's, which the user would not edit.
bool is_library_source(std::string_view path) {
  constexpr std::array<std::string_view, 10> kFolders{
      "/usr/include/", "/usr/local/include/", "/usr/lib/", "/usr/share/", "/include/c++/",
      "/rustc/",       "/rustlib/",           "/.cargo/",  "/pkg/mod/",   "/go/src/"};
  return std::ranges::any_of(kFolders,
                             [&](std::string_view each) { return path.find(each) != std::string_view::npos; });
}

/// The innermost line of the instruction's inline chain that is not a library's, or else the innermost of all.
std::string own_line_of(const FunctionProfile& function, ElfAddress address) {
  const SourceMap& source = function.source;
  const std::vector<Instruction>& code = function.cfg.instructions;
  const auto instruction = std::ranges::lower_bound(code, address, {}, &Instruction::address);
  const SourcePosition* chosen = nullptr;
  for (const SourcePosition* at = source.innermost(instruction - code.begin()); at != nullptr;
       at = source.caller_of(*at)) {
    if (at->line == 0) continue;
    const bool is_own = !is_library_source(source.files[at->file]);
    if (is_own || chosen == nullptr) chosen = at;
    if (is_own) break;
  }
  return chosen != nullptr ? fmt::format("{}:{}", source.files[chosen->file], chosen->line) : "";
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
    each.source = own_line_of(function, each.at);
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
    load->source = own_line_of(function, load->at);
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
