#include "model/profile/timeline.h"

#include <algorithm>
#include <array>

namespace cfgprof {
namespace {

char mark_at(const Stages& stages, unsigned cycle) {
  if (cycle < stages.dispatched || cycle > stages.retired) return cycle % 5 == 0 ? '.' : ' ';
  if (cycle == stages.dispatched) return 'D';
  if (cycle == stages.retired) return 'R';
  if (cycle < stages.issued) return '=';
  if (cycle < stages.executed) return 'e';
  return cycle == stages.executed ? 'E' : '-';
}

unsigned between(unsigned earlier, unsigned later) { return later - std::min(earlier, later); }

}  // namespace

Waits TimelineInstruction::average_waits() const {
  Waits waits;
  const auto count = static_cast<double>(iterations.size());
  for (const Stages& stages : iterations) {
    waits.in_queue += between(stages.dispatched, stages.issued) / count;
    waits.while_ready += between(std::max(stages.ready, stages.dispatched), stages.issued) / count;
    waits.until_retired += between(stages.executed + 1, stages.retired) / count;
  }
  return waits;
}

std::string_view name_of(CpuOrigin origin) {
  constexpr std::array<std::string_view, 4> kNames{"chosen", "recorded", "host", "generic"};
  return kNames.at(static_cast<std::size_t>(origin));
}

std::string timeline_row(const Stages& stages, unsigned cycles) {
  std::string row;
  for (unsigned cycle = 0; cycle < cycles; ++cycle) row += mark_at(stages, cycle);
  return row;
}

}  // namespace cfgprof
