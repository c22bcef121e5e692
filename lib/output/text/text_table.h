#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cfgprof {

/// Styles text for a terminal, or leaves it plain.
class Painter {
 public:
  explicit Painter(bool colour) : colour_(colour) {}

  [[nodiscard]] std::string bold(std::string_view text) const { return styled("1", text); }
  [[nodiscard]] std::string dim(std::string_view text) const { return styled("2", text); }
  /// The text in black or white, on the colour of a heat step.
  [[nodiscard]] std::string on_heat(unsigned step, std::string_view text) const;
  /// A heat step's number on its colour, four columns wide.
  [[nodiscard]] std::string heat_cell(unsigned step) const;

 private:
  [[nodiscard]] std::string styled(std::string_view codes, std::string_view text) const;

  bool colour_;
};

/// Printable text with spaces after it, up to `columns`.
std::string padded(std::string_view text, std::size_t columns);

/// A table for the terminal: printable cells in aligned columns.
class TextTable {
 public:
  enum class Align : std::uint8_t { Left, Right };
  struct Column {
    std::string heading;
    Align align = Align::Left;
  };

  explicit TextTable(std::vector<Column> columns);
  void add(std::vector<std::string> cells);

  /// The headings, then the rows. Lines are cut to `columns`, unless that is 0.
  [[nodiscard]] std::vector<std::string> lines(unsigned columns = 0) const;
  [[nodiscard]] std::string text(unsigned columns = 0) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace cfgprof
