#pragma once

#include <span>
#include <string>
#include <string_view>

#include "output/shared/palette.h"

// The styling that all DOT graphs share. Untrusted text (symbols, paths) appears only in HTML-like labels, through
// `label_text`. Node names and tooltips, whose escaping differs between Graphviz's versions, never hold any.

namespace cfgprof::dot {

constexpr Colour kGrey{0x7b, 0x84, 0x91};  // visible on a light page and on a dark one
constexpr std::string_view kTable = R"(<table border="0" cellspacing="0" cellpadding="3">)";
constexpr std::string_view kLineBreak = R"(<br align="left"/>)";

/// Printable text for an HTML-like label.
std::string label_text(std::string_view text, std::size_t columns);

/// The palette's middle is too pale for a thin line, so lines run from grey to its hottest red.
Colour line_colour(unsigned step);

/// The graph attributes that draw a title, summary lines, the heat scale and a legend. The legend is not escaped.
std::string caption(std::string_view title, std::span<const std::string> summary,
                    std::span<const std::string_view> legend);

}  // namespace cfgprof::dot
