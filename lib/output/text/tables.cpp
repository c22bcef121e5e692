#include "output/text/tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "output/shared/diff_tables.h"
#include "output/shared/wording.h"
#include "output/text/text_table.h"

namespace cfgprof {

std::string share_heading(const Measure& measure) {
  if (!measure.is_time()) return "Events";
  return measure.user_only_share >= 1 ? "User time" : "CPU time";
}

FunctionSummary summary_of(const FunctionProfile& function) {
  const auto infrequent = std::ranges::count_if(function.blocks, &BlockProfile::infrequent);
  return {.name = function.cfg.name,
          .address = function.cfg.address,
          .blocks = function.blocks.size(),
          .loops = function.loops.loops.size(),
          .infrequent_share = share_of(static_cast<double>(infrequent), static_cast<double>(function.blocks.size()))};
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
