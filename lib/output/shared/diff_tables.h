#pragma once

#include <string>
#include <vector>

#include "model/profile/diff.h"
#include "output/text/text_table.h"

namespace cfgprof {

// What every view of a diff says in words. All of it is printable.

struct DiffTable {
  struct Row {
    std::size_t function = 0;        // in Diff::functions
    std::vector<std::string> cells;  // the last is the function's name
  };

  std::string title;
  std::vector<TextTable::Column> columns;
  std::vector<Row> rows;  // may be empty
  std::string footnote;   // likewise
};

std::vector<std::string> diff_summary(const Diff& diff);

/// Branches, functions, and what could not be matched.
std::vector<DiffTable> diff_tables(const Diff& diff);

/// The excess as a share of what was expected, as +8.0%; "new" if nothing was.
std::string excess_text(const TimeChange& time);

/// To three digits, as 1.23 ms; or a number of events.
std::string amount_text(double amount, const Measure& measure);

}  // namespace cfgprof
