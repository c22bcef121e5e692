#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/files/path.h"
#include "base/text.h"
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

std::string top_table(std::span<const TopLine> rows, const std::vector<std::string>& headings, const Measure& measure,
                      const ViewOptions& options) {
  constexpr unsigned kSwatchColumns = 3;
  constexpr auto kRight = TextTable::Align::Right;
  const bool is_inclusive = !rows.empty() && rows.front().inclusive_share;
  std::vector<TextTable::Column> columns{{is_inclusive ? "Inclusive" : share_heading(measure), kRight},
                                         {is_inclusive ? "Own" : "Cumulative", kRight},
                                         {"Samples", kRight}};
  for (const std::string& heading : headings) columns.push_back({heading});
  TextTable table(std::move(columns));
  const auto rounded_percent = [](double share) { return percent(share > 1 - 1e-9 ? 1 : share); };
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

/// Of a ranking or a breakdown. A binary that only calls others has no samples to describe.
template <typename Table>
std::string top_heading(const Table& table) {
  const std::string caption = caption_of(table.measure);
  return (table.sources.empty() ? "No samples of its own" : samples_text(table.samples, table.sources)) +
         recorded_suffix(table.window) + (caption.empty() ? "" : '\n' + caption) + "\n\n";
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

std::string findings_text(const Ranking& ranking, std::span<const std::string> names, const ViewOptions& options) {
  constexpr std::size_t kMaxFunctions = 5;
  constexpr std::size_t kMaxFindings = 3;
  const std::span<const HotFunction> functions = ranking.functions;
  std::string text;
  std::size_t listed = 0;
  for (std::size_t i = 0; i < functions.size() && listed < kMaxFunctions; ++i) {
    const std::span<const Finding> findings = functions[i].findings;
    if (findings.empty()) continue;
    ++listed;
    const Module& binary = functions[i].binary;
    const std::string title =
        names[i] + (ranking.names.suffix(binary).empty() ? "" : " in " + printable(ranking.names(binary)));
    text += (options.columns > 0 ? shortened(title, options.columns) : title) + '\n';
    for (const Finding& finding : findings.first(std::min(findings.size(), kMaxFindings))) {
      text += "  " + finding_text(finding) + '\n';
    }
  }
  if (text.empty()) return {};
  return '\n' + Painter(options.colour).bold("Findings") + " (`cfgprof report FUNCTION` has more)\n" + text;
}

std::string unsampled_note(const Ranking& ranking) {
  constexpr double kMinExplainedShare = 0.05;
  const bool matters = std::ranges::any_of(ranking.functions, [](const HotFunction& function) {
    return function.binary.kind == ModuleKind::Unsampled && function.share >= kMinExplainedShare;
  });
  return matters ? "\n[unsampled] is the time of threads that ended before their first sample. Record as root to "
                   "sample them.\n"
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
  return top_heading(ranking) + top_table(lines, {"Binary", "Function"}, ranking.measure, options) +
         unsampled_note(ranking) + findings_text(ranking, names, options);
}

std::string breakdown_text(const Breakdown& breakdown, const ViewOptions& options) {
  std::vector<TopLine> lines;
  lines.reserve(breakdown.rows.size());
  for (const BreakdownRow& row : breakdown.rows) {
    lines.push_back({row.samples, row.share, row.inclusive_share, breakdown_cells(breakdown, row)});
  }
  return top_heading(breakdown) + top_table(lines, breakdown_headings(breakdown), breakdown.measure, options);
}

}  // namespace cfgprof
