#pragma once

#include <linux/perf_event.h>

#include <map>
#include <optional>
#include <string>

#include "collect/perf/event_names.h"
#include "collect/perf/processor.h"
#include "model/evidence/source.h"

namespace cfgprof {

/// A hardware event to sample, with its code on each kind of core.
struct PmuEvent {
  Source source;
  EventCode code;
  std::map<int, EventCode> code_by_cpu;  // where it differs from `code`

  /// With branch records if the source is `SourceKind::Hardware`. The period is left zero.
  [[nodiscard]] perf_event_attr attr(int cpu) const;
};

/// Whether a raw code counts taken branches on an Intel CPU. Pass 0 for a family or model that is unknown.
bool is_intel_taken_code(unsigned family, unsigned model, std::uint64_t config);

/// `kind` is `Hardware`, which samples taken branches (cycles where their code is unknown), or `Counter`, which samples
/// all branches. A `name` that is not empty replaces that event.
Result<PmuEvent> choose_event(const Processor& processor, SourceKind kind, const std::string& name);

/// What one of the codes counts that are the same on all Arm cores.
std::optional<PeriodUnit> unit_of_arm_code(std::uint64_t config);

}  // namespace cfgprof
