#include "report/cfg_html.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "report/captions.h"
#include "report/cfg_dot.h"
#include "report/graphviz.h"
#include "report/palette.h"
#include "report/wording.h"

namespace cfgprof {
namespace embedded {
std::string_view page_html();
std::string_view page_css();
std::string_view page_js();
}  // namespace embedded

namespace {

constexpr std::size_t kTitleColumns = 120;
constexpr std::size_t kHottestListed = 12;

std::string summary_items(const ProfileContext& context, const FunctionProfile& function, const Folding& folding) {
  std::string items;
  for (const std::string& line : summary_lines(context, function, folding)) {
    items += fmt::format("<li>{}</li>\n", markup_escaped(line));
  }
  return items;
}

std::string hottest_items(const FunctionProfile& function, const Folding& folding, HeatScale scale) {
  std::vector<BlockId> blocks;
  for (std::size_t i = 0; i < function.blocks.size(); ++i) {
    if (folding.shows(block_id(i))) blocks.push_back(block_id(i));
  }
  std::ranges::stable_sort(blocks, std::greater{}, [&](BlockId id) { return function.blocks[index_of(id)].count; });
  blocks.resize(std::min(blocks.size(), kHottestListed));

  const HeatMeter heat(function, scale);
  const auto samples = static_cast<double>(totals_of(function).samples);
  std::string items;
  for (const BlockId id : blocks) {
    const BlockProfile& block = function.blocks[index_of(id)];
    const std::string time = samples > 0 ? percent(static_cast<double>(block.samples) / samples) + " of time" : "";
    items += fmt::format(R"(<li><button data-block="{0}"><i style="background:{1}"></i><b>{0}</b>)"
                         "<span>×{2}</span><span>{3}</span></button></li>\n",
                         block_name(id), hex_of(heat_colour(heat.step(block.count))), rounded(block.count.value()),
                         markup_escaped(time));
  }
  return items;
}

std::string ramp_stops() {
  constexpr unsigned kStepsPerStop = 11;
  std::vector<std::string> stops;
  for (unsigned step = 0; step <= kHottestStep; step += kStepsPerStop) stops.push_back(hex_of(heat_colour(step)));
  return joined(stops, ",");
}

}  // namespace

Result<std::string> cfg_html(const ProfileContext& context, const FunctionProfile& function,
                             const ViewOptions& options) {
  const Drawing drawing = plan_drawing(function, options.max_blocks);
  ASSIGN_OR_RETURN(const std::string svg, draw_svg(bare_dot(function, drawing, options)));
  return fmt::format(fmt::runtime(embedded::page_html()),
                     fmt::arg("title", markup_escaped(excerpt(function.cfg.name, kTitleColumns))),
                     fmt::arg("name", markup_escaped(printable(function.cfg.name))),
                     fmt::arg("summary", summary_items(context, function, drawing.folding)),
                     fmt::arg("hottest", hottest_items(function, drawing.folding, options.heat)),
                     fmt::arg("ramp", ramp_stops()), fmt::arg("graph", std::string_view(svg).substr(svg.find("<svg"))),
                     fmt::arg("style", embedded::page_css()), fmt::arg("script", embedded::page_js()));
}

}  // namespace cfgprof
