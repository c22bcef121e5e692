#include "output/dot/dot_style.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "model/profile/heat.h"
#include "output/shared/wording.h"

namespace cfgprof::dot {
namespace {

constexpr std::size_t kCaptionColumns = 100;

std::string heat_scale() {
  constexpr unsigned kStepsPerSwatch = 11;
  std::string swatches;
  for (unsigned step = 0; step <= kHottestStep; step += kStepsPerSwatch) {
    swatches += fmt::format(R"(<td bgcolor="{}" width="22"></td>)", hex_of(heat_colour(step)));
  }
  return fmt::format(
      R"(<table border="0" cellspacing="0" cellpadding="0" align="left"><tr><td align="left">cold&nbsp;</td>{})"
      R"(<td align="left">&nbsp;hot (logarithmic)</td></tr></table>)",
      swatches);
}

}  // namespace

std::string label_text(std::string_view text, std::size_t columns) {
  std::string escaped;
  for (const char each : markup_escaped(shortened(text, columns))) {
    if (each == '\\') escaped += each;  // or Graphviz would expand \N and its like
    escaped += each;
  }
  return escaped.empty() ? " " : escaped;  // an empty element is a syntax error
}

Colour line_colour(unsigned step) {
  return mix(kGrey, heat_colour(kHottestStep), std::pow(static_cast<double>(step) / kHottestStep, 3));
}

std::string caption(std::string_view title, std::span<const std::string> summary,
                    std::span<const std::string_view> legend) {
  std::string summary_text;
  for (const std::string& line : summary) summary_text += label_text(line, kCaptionColumns).append(kLineBreak);
  std::string legend_text;
  for (const std::string_view line : legend) legend_text.append(line).append(kLineBreak);
  return fmt::format(
      R"(labelloc=t, labeljust=l, label=<{}<tr><td align="left"><font point-size="16"><b>{}</b></font></td></tr>)"
      R"(<tr><td align="left">{}</td></tr><tr><td align="left">{}</td></tr><tr><td align="left">{}</td></tr>)"
      R"(<tr><td height="10"></td></tr></table>>)",
      kTable, label_text(printable(title), kCaptionColumns), summary_text, heat_scale(), legend_text);
}

}  // namespace cfgprof::dot
