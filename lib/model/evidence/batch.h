#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/evidence/evidence.h"

namespace cfgprof {

/// Counts by name. Names are lower case with hyphens; databases and scripts hold them, so none may change.
using NamedCounts = std::map<std::string, std::uint64_t>;

/// How many samples of a time range were kept or dropped, and what collecting them cost. Samples seen = kept + dropped.
struct CollectionTotals {
  std::uint64_t kept = 0;
  NamedCounts dropped;           // whole samples, by reason
  NamedCounts dropped_branches;  // parts of samples that were kept, by reason
  NamedCounts trace_ends;        // why look-ahead traces ended
  NamedCounts stack_ends;        // samples whose stacks are whole, and why the others were cut
  Nanoseconds profiled_cpu{};    // the targets' own CPU time
  Nanoseconds added_cpu{};       // what collection added to it, in the targets and in the collector

  [[nodiscard]] std::uint64_t dropped_count() const;
  CollectionTotals& operator+=(const CollectionTotals& other);
  friend bool operator==(const CollectionTotals&, const CollectionTotals&) = default;
};

/// Whether a sample source works on this machine; if not, the cause and the remedy.
struct SourceVerdict {
  SourceKind kind = SourceKind::Timer;
  bool usable = false;
  std::string reason;

  friend bool operator==(const SourceVerdict&, const SourceVerdict&) = default;
};

/// The evidence and totals of one flush of the collector. A batch never changes once written.
struct Batch {
  TimeRange window;
  Evidence evidence;
  CollectionTotals totals;
  /// The sources tried so far, best first. The usable one, if any, is in use.
  std::vector<SourceVerdict> sources;
};

}  // namespace cfgprof
