#include "output/text/text_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "output/shared/palette.h"

namespace cfgprof {
namespace {

// A longer cell pushes its own row out of line, so that it cannot widen every other.
constexpr std::size_t kMaxColumnWidth = 40;

}  // namespace

std::string Painter::heat_cell(unsigned step) const { return on_heat(step, fmt::format("{:>3} ", step)); }

std::string Painter::on_heat(unsigned step, std::string_view text) const {
  const Colour background = heat_colour(step);
  const Colour ink = text_colour_on(background);
  return styled(fmt::format("38;2;{};{};{};48;2;{};{};{}", ink.red, ink.green, ink.blue, background.red,
                            background.green, background.blue),
                text);
}

std::string Painter::styled(std::string_view codes, std::string_view text) const {
  if (!colour_ || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes, text);
}

std::string padded(std::string_view text, std::size_t columns) {
  return std::string(text).append(columns - std::min(columns, width_of(text)), ' ');
}

TextTable::TextTable(std::vector<Column> columns) : columns_(std::move(columns)), widths_(columns_.size()) {
  std::vector<std::string> headings;
  headings.reserve(columns_.size());
  for (const Column& column : columns_) headings.push_back(column.heading);
  add(std::move(headings));
}

void TextTable::add(std::vector<std::string> cells) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    widths_[i] = std::clamp(width_of(cells[i]), widths_[i], kMaxColumnWidth);
  }
  rows_.push_back(std::move(cells));
}

std::vector<std::string> TextTable::lines(unsigned columns) const {
  std::vector<std::string> lines;
  for (const std::vector<std::string>& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths_[i] - std::min(widths_[i], width_of(row[i])), ' ');
      line += (columns_[i].align == Align::Left ? row[i] + padding : padding + row[i]) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    lines.push_back(columns == 0 ? line : shortened(line, columns));
  }
  return lines;
}

std::string TextTable::text(unsigned columns) const {
  std::string text;
  for (const std::string& line : lines(columns)) text += line + '\n';
  return text;
}

}  // namespace cfgprof
