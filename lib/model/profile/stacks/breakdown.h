#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/code/address.h"
#include "model/code/build_names.h"
#include "model/evidence/measure.h"
#include "model/profile/summary.h"

namespace cfgprof {

/// What `top --by` sums by, other than compiled functions.
enum class Grouping : std::uint8_t {
  Inlined,  // functions of the source, each with all its inlined copies
  Line,
  Binary,
  Thread,
  Label,
};

struct BreakdownRow {
  /// Of the function or thread, or the label's value. Absent for a binary, and for samples that have no such name.
  std::optional<std::string> name;
  Module binary;  // empty for a thread or label
  std::string file;
  std::uint32_t line = 0;                 // for a function, that of its declaration; 0 if unknown
  std::optional<ElfAddress> address;      // of the compiled function that holds most of it
  std::vector<std::string> inlined_into;  // compiled functions, those with most of its time first
  std::uint64_t samples = 0;
  double share = 0;
  std::optional<double> inclusive_share;  // with its callees'; absent without stacks
};

/// The selection's time by something else than compiled functions.
struct Breakdown {
  Grouping grouping = Grouping::Binary;
  std::string label;               // its key
  std::vector<BreakdownRow> rows;  // hottest first
  std::vector<SourceKind> sources;
  std::uint64_t samples = 0;
  std::optional<TimeRange> window;
  Measure measure;
  BuildNames names;
  SelectionTotals totals{};
};

/// Whether `top` gives the time of callees too.
enum class Inclusion : std::uint8_t {
  None,
  Shown,    // where there are stacks
  Ordered,  // by inclusive share, with the rows that have no time of their own; it needs stacks
};

}  // namespace cfgprof
