#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cfgprof {

/// The ways to collect samples, best first.
enum class SourceKind : std::uint8_t {
  Hardware,  // branch records
  Lookahead,
  Counter,  // plain samples of any event but a clock
  Timer,
};
std::string_view name_of(SourceKind kind);
std::optional<SourceKind> source_kind_named(std::string_view name);

/// What a source's sampling period counts, and so what its weights are in. Time is in nanoseconds.
enum class PeriodUnit : std::uint8_t { Time, Cycles, Instructions, Branches, TakenBranches, OtherEvents };
std::string_view name_of(PeriodUnit unit);
std::optional<PeriodUnit> period_unit_named(std::string_view name);

/// How a piece of evidence was gathered.
struct Source {
  SourceKind kind = SourceKind::Timer;
  std::string event;
  PeriodUnit unit = PeriodUnit::Time;
  bool reports_mispredictions = false;
  /// Whether time in the kernel was sampled or counted too. If not, its weights are of user mode alone.
  bool covers_kernel = false;
  /// The version of the model that gave its traces their weights. Rows of different versions are never summed at rest,
  /// so a reader can give each the meaning that it had.
  std::uint8_t weighting = 1;
  bool has_stacks = false;  // whether its samples were taken with call stacks

  friend auto operator<=>(const Source&, const Source&) = default;
};

/// How much of one source's sampling fell in a module.
struct Exposure {
  Source source;
  double weight = 0;  // the sum of the samples' periods, in the source's unit
};

}  // namespace cfgprof
