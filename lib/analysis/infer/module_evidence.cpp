#include "analysis/infer/module_evidence.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/infer/cost_model.h"
#include "model/evidence/event_cost.h"

namespace cfgprof {
namespace {

/// Falls back to the sample count, for recordings that have no periods.
double weight_of(const Tally& tally) {
  return std::isfinite(tally.weight) && tally.weight > 0 ? tally.weight : static_cast<double>(tally.count);
}

template <typename Row>
std::span<const Row> starting_in(const std::vector<Row>& rows, ElfRange range) {
  const auto first = std::ranges::lower_bound(rows, range.start, {}, &Row::at);
  return {first, std::ranges::lower_bound(first, rows.end(), range.end, {}, &Row::at)};
}

}  // namespace

ModuleEvidence::ModuleEvidence(const Evidence& evidence, ModuleIndex module, std::span<const LoadSegment> segments,
                               std::span<const Exposure> exposures) {
  double time = 0;
  double traced_time = 0;
  std::optional<double> max_traced_time;
  std::set<PeriodUnit> units;
  for (const auto& [source, weight] : exposures) {
    const double own_time = weight * nanoseconds_per(source.unit);
    time += own_time;
    units.insert(source.unit);
    if (!gives_traces(source)) continue;
    traced_time += own_time;
    if (own_time > max_traced_time) {
      max_traced_time = own_time;
      tracing_source_ = source;
    }
  }
  // Traces can pass through a module that has no ticks, and so no time, of its own.
  traced_share_ = traced_time > 0 ? traced_time / time : static_cast<double>(max_traced_time.has_value());
  if (units.size() == 1) common_unit_ = *units.begin();

  for (const EvidenceGroup& group : evidence.groups) add_group(group, module, segments);
  std::ranges::stable_sort(ticks_, {}, &Tick::at);
  std::ranges::stable_sort(branches_, {}, &TakenBranch::at);
  std::ranges::stable_sort(runs_, {}, &StraightRun::at);
  std::ranges::stable_sort(endings_, {}, &TraceEnding::at);
  double ticks = 0;
  for (const Tick& tick : ticks_) {
    ticks += static_cast<double>(tick.is_traced ? tick.traces : tick.count);
    mean_period_ += tick.nanoseconds;
  }
  mean_period_ /= std::max(ticks, 1.0);
}

void ModuleEvidence::add_group(const EvidenceGroup& group, ModuleIndex module, std::span<const LoadSegment> segments) {
  const Source& source = group.source;
  const double executions = executions_per_weight(source);
  const auto address_of = [&](CodeLocation location) {
    return location.module == module ? to_elf_address(segments, location.offset) : std::nullopt;
  };
  const auto in_executions = [&](const Tally& tally) {
    return Tally{tally.count, std::clamp<std::uint64_t>(tally.traces, 1, tally.count), weight_of(tally) * executions};
  };

  for (const TickRow& row : group.ticks) {
    const std::optional<ElfAddress> at = address_of(row.at);
    if (!at) continue;
    if (row.role == TickRole::Sample && row.tally.count != 0) {
      const double nanoseconds = weight_of(row.tally) * nanoseconds_per(source.unit);
      ticks_.push_back({*at, row.flags, row.tally.count, nanoseconds, gives_traces(source),
                        gives_traces(source) ? row.tally.traces : 0});
    } else if (row.role == TickRole::TraceEnd && source.kind == SourceKind::Lookahead) {
      endings_.push_back({*at, weight_of(row.tally) * executions, source.weighting == 1});
    }
  }
  for (const BranchRow& row : group.branches) {
    const std::optional<ElfAddress> at = address_of(row.from);
    if (!at || row.tally.count == 0) continue;
    const std::uint64_t with_prediction = source.reports_mispredictions ? row.tally.count : 0;
    const bool is_simulated = source.kind == SourceKind::Lookahead;
    branches_.push_back({*at, address_of(row.to), in_executions(row.tally), with_prediction,
                         is_simulated ? row.mispredictions : std::min(row.mispredictions, with_prediction), row.to,
                         is_simulated});
  }
  for (const RangeRow& row : group.ranges) {
    const std::optional<ElfAddress> at = address_of({row.module, row.start});
    const std::optional<ElfAddress> last = address_of({row.module, row.end});
    if (at && last && row.tally.count != 0) runs_.push_back({*at, *last, in_executions(row.tally)});
  }
}

CountKind ModuleEvidence::count_kind() const {
  using enum PeriodUnit;
  const bool counted = common_unit_ == Instructions || common_unit_ == Branches || common_unit_ == TakenBranches;
  return counted ? CountKind::Absolute : CountKind::Estimated;
}

std::span<const Tick> ModuleEvidence::ticks_in(ElfRange range) const { return starting_in(ticks_, range); }
std::span<const TakenBranch> ModuleEvidence::branches_in(ElfRange range) const { return starting_in(branches_, range); }
std::span<const StraightRun> ModuleEvidence::runs_in(ElfRange range) const { return starting_in(runs_, range); }

std::span<const TraceEnding> ModuleEvidence::endings_in(ElfRange range) const { return starting_in(endings_, range); }

std::vector<ElfAddress> ModuleEvidence::addresses() const {
  std::vector<ElfAddress> addresses;
  addresses.reserve(ticks_.size() + runs_.size());
  for (const Tick& tick : ticks_) addresses.push_back(tick.at);
  for (const StraightRun& run : runs_) addresses.push_back(run.at);
  std::ranges::sort(addresses);
  addresses.erase(std::ranges::unique(addresses).begin(), addresses.end());
  return addresses;
}

}  // namespace cfgprof
