#include "web/diff/diff_html.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "embedded.h"
#include "output/dot/graphviz.h"
#include "output/dot/pictures.h"
#include "output/shared/diff_tables.h"
#include "output/shared/wording.h"
#include "web/flame/flame_json.h"
#include "web/shared/packed_json.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxGraphs = 10;
constexpr std::string_view kDiffLegend =
    "Each graph shows the function's code on the 'after' side. Red blocks cost more than before, and blue ones less; "
    "white ones are within noise, and dashed ones have no match. A thick edge's probability changed: red if it rose, "
    "blue if it fell.";

/// Takes functions alternately from the top of the changed branches and of the changed functions.
std::vector<std::size_t> functions_to_draw(const Diff& diff) {
  std::vector<std::size_t> drawn;
  const auto draw = [&](std::size_t function) {
    if (drawn.size() < kMaxGraphs && diff.functions[function].graph && std::ranges::count(drawn, function) == 0) {
      drawn.push_back(function);
    }
  };
  for (std::size_t i = 0; i < std::max(diff.branches.size(), diff.functions.size()); ++i) {
    if (i < diff.branches.size()) draw(diff.branches[i].function);
    if (i < diff.functions.size() && diff.functions[i].time.significant) draw(i);
  }
  return drawn;
}

std::string heading_of(const FunctionChange& function) {
  const FunctionPlace& place = function.place();
  if (place.build_suffix.empty()) return printable(function.name);
  return printable(fmt::format("{} in {}{}", function.name, place.binary.name(), place.build_suffix));
}

std::string paragraph(std::string_view text) {
  return text.empty() ? "" : fmt::format("<p>{}</p>\n", markup_escaped(text));
}

std::string cell(std::string_view tag, const TextTable::Column& column, std::string_view markup) {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, column.align == TextTable::Align::Right ? R"( class="number")" : "",
                     markup);
}

std::string table_html(const DiffTable& table, const std::vector<std::size_t>& drawn) {
  if (table.rows.empty()) return {};
  std::string html = "<table>\n<tr>";
  for (const TextTable::Column& column : table.columns) html += cell("th", column, column.heading);
  for (const DiffTable::Row& row : table.rows) {
    html += "</tr>\n<tr>";
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const bool links = i + 1 == row.cells.size() && std::ranges::count(drawn, row.function) != 0;
      const std::string text = markup_escaped(row.cells[i]);
      html += cell("td", table.columns[i], links ? fmt::format(R"(<a href="#f{}">{}</a>)", row.function, text) : text);
    }
  }
  return html + "</tr>\n</table>\n";
}

std::string flame_section(const FlameGraph& flame) {
  return fmt::format(R"(<h2>Flame graph</h2>
<div id="flame"><noscript>It is drawn with JavaScript. For a picture, use <code>cfgprof diff --flame</code>.</noscript></div>
<script id="packed-flame" type="text/plain">{}</script>
<script type="module">
{}</script>
)",
                     packed_for_page(flame_json(flame)), embedded::diff_js());
}

}  // namespace

Result<std::string> diff_html(const Diff& diff) {
  std::string html = fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; require-trusted-types-for 'script'">
<title>What changed · cfgprof</title>
<style>
{}</style>
<h1>What changed</h1>
)",
                                 embedded::diff_css());
  for (const std::string& line : diff_summary(diff)) html += paragraph(line);
  for (const std::string& note : diff.notes) html += paragraph("Note: " + note);
  const std::vector<std::size_t> drawn = functions_to_draw(diff);
  for (const DiffTable& table : diff_tables(diff)) {
    html += fmt::format("<h2>{}</h2>\n{}{}", markup_escaped(table.title), table_html(table, drawn),
                        paragraph(table.footnote));
  }
  if (diff.flame) html += flame_section(*diff.flame);
  if (!drawn.empty()) html += "<h2>Graphs</h2>\n" + paragraph(kDiffLegend);
  for (const std::size_t index : drawn) {
    const FunctionChange& function = diff.functions[index];
    ASSIGN_OR_RETURN(const std::string svg, draw_svg(diff_dot(*function.graph, diff.measure)));
    const FunctionKey key = function_key(function.place().binary, function.graph->after.cfg.address);
    html += fmt::format("<h2 id=\"f{}\" data-function=\"{}\">{}</h2>\n<figure>{}</figure>\n", index,
                        markup_escaped(key.text()), markup_escaped(heading_of(function)), svg.substr(svg.find("<svg")));
  }
  return html + "</html>\n";
}

}  // namespace cfgprof
