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

/// Extracts one module's rows from an evidence group, and converts them to ELF addresses and common units.
class GroupReader {
 public:
  GroupReader(const EvidenceGroup& group, ModuleIndex module, std::span<const LoadSegment> segments)
      : group_(group), module_(module), segments_(segments), executions_(executions_per_weight(group.source)) {}

  void add_ticks(std::vector<Tick>& ticks) const {
    for (const TickRow& row : group_.ticks) {
      const std::optional<ElfAddress> at = address_of(row.at);
      if (row.role != TickRole::Sample || row.tally.count == 0 || !at) continue;
      ticks.push_back({*at, row.flags, row.tally.count, weight_of(row.tally) * nanoseconds_per(group_.source.unit),
                       gives_traces(group_.source)});
    }
  }

  void add_branches(std::vector<TakenBranch>& branches) const {
    for (const BranchRow& row : group_.branches) {
      const std::optional<ElfAddress> at = address_of(row.from);
      if (!at || row.tally.count == 0) continue;
      const std::uint64_t with_prediction = group_.source.reports_mispredictions ? row.tally.count : 0;
      branches.push_back({*at, address_of(row.to), in_executions(row.tally), with_prediction,
                          std::min(row.mispredictions, with_prediction), row.to});
    }
  }

  void add_runs(std::vector<StraightRun>& runs) const {
    for (const RangeRow& row : group_.ranges) {
      const std::optional<ElfAddress> at = address_of({row.module, row.start});
      const std::optional<ElfAddress> last = address_of({row.module, row.end});
      if (!at || !last || row.tally.count == 0) continue;
      runs.push_back({*at, *last, in_executions(row.tally)});
    }
  }

  void add_endings(std::vector<TraceEnding>& endings) const {
    if (group_.source.kind != SourceKind::Lookahead) return;
    for (const TickRow& row : group_.ticks) {
      const std::optional<ElfAddress> at = row.role == TickRole::TraceEnd ? address_of(row.at) : std::nullopt;
      if (at) endings.push_back({*at, weight_of(row.tally) * executions_});
    }
  }

 private:
  [[nodiscard]] std::optional<ElfAddress> address_of(CodeLocation location) const {
    return location.module == module_ ? to_elf_address(segments_, location.offset) : std::nullopt;
  }
  [[nodiscard]] Tally in_executions(const Tally& tally) const {
    return {tally.count, std::clamp<std::uint64_t>(tally.traces, 1, tally.count), weight_of(tally) * executions_};
  }

  const EvidenceGroup& group_;
  ModuleIndex module_;
  std::span<const LoadSegment> segments_;
  double executions_;
};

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

  for (const EvidenceGroup& group : evidence.groups) {
    const GroupReader reader(group, module, segments);
    reader.add_ticks(ticks_);
    reader.add_branches(branches_);
    reader.add_runs(runs_);
    reader.add_endings(endings_);
  }
  std::ranges::stable_sort(ticks_, {}, &Tick::at);
  std::ranges::stable_sort(branches_, {}, &TakenBranch::at);
  std::ranges::stable_sort(runs_, {}, &StraightRun::at);
  std::ranges::stable_sort(endings_, {}, &TraceEnding::at);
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
