#pragma once

#include <span>
#include <string>
#include <string_view>

#include "output/shared/palette.h"

// What our graphs have in common. Other people's text appears only in HTML-like labels, through `label_text`. Names and
// tooltips, whose escaping differs between Graphviz's versions, hold only our own words and numbers.

namespace cfgprof::dot {

constexpr Colour kQuiet{0x7b, 0x84, 0x91};  // shows on a light page and on a dark one
constexpr std::string_view kTable = R"(<table border="0" cellspacing="0" cellpadding="3">)";
constexpr std::string_view kLineBreak = R"(<br align="left"/>)";

/// Printable text for an HTML-like label.
std::string label_text(std::string_view text, std::size_t columns);

/// The palette's middle is too pale for a thin line, so lines run from grey to its hottest red.
Colour line_colour(unsigned step);

/// A graph's attributes for a title, lines under it, the heat scale, and lines of our own that explain the marks.
std::string caption(std::string_view title, std::span<const std::string> summary,
                    std::span<const std::string_view> key);

}  // namespace cfgprof::dot
