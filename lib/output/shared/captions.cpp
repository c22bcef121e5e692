#include "output/shared/captions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/profile/doubt.h"
#include "output/shared/wording.h"
#include "output/text/tables.h"

namespace cfgprof {
namespace {

std::string place_line(const ProfileContext& context, const FunctionProfile& function) {
  if (context.binary.kind == ModuleKind::Jit) {
    return fmt::format("Compiled at run time, as {}+{:#x}. Addresses count from its start",
                       printable(context.binary.path), raw(function.cfg.address));
  }
  constexpr std::size_t kBuildIdDigits = 12;
  // Shows more digits if the build's suffix needs more to tell it from another build.
  const std::string id = id_of(context.binary);
  const std::string build_id = id.substr(0, std::max(kBuildIdDigits + 1, context.build_suffix.size()) - 1);
  return fmt::format("At {:#x} in {}{}", raw(function.cfg.address), printable(context.binary.path),
                     build_id.empty() ? "" : ", build " + printable(build_id));
}

std::string unnamed_line(const ProfileContext& context, const FunctionProfile& function) {
  if (!function.cfg.name.starts_with(fmt::format("{}+0x", context.binary.name()))) return {};
  return "Named by its address, since the binary is stripped and has no symbol for it";
}

std::string source_line(const FunctionProfile& function) {
  const SourceMap& source = function.source;
  const SourcePosition* at = source.outermost(function.cfg.block(function.cfg.entry).first_instruction);
  if (at == nullptr || source.functions[at->function].line == 0) return {};
  const SourceFunction& declared = source.functions[at->function];
  return fmt::format("Source: {} at {}:{}", brief_name(declared.name), printable(source.files[declared.file]),
                     declared.line);
}

std::string cold_part_line(const FunctionProfile& function) {
  const auto blocks = std::ranges::count_if(function.cfg.blocks, &Block::in_cold_part);
  if (blocks == 0) return {};
  return fmt::format("Cold part: {} that the compiler expected to run rarely, and moved out of line",
                     counted(blocks, "block"));
}

std::string size_line(const FunctionProfile& function) {
  const FunctionSummary summary = summary_of(function);
  return fmt::format("{} ({} infrequent), {}, {}", counted(summary.blocks, "block"), percent(summary.infrequent_share),
                     counted(function.cfg.edges.size(), "edge"), counted(summary.loops, "loop"));
}

std::string samples_line(const ProfileContext& context, const FunctionProfile& function) {
  if (context.sources.empty()) return {};
  return fmt::format("{}, {} of the profile", samples_text(function.samples, context.sources), percent(function.share));
}

std::string measure_line(const ProfileContext& context) {
  constexpr double kNotableShare = 0.01;
  const Measure& measure = context.measure;
  const std::array<std::string, 2> parts{caption_of(measure),
                                         measure.kernel_share >= kNotableShare
                                             ? "The kernel has " + percent(measure.kernel_share) + " of the profile"
                                             : ""};
  return joined(parts, ". ");
}

std::string dropped_line(const FunctionProfile& function) {
  if (function.dropped_ranges == 0) return {};
  return fmt::format("Dropped {} that cannot have run, such as one that crosses an unconditional jump",
                     counted(function.dropped_ranges, "recorded range"));
}

std::string patched_line(const FunctionProfile& function) {
  const std::vector<CodePatch>& patches = function.cfg.patches;
  if (patches.empty()) return {};
  return fmt::format("The code that ran differs from the file: {} patched, {}at {:#x}. The graph follows the traces",
                     counted(patches.size(), "instruction"), patches.size() > 1 ? "the first " : "",
                     function.cfg.shown(patches.front().range.start));
}

std::string count_kind_text(const ProfileContext& context) {
  switch (context.counts) {
    case CountKind::Static:
      return "Counts are static estimates, made from the code alone, per 2^20 calls of the function";
    case CountKind::Estimated:
      return context.measure.is_time()
                 ? "Counts are estimates of executions, made from samples"
                 : "Counts are derived from this event's samples, so they may differ from executions";
    case CountKind::Absolute:
      break;
  }
  return "Counts are executions, scaled from a hardware counter";
}

std::string counts_line(const ProfileContext& context, const FunctionProfile& function) {
  const auto is_plain = [](const BlockProfile& block) { return is_well_known(Count::of(block)); };
  return count_kind_text(context).append(std::ranges::all_of(function.blocks, is_plain) ? "" : kRangesNote);
}

std::string entries_line(const FunctionProfile& function) {
  if (!function.entries_interval) return {};
  const std::string times = count_text({function.entries, function.entries_interval});
  return fmt::format("Entered {} time{}", times, times == "1" || times == "≥1" ? "" : "s");
}

std::string folded_line(const FunctionProfile& function, const BlockTotals& folded) {
  if (folded.blocks == 0) return {};
  return fmt::format("Folded: {}, with {} of block executions; a larger --max-blocks shows them",
                     counted(folded.blocks, "block"),
                     percent(share_of(folded.executions, totals_of(function).executions)));
}

std::string loop_role(const LoopForest& forest, BlockId block) {
  const std::optional<LoopId> id = forest.loop_of(block);
  if (!id) return {};
  const Loop& loop = forest.loops[index_of(*id)];
  if (loop.header != block) return fmt::format("in loop {}", index_of(*id) + 1);
  return fmt::format("{}loop {} header{}", loop.irreducible ? "irreducible " : "", index_of(*id) + 1,
                     loop.parent ? fmt::format(" (in loop {})", index_of(*loop.parent) + 1) : "");
}

std::string exit_role(BlockEnd end) {
  if (end == BlockEnd::Return) return "returns";
  if (end == BlockEnd::TailCall) return "tail call";
  return end == BlockEnd::NoReturn ? "never returns" : "";
}

}  // namespace

std::vector<std::string> summary_lines(const ProfileContext& context, const FunctionProfile& function,
                                       const BlockTotals& folded) {
  std::vector<std::string> lines{place_line(context, function),
                                 unnamed_line(context, function),
                                 source_line(function),
                                 samples_line(context, function),
                                 measure_line(context),
                                 context.window ? "Recorded from " + window_text(*context.window) : "",
                                 counts_line(context, function),
                                 entries_line(function),
                                 patched_line(function),
                                 dropped_line(function),
                                 size_line(function),
                                 cold_part_line(function),
                                 folded_line(function, folded)};
  std::erase(lines, "");
  return lines;
}

std::vector<std::string> short_summary_lines(const ProfileContext& context, const FunctionProfile& function) {
  std::vector<std::string> lines{place_line(context, function), samples_line(context, function), measure_line(context),
                                 counts_line(context, function), patched_line(function)};
  lines[1] += recorded_suffix(context.window);
  std::erase(lines, "");
  return lines;
}

std::string brief_instruction(std::string_view text) {
  const std::size_t label = text.find(" <");
  if (label == std::string_view::npos || !text.ends_with('>')) return printable(text);
  return fmt::format("{} <{}>", printable(text.substr(0, label)),
                     brief_name(text.substr(label + 2, text.size() - label - 3)));
}

std::string block_name(BlockId block) { return fmt::format("B{}", index_of(block)); }

std::string block_roles(const FunctionProfile& function, BlockId block) {
  const Block& code = function.cfg.block(block);
  const std::optional<LoopId> loop = function.loops.loop_of(block);
  const bool is_header = loop && function.loops.loops[index_of(*loop)].header == block;
  const std::array<std::string, 6> roles{
      block == function.cfg.entry ? "entry" : "",        loop_role(function.loops, block),
      is_header ? loop_trips_text(function, *loop) : "", code.in_cold_part ? "cold part" : "",
      code.is_landing_pad ? "landing pad" : "",          exit_role(code.end)};
  return joined(roles, ", ");
}

std::string target_name(const FunctionProfile& function, std::size_t edge) {
  const Edge& code = function.cfg.edges[edge];
  if (code.to) return block_name(*code.to);
  if (edge < function.edge_targets.size() && !function.edge_targets[edge].empty()) {
    return brief_name(function.edge_targets[edge]);
  }
  if (code.kind == EdgeKind::Exception) return "a caller";
  return code.target ? fmt::format("{:#x}", raw(*code.target)) : "unknown target";
}

std::string cases_text(const Edge& edge) {
  if (!edge.first_case) return edge.cases > 1 ? counted(edge.cases, "case") : "";
  return fmt::format("case {}{}", *edge.first_case, edge.cases > 1 ? " and " + grouped(edge.cases - 1) + " more" : "");
}

std::optional<Interval> doubt_of(const EdgeProfile& edge) {
  constexpr double kMinWholePercent = 0.01;
  const bool is_guess = !edge.interval && edge.origin == Origin::Inferred &&
                        std::min(edge.probability, 1 - edge.probability) >= kMinWholePercent;
  return is_guess ? Interval{} : edge.interval;
}

std::string edge_label(EdgeLabels labels, const Count& count, double probability,
                       const std::optional<Interval>& doubt) {
  if (labels != EdgeLabels::Weight) return probability_text(probability, doubt);
  return "W:" + (is_well_known(count) ? std::to_string(count.value.value()) : count_text(count));
}

std::string edge_evidence(const EdgeProfile& edge) {
  std::string text(name_of(edge.origin));
  constexpr double kMinShownWidth = 0.0005;
  if (edge.interval && edge.interval->high - edge.interval->low >= kMinShownWidth) {
    const auto [low, high] = percent_ends(*edge.interval);
    text += fmt::format(" {}–{}%", low, high);
  }
  if (const std::optional<double> rate = edge.misprediction_rate) {
    text += fmt::format(", {} mispredicted",
                        probability_text(*rate, interval_of_share(*rate, static_cast<double>(edge.observed))));
  }
  if (edge.observed > 0) text += ", seen " + rounded(edge.observed) + "×";
  return text;
}

std::vector<ListingLine> block_listing(const FunctionProfile& function, BlockId block, std::size_t max_lines) {
  if (function.disassembly.empty()) return {};
  const Block& code = function.cfg.block(block);
  std::vector<ListingLine> lines;
  const auto list = [&](std::size_t first, std::size_t count) {
    for (std::size_t i = code.first_instruction + first; i < code.first_instruction + first + count; ++i) {
      lines.push_back({function.cfg.instructions[i].address, brief_instruction(function.disassembly[i])});
    }
  };
  if (code.instruction_count <= max_lines) {
    list(0, code.instruction_count);
    return lines;
  }
  const std::size_t tail = max_lines / 2;
  const std::size_t head = max_lines - tail - 1;
  list(0, head);
  lines.push_back({std::nullopt, "… " + counted(code.instruction_count - head - tail, "more instruction")});
  list(code.instruction_count - tail, tail);
  return lines;
}

}  // namespace cfgprof
