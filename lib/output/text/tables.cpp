#include "output/text/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "output/shared/captions.h"
#include "output/shared/diff_tables.h"
#include "output/shared/wording.h"
#include "output/text/text_table.h"

namespace cfgprof {
namespace {

std::string share_heading(const Measure& measure) {
  if (!measure.is_time()) return "Events";
  return measure.user_only_share >= 1 ? "User time" : "CPU time";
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

}  // namespace

FunctionSummary summary_of(const FunctionProfile& function) {
  const auto infrequent = std::ranges::count_if(function.blocks, &BlockProfile::infrequent);
  return {.name = function.cfg.name,
          .address = function.cfg.address,
          .blocks = function.blocks.size(),
          .loops = function.loops.loops.size(),
          .infrequent_share = share_of(static_cast<double>(infrequent), static_cast<double>(function.blocks.size()))};
}

std::string top_text(const Ranking& ranking, const ViewOptions& options) {
  constexpr std::size_t kBinaryColumns = 28;
  constexpr unsigned kSwatchColumns = 3;
  TextTable table({{share_heading(ranking.measure), TextTable::Align::Right},
                   {"Cumulative", TextTable::Align::Right},
                   {"Samples", TextTable::Align::Right},
                   {"Binary"},
                   {"Function"}});
  const std::vector<std::string> names = distinct_names(ranking.functions);
  double cumulative = 0;
  double hottest = 0;
  std::uint64_t samples = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const HotFunction& function = ranking.functions[i];
    cumulative += function.share;
    hottest = std::max(hottest, function.share);
    samples += function.samples;
    table.add({percent(function.share), percent(cumulative > 1 - 1e-9 ? 1 : cumulative), grouped(function.samples),
               excerpt(function.binary.name(), kBinaryColumns) + printable(ranking.names.suffix(function.binary)),
               names[i]});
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
  const std::string caption = caption_of(ranking.measure);
  std::string text = samples_text(ranking.samples, ranking.sources) + recorded_suffix(ranking.window) +
                     (caption.empty() ? "" : '\n' + caption) + "\n\n" + (swatches ? "   " : "") + paint.bold(lines[0]) +
                     '\n';
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (swatches) text += paint.on_heat(heat.step(weight_of(ranking.functions[i].share)), "  ") + ' ';
    text += lines[i + 1] + '\n';
  }
  return text + unsampled_note(ranking) + findings_text(ranking, names, options);
}

std::string builds_text(std::span<const BuildSummary> builds, const Measure& measure) {
  TextTable table({{"Samples", TextTable::Align::Right},
                   {share_heading(measure), TextTable::Align::Right},
                   {"Build-id"},
                   {"First seen"},
                   {"Last seen"},
                   {"Code"},
                   {"Path"}});
  for (const BuildSummary& build : builds) {
    const std::string id = id_of(build.module);
    table.add({grouped(build.samples), build.seen ? percent(build.share) : "-", id.empty() ? "-" : printable(id),
               build.seen ? iso_time(build.seen->start) : "-", build.seen ? iso_time(build.seen->end) : "-",
               build.code_stored ? "stored" : "-", printable(build.module.path)});
  }
  return table.text();
}

std::string labels_text(std::span<const LabelSummary> labels) {
  TextTable table({{"Samples", TextTable::Align::Right}, {"Label"}});
  for (const LabelSummary& label : labels)
    table.add({grouped(label.samples), printable(label.key + '=' + label.value)});
  return table.text();
}

std::string estimate_text(const Module& binary, std::span<const FunctionSummary> functions) {
  TextTable table({{"Address", TextTable::Align::Right},
                   {"Blocks", TextTable::Align::Right},
                   {"Loops", TextTable::Align::Right},
                   {"Infrequent", TextTable::Align::Right},
                   {"Function"}});
  std::size_t blocks = 0;
  std::size_t loops = 0;
  double infrequent = 0;
  for (const FunctionSummary& function : functions) {
    blocks += function.blocks;
    loops += function.loops;
    infrequent += function.infrequent_share * static_cast<double>(function.blocks);
    table.add({fmt::format("{:#x}", raw(function.address)), std::to_string(function.blocks),
               std::to_string(function.loops), percent(function.infrequent_share), brief_name(function.name)});
  }
  return fmt::format("Static estimates for {}\n{}, {} ({} infrequent), {}\n\n{}", printable(binary.path),
                     counted(functions.size(), "function"), counted(blocks, "block"),
                     percent(share_of(infrequent, static_cast<double>(blocks))), counted(loops, "loop"), table.text());
}

std::string diff_text(const Diff& diff, const ViewOptions& options) {
  const Painter paint(options.colour);
  std::string text = joined(diff_summary(diff), "\n") + '\n';
  for (const DiffTable& content : diff_tables(diff)) {
    text += '\n' + paint.bold(content.title) + '\n';
    TextTable table(content.columns);
    for (const DiffTable::Row& row : content.rows) table.add(row.cells);
    if (!content.rows.empty()) text += table.text(options.columns);
    if (!content.footnote.empty()) text += content.footnote + '\n';
  }
  return text;
}

}  // namespace cfgprof
