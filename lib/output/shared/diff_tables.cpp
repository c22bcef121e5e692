#include "output/shared/diff_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "model/profile/doubt.h"
#include "output/shared/captions.h"
#include "output/shared/wording.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxDiffRows = 20;
constexpr std::size_t kDiffBinaryColumns = 28;
constexpr std::size_t kJumpColumns = 32;

std::string ratio_text(double after, double before) {
  return before > 0 ? fmt::format("{:+.1f}%", 100 * (after - before) / before) : "new";
}

std::string noise_text(const TimeChange& time) {
  return time.before > 0 ? fmt::format("±{:.1f}%", 100 * time.noise / (time.baseline * time.before)) : "";
}

std::string side_line(std::string_view title, const DiffSide& side) {
  return fmt::format(
      "{} {}: {}{}{}", title, printable(side.name), samples_text(side.samples, side.sources),
      side.requests ? fmt::format(", {:.15g} request{}", *side.requests, *side.requests == 1 ? "" : "s") : "",
      recorded_suffix(side.window));
}

/// The measure's name, for use inside a sentence.
std::string measure_text(const Measure& measure) {
  const bool user_only = measure.user_only_share > 0;
  if (measure.is_time()) return user_only ? "user time" : "CPU time";
  return printable(measure.event) + (user_only ? " in user mode" : "");
}

std::string total_line(const Diff& diff) {
  const TimeChange& total = diff.total;
  const bool is_user_time = diff.measure.is_time() && diff.measure.user_only_share > 0;
  return fmt::format("{}{}: {} → {}, {}, {} noise ({})", is_user_time ? "User time" : measure_text(diff.measure),
                     diff.before.requests ? " for each request" : "", amount_text(total.before, diff.measure),
                     amount_text(total.after, diff.measure), excess_text(total),
                     total.significant ? "beyond" : "within", noise_text(total));
}

std::string why_kernel_is_excluded(const Diff& diff) {
  const bool before = diff.before.kernel_time == KernelTime::NotRecorded;
  const bool after = diff.after.kernel_time == KernelTime::NotRecorded;
  if (before && after) return "neither side recorded the kernel throughout";
  if (before || after)
    return fmt::format("the '{}' side did not record the kernel throughout", before ? "before" : "after");
  return fmt::format(
      "kernel time cannot be told apart for that binary. The kernel took {} → {}, for all the binaries in the same "
      "runs",
      amount_text(diff.before.in_kernel, diff.measure), amount_text(diff.after.in_kernel, diff.measure));
}

std::string binary_cell(const FunctionChange& function) {
  return excerpt(function.place().binary.name(), kDiffBinaryColumns) + printable(function.place().build_suffix);
}

void truncate_rows(DiffTable& table) {
  if (table.rows.size() <= kMaxDiffRows) return;
  table.footnote = fmt::format("And {} more, which --format json lists. {}", grouped(table.rows.size() - kMaxDiffRows),
                               table.footnote);
  if (table.footnote.ends_with(' ')) table.footnote.pop_back();
  table.rows.resize(kMaxDiffRows);
}

DiffTable branch_table(const Diff& diff) {
  DiffTable table{"Branches whose probability changed",
                  {{"Before", TextTable::Align::Right},
                   {"After", TextTable::Align::Right},
                   {"Edge"},
                   {"Jump"},
                   {"Binary"},
                   {"Function"}}};
  constexpr int kSourceColumn = 2;
  const bool has_source = std::ranges::any_of(diff.branches, [&](const BranchChange& branch) {
    return !diff.functions[branch.function].graph->after.source.empty();
  });
  if (has_source) table.columns.insert(table.columns.begin() + kSourceColumn, {"Source"});
  for (const BranchChange& branch : diff.branches) {
    const FunctionChange& function = diff.functions[branch.function];
    const FunctionProfile& after = function.graph->after;
    const Edge& edge = after.cfg.edges[branch.edge];
    const Block& block = after.cfg.block(edge.from);
    const std::size_t jump = block.first_instruction + block.instruction_count - 1;
    const EdgeChange& change = *function.graph->edges[branch.edge];
    const EdgeProfile& odds = after.edges[branch.edge];
    table.rows.push_back({branch.function,
                          {probability_text(change.before_probability, change.before_interval),
                           probability_text(odds.probability, odds.interval),
                           fmt::format("{} {} {}", block_name(edge.from), name_of(edge.kind),
                                       shortened(target_name(after, branch.edge), kJumpColumns)),
                           fmt::format("{:x} {}", after.cfg.shown(after.cfg.instructions[jump].address),
                                       excerpt(after.disassembly[jump], kJumpColumns)),
                           binary_cell(function), brief_name(function.name)}});
    if (!has_source) continue;
    const std::string place = jump_place_text(after, edge.from);
    std::vector<std::string>& cells = table.rows.back().cells;
    cells.insert(cells.begin() + kSourceColumn, place.empty() ? "" : place + " to " + way_text(after, branch.edge));
  }
  if (table.rows.empty())
    table.footnote =
        diff.compares_branches ? "None beyond noise." : "Not compared, since the sides have different sources.";
  return table;
}

/// The name of the block whose time changed most, or empty if none changed by more than noise.
std::string most_changed_block(const FunctionChange& function) {
  std::string where;
  double largest = 0;
  for (std::size_t i = 0; function.graph && i < function.graph->blocks.size(); ++i) {
    const std::optional<BlockChange>& block = function.graph->blocks[i];
    if (!block || !block->time.significant) continue;
    const double moved = function.time.excess() > 0 ? block->time.excess() : -block->time.excess();
    if (moved <= largest) continue;
    largest = moved;
    where = block_name(block_id(i));
  }
  return where;
}

DiffTable function_table(const Diff& diff) {
  DiffTable table{fmt::format("Functions whose {} changed", measure_text(diff.measure)),
                  {{"Before", TextTable::Align::Right},
                   {"After", TextTable::Align::Right},
                   {"Change", TextTable::Align::Right},
                   {"Net change", TextTable::Align::Right},
                   {"Noise", TextTable::Align::Right},
                   {"Mostly in"},
                   {"Binary"},
                   {"Function"}}};
  for (std::size_t i = 0; i < diff.functions.size() && diff.functions[i].time.significant; ++i) {
    const FunctionChange& function = diff.functions[i];
    const TimeChange& time = function.time;
    table.rows.push_back({i,
                          {amount_text(time.before, diff.measure), amount_text(time.after, diff.measure),
                           ratio_text(time.after, time.before), excess_text(time), noise_text(time),
                           most_changed_block(function), binary_cell(function), brief_name(function.name)}});
  }
  table.footnote = fmt::format("{}: {}.", table.rows.empty() ? "None beyond noise. Compared" : "Within noise",
                               counted(diff.functions.size() - table.rows.size(), "function"));
  return table;
}

std::string unmatched_text(const FunctionChange& function, const Measure& measure) {
  // Any two runs differ in the libraries that a stray sample happens to hit.
  constexpr std::uint64_t kMinSamples = 5;
  if (!function.matched && function.place().samples >= kMinSamples) {
    return fmt::format("only {} ({})", function.after ? "after" : "before",
                       amount_text(function.after ? function.time.after : function.time.before, measure));
  }
  if (!function.graph || function.graph->unmatched_before + function.graph->unmatched_after == 0) return {};
  return fmt::format("{} before, {} after", counted(function.graph->unmatched_before, "block"),
                     function.graph->unmatched_after);
}

DiffTable unmatched_table(const Diff& diff) {
  DiffTable table{"Not matched", {{"What"}, {"Binary"}, {"Function"}}};
  for (std::size_t i = 0; i < diff.functions.size(); ++i) {
    const FunctionChange& function = diff.functions[i];
    const std::string what = unmatched_text(function, diff.measure);
    if (!what.empty()) table.rows.push_back({i, {what, binary_cell(function), brief_name(function.name)}});
  }
  std::ranges::stable_sort(table.rows, std::greater(), [&](const DiffTable::Row& row) {
    return std::max(diff.functions[row.function].time.before, diff.functions[row.function].time.after);
  });
  return table;
}

}  // namespace

std::string excess_text(const TimeChange& time) { return ratio_text(time.after, time.baseline * time.before); }

std::vector<std::string> diff_summary(const Diff& diff) {
  constexpr double kNotableShift = 0.03;
  std::vector<std::string> lines{side_line("Before", diff.before), side_line("After ", diff.after), total_line(diff)};
  if (diff.measure.user_only_share > 0) lines.push_back("Only user mode is compared: " + why_kernel_is_excluded(diff));
  if (diff.before.time_is_estimated || diff.after.time_is_estimated) {
    lines.emplace_back("Times are estimates, made from counts of events");
  }
  if (diff.total.significant && std::abs(diff.baseline - 1) > kNotableShift) {
    lines.push_back(
        fmt::format("Most functions changed by {} alike, which suggests another load; Net change excludes that",
                    ratio_text(diff.baseline, 1)));
    lines.emplace_back("If both sides did the same work, --per 1,1 compares them without that correction");
  }
  return lines;
}

std::vector<DiffTable> diff_tables(const Diff& diff) {
  std::vector<DiffTable> tables{branch_table(diff), function_table(diff), unmatched_table(diff)};
  if (tables.back().rows.empty()) tables.pop_back();
  std::ranges::for_each(tables, truncate_rows);
  return tables;
}

}  // namespace cfgprof
