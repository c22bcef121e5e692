#pragma once

#include <string>
#include <vector>

#include "model/profile/diff.h"
#include "output/text/text_table.h"

namespace cfgprof {

// The text that the terminal and the HTML view of a diff share. Every string is printable.

/// A table of changes, independent of how it is rendered.
struct DiffTable {
  struct Row {
    std::size_t function = 0;        // in Diff::functions
    std::vector<std::string> cells;  // the last is the function's name
  };

  std::string title;
  std::vector<TextTable::Column> columns;
  std::vector<Row> rows;  // may be empty
  std::string footnote;   // may be empty
};

std::vector<std::string> diff_summary(const Diff& diff);

/// The tables of changed branches, of changed functions, and of what could not be matched between the sides.
std::vector<DiffTable> diff_tables(const Diff& diff);

/// The change beyond what the common change in load explains, as +8.0%; "new" if there was no time before.
std::string excess_text(const TimeChange& time);

}  // namespace cfgprof
