#include <fmt/core.h>

#include <algorithm>

#include "base/files/path.h"
#include "base/text.h"
#include "model/profile/doubt.h"
#include "output/shared/captions.h"
#include "output/shared/wording.h"

namespace cfgprof {
namespace {

const SourcePosition* jump_position(const FunctionProfile& function, BlockId id) {
  const Block& block = function.cfg.block(id);
  return line_position(function.source, block.first_instruction + block.instruction_count - 1);
}

/// Empty if the edge's target has no line.
std::string next_line_text(const FunctionProfile& function, const Edge& edge) {
  const SourcePosition* const from = jump_position(function, edge.from);
  if (from == nullptr || !edge.to) return {};
  const Block& block = function.cfg.block(*edge.to);
  bool is_on_same_line = false;
  for (std::size_t i = 0; i < block.instruction_count; ++i) {
    const SourcePosition* at = line_position(function.source, block.first_instruction + i);
    if (at == nullptr) continue;
    if (at->file != from->file) return place_text(function.source, *at);
    if (at->line != from->line) return fmt::format("line {}", at->line);
    is_on_same_line = true;
  }
  return is_on_same_line ? "the rest of this line" : "";
}

}  // namespace

const SourcePosition* line_position(const SourceMap& source, std::size_t instruction) {
  const SourcePosition* at = source.innermost(instruction);
  while (at != nullptr && at->line == 0) at = source.caller_of(*at);
  return at;
}

std::string place_text(const SourceMap& source, const SourcePosition& position) {
  return fmt::format("{}:{}", printable(file_name(source.files[position.file])), position.line);
}

std::string jump_place_text(const FunctionProfile& function, BlockId block) {
  const SourcePosition* const at = jump_position(function, block);
  return at == nullptr ? "" : place_text(function.source, *at);
}

std::string way_text(const FunctionProfile& function, std::size_t edge) {
  const Edge& own = function.cfg.edges[edge];
  const std::string line = next_line_text(function, own);
  if (line.empty()) return target_name(function, edge);
  const std::span<const Edge> ways = function.cfg.edges_from(own.from);
  const bool is_shared = ways.size() == 2 && next_line_text(function, ways[0]) == next_line_text(function, ways[1]);
  return is_shared ? fmt::format("{} ({})", line, target_name(function, edge)) : line;
}

std::string inlining_text(const SourceMap& source, const SourcePosition& position) {
  if (!position.inlined_at) return {};
  const SourcePosition* outermost = &position;
  while (const SourcePosition* caller = source.caller_of(*outermost)) outermost = caller;
  return fmt::format("in {}, inlined at {}",
                     brief_name(source.functions[position.function].name, kBriefNameColumns / 2),
                     place_text(source, *outermost));
}

std::string line_text(const FunctionProfile& function, const SourcePosition& position) {
  const auto line = std::ranges::find_if(function.lines, [&](const SourceLine& each) {
    return each.number == position.line && each.file == position.file;
  });
  if (line == function.lines.end()) return {};
  const std::string text = line->text.value_or("");
  return printable(text.substr(std::min(text.find_first_not_of(' '), text.size())));
}

std::string callee_text(const FunctionName& function, const Module& current_module, const BuildNames& names) {
  const Module& module = function.module;
  const bool is_in_other_module = !module.path.empty() && module.identity != current_module.identity;
  const bool name_has_module =
      names.suffix(module).empty() &&
      (function.name == module.path || function.name.starts_with(fmt::format("{}+0x", module.name())));
  return brief_name(function.name) + (is_in_other_module && !name_has_module ? " in " + printable(names(module)) : "");
}

std::string finding_place_text(const Finding& finding) {
  return finding.source.empty() ? fmt::format("{:x}", finding.at - finding.origin)
                                : printable(file_name(finding.source));
}

std::string stake_text(const Finding& finding) {
  return fmt::format("{:.0f}%", 100 * std::min(finding.share_at_stake, 1.0));
}

std::string finding_lines(const Finding& finding, std::string_view place) {
  return fmt::format("{:>5}  {}: {} ({})\n       {}\n", stake_text(finding), place, printable(finding.summary),
                     finding.evidence, finding.advice);
}

std::string loop_trips_text(const FunctionProfile& function, LoopId loop) {
  const auto trips = std::ranges::find(function.trips, loop, &LoopTrips::loop);
  if (trips == function.trips.end()) return {};
  return fmt::format("{}{} trips", trips->is_lower_bound ? "≥" : "", trips_text(trips->value, trips->is_lower_bound));
}

}  // namespace cfgprof
