#include "query/findings/own_caller.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/findings/own_lines.h"

namespace cfgprof {

std::optional<std::string> own_caller_of(const BuildProfile& build, const FunctionProfile& function,
                                         const CallTimes& times, DebugInfo& debug) {
  if (!is_library_code(function.source, 0) || own_line_of(function.source, 0)) return std::nullopt;
  const std::optional<FunctionId> id = build.program().function_at(function.cfg.address);
  if (!id) return std::nullopt;
  const std::vector<CallChain> chains = times.chains_to(build, *id);
  std::set<ElfAddress> addresses;
  for (const CallChain& chain : chains) addresses.insert(chain.calls.begin(), chain.calls.end());
  std::vector<Instruction> calls;
  calls.reserve(addresses.size());
  for (const ElfAddress address : addresses) calls.push_back({.address = address});
  const SourceMap source = debug.map(calls);

  std::map<std::string, double> seconds_by_line;
  double all_seconds = 0;
  for (const CallChain& chain : chains) {
    all_seconds += chain.seconds;
    for (const ElfAddress call : chain.calls) {
      const auto line =
          own_line_of(source, std::ranges::lower_bound(calls, call, {}, &Instruction::address) - calls.begin());
      if (!line) continue;
      seconds_by_line[*line] += chain.seconds;
      break;
    }
  }
  for (const auto& [line, seconds] : seconds_by_line) {
    if (seconds > all_seconds / 2) return line;
  }
  return std::nullopt;
}

}  // namespace cfgprof
