#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "base/files/path.h"
#include "base/text.h"
#include "model/profile/doubt.h"
#include "output/shared/captions.h"
#include "output/shared/wording.h"
#include "output/text/tables.h"
#include "output/text/text_table.h"

namespace cfgprof {
namespace {

/// A line of any of `top`'s tables.
struct TopLine {
  std::uint64_t samples = 0;
  double share = 0;
  std::optional<double> inclusive_share;
  std::vector<std::string> cells;  // printable; they say what the numbers are of
};

/// Half the width of the 90% interval.
double doubt_of_share(double share, std::uint64_t samples) {
  const Interval interval = interval_of_share(share, static_cast<double>(samples));
  return (interval.high - interval.low) / 2;
}

/// A column has decimals only if each of its shares is known within half a point.
std::string share_cell(double share, bool has_decimals) {
  if (share > 1 - 1e-9) share = 1;
  if (has_decimals || share <= 0 || share >= 1) return percent(share);
  if (share < 0.005) return "<1%";
  return share >= 0.995 ? ">99%" : fmt::format("{:.0f}%", 100 * share);
}

std::string top_table(std::span<const TopLine> rows, const std::vector<std::string>& headings, const Measure& measure,
                      std::uint64_t all_samples, const ViewOptions& options) {
  constexpr unsigned kSwatchColumns = 3;
  constexpr auto kRight = TextTable::Align::Right;
  const bool is_inclusive = !rows.empty() && rows.front().inclusive_share;
  std::vector<TextTable::Column> columns{{is_inclusive ? "Inclusive" : share_heading(measure), kRight},
                                         {is_inclusive ? "Own" : "Cumulative", kRight},
                                         {"Samples", kRight}};
  for (const std::string& heading : headings) columns.push_back({heading});
  TextTable table(std::move(columns));
  constexpr double kMaxDoubtForDecimals = 0.005;
  const bool has_decimals = std::ranges::all_of(rows, [&](const TopLine& row) {
    return doubt_of_share(std::min(row.share, 1.0), all_samples) <= kMaxDoubtForDecimals;
  });
  const auto rounded_percent = [&](double share) { return share_cell(share, has_decimals); };
  double cumulative = 0;
  double hottest = 0;
  std::uint64_t samples = 0;
  for (const TopLine& row : rows) {
    cumulative += row.share;
    hottest = std::max(hottest, row.share);
    samples += row.samples;
    std::vector<std::string> cells{rounded_percent(row.inclusive_share.value_or(row.share)),
                                   rounded_percent(is_inclusive ? row.share : cumulative), grouped(row.samples)};
    cells.insert(cells.end(), row.cells.begin(), row.cells.end());
    table.add(std::move(cells));
  }

  const Painter paint(options.colour);
  // Rows such as [kernel] have time but no samples, so heat comes from the share, scaled to a number of samples.
  const auto weight_of = [&](double share) {
    return Frequency::from_double(std::round(share_of(share, cumulative) * static_cast<double>(samples)));
  };
  const HeatMeter heat(weight_of(hottest), options.heat);
  const bool swatches = options.colour && (options.columns == 0 || options.columns > kSwatchColumns);
  const std::vector<std::string> lines =
      table.lines(swatches && options.columns > 0 ? options.columns - kSwatchColumns : options.columns);
  std::string text = (swatches ? "   " : "") + paint.bold(lines[0]) + '\n';
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (swatches) text += paint.on_heat(heat.step(weight_of(rows[i].share)), "  ") + ' ';
    text += lines[i + 1] + '\n';
  }
  return text;
}

/// As "3.20 s of CPU time in gzip; 12% in the kernel".
std::string totals_line(const SelectionTotals& totals, const Measure& measure) {
  constexpr std::size_t kMaxCommands = 3;
  const double amount = measure.is_time() ? totals.amount / 1e9 : totals.amount;
  const bool is_user_time = measure.user_only_share >= 1;
  std::string line = amount_text(amount, measure);
  if (measure.is_time()) {
    line += is_user_time ? " of user time" : " of CPU time";
  } else {
    line += ' ' + printable(measure.event);
  }
  std::vector<std::string> commands;
  for (const std::string& each : totals.commands | std::views::take(kMaxCommands)) commands.push_back(printable(each));
  if (!commands.empty()) line += " in " + joined(commands, ", ");
  if (totals.commands.size() > kMaxCommands)
    line += " and " + counted(totals.commands.size() - kMaxCommands, "other command");
  return is_user_time ? line : fmt::format("{}; {} in the kernel", line, share_cell(measure.kernel_share, false));
}

/// Of a ranking or a breakdown. A binary that only calls others has no samples to describe.
template <typename Table>
std::string top_heading(const Table& table) {
  constexpr std::uint64_t kFewSamples = 200;
  std::vector<std::string> lines{
      totals_line(table.totals, table.measure),
      (table.sources.empty() ? "No samples of its own" : samples_text(table.samples, table.sources)) +
          recorded_suffix(table.window),
      caption_of(table.measure)};
  if (table.totals.samples > 0 && table.totals.samples < kFewSamples) {
    lines.push_back(fmt::format(
        "With so few samples, a share can be off by {:.0f} points. Record for longer, or with a higher --overhead",
        100 * doubt_of_share(0.5, table.totals.samples)));
  }
  return joined(lines, "\n") + "\n\n";
}

std::string binary_cell(const Module& binary, const BuildNames& names) {
  constexpr std::size_t kBinaryColumns = 28;
  return excerpt(binary.name(), kBinaryColumns) + printable(names.suffix(binary));
}

/// Names that several rows share need their address to be told apart.
std::vector<std::string> distinct_names(std::span<const HotFunction> functions) {
  std::map<std::pair<std::string_view, std::string>, unsigned> uses;
  for (const HotFunction& function : functions) ++uses[{function.binary.identity, brief_name(function.name)}];
  std::vector<std::string> names;
  for (const HotFunction& function : functions) {
    names.push_back(brief_name(function.name));
    if (function.address && uses[{function.binary.identity, names.back()}] > 1) {
      names.back() += fmt::format(" at {:#x}", raw(*function.address));
    }
  }
  return names;
}

std::string findings_text(const Ranking& ranking, const ViewOptions& options) {
  constexpr std::size_t kMaxListed = 5;
  if (!ranking.findings) return {};
  const std::span<const PlacedFinding> findings = *ranking.findings;
  if (findings.empty()) {
    if (!records_calls(ranking.sources))
      return "\nNo findings. Most kinds need branches, which this source lacks; `cfgprof status` shows the others.\n";
    return "\nNo findings: in the hottest functions, no jump, load or call is seen to put 1% of the time at stake.\n";
  }
  std::string text = '\n' + Painter(options.colour).bold("Findings") + ", by the share of the time at stake\n";
  for (const auto& [function, finding] : findings.first(std::min(findings.size(), kMaxListed))) {
    const std::string build =
        ranking.names.suffix(function.module).empty() ? "" : " in " + printable(ranking.names(function.module));
    text += finding_lines(finding,
                          fmt::format("{}{} at {}", brief_name(function.name), build, finding_place_text(finding)));
  }
  if (findings.size() > kMaxListed)
    text += fmt::format("And {} more, which `cfgprof report FUNCTION` shows.\n", findings.size() - kMaxListed);
  return text;
}

std::string unsampled_note(const Ranking& ranking) {
  constexpr double kMinExplainedShare = 0.05;
  const bool matters = std::ranges::any_of(ranking.functions, [](const HotFunction& function) {
    return function.binary.kind == ModuleKind::Unsampled && function.share >= kMinExplainedShare;
  });
  return matters ? "\n[unsampled] is CPU time that was counted, but in which no sample fell. If it is that of very "
                   "short threads, recording as root samples them.\n"
                 : "";
}

/// As "main.cpp:12".
std::string line_cell(const BreakdownRow& row) {
  constexpr std::size_t kFileColumns = 32;
  return row.line == 0 ? "-" : fmt::format("{}:{}", excerpt(file_name(row.file), kFileColumns), row.line);
}

std::string source_function_cell(const BreakdownRow& row) {
  constexpr std::size_t kHostColumns = 40;
  std::string name = brief_name(row.name.value_or(""));
  const std::vector<std::string>& hosts = row.inlined_into;
  if (hosts.empty()) return name;
  return fmt::format("{}  (inlined into {}{})", name, brief_name(hosts.front(), kHostColumns),
                     hosts.size() > 1 ? fmt::format(" and {} more", hosts.size() - 1) : "");
}

std::vector<std::string> breakdown_headings(const Breakdown& breakdown) {
  if (breakdown.grouping == Grouping::Label) return {printable(breakdown.label)};
  if (breakdown.grouping == Grouping::Thread) return {"Thread"};
  if (breakdown.grouping == Grouping::Binary) return {"Binary", "Path"};
  return {"Binary", breakdown.grouping == Grouping::Line ? "Line" : "Declared at", "Function"};
}

std::vector<std::string> breakdown_cells(const Breakdown& breakdown, const BreakdownRow& row) {
  if (breakdown.grouping == Grouping::Label) return {printable(row.name.value_or("[no value]"))};
  if (breakdown.grouping == Grouping::Thread) return {printable(row.name.value_or("[unknown thread]"))};
  const std::string binary = binary_cell(row.binary, breakdown.names);
  if (breakdown.grouping == Grouping::Binary) return {binary, printable(row.binary.path)};
  return {binary, line_cell(row), source_function_cell(row)};
}

}  // namespace

std::string top_text(const Ranking& ranking, const ViewOptions& options) {
  const std::vector<std::string> names = distinct_names(ranking.functions);
  std::vector<TopLine> lines;
  lines.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    const HotFunction& function = ranking.functions[i];
    lines.push_back({function.samples,
                     function.share,
                     function.inclusive_share,
                     {binary_cell(function.binary, ranking.names), names[i]}});
  }
  return top_heading(ranking) +
         top_table(lines, {"Binary", "Function"}, ranking.measure, ranking.totals.samples, options) +
         unsampled_note(ranking) + findings_text(ranking, options);
}

std::string breakdown_text(const Breakdown& breakdown, const ViewOptions& options) {
  std::vector<TopLine> lines;
  lines.reserve(breakdown.rows.size());
  for (const BreakdownRow& row : breakdown.rows) {
    lines.push_back({row.samples, row.share, row.inclusive_share, breakdown_cells(breakdown, row)});
  }
  return top_heading(breakdown) +
         top_table(lines, breakdown_headings(breakdown), breakdown.measure, breakdown.totals.samples, options);
}

}  // namespace cfgprof
