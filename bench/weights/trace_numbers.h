#pragma once

// A trace's facts as a row of numbers, which bench/fit-weights passes on without knowing their meaning.

#include <array>
#include <bit>

#include "collect/lookahead/weights/trace_weigher.h"

namespace cfgprof {

struct TraceNumbers {
  TraceWork work;
  MachineSpeed speed;
  double period;
  double limit_used;
  double returned_from;  // negative if absent
  double stopped_at;
  double io_calls_at_end;
  ThreadActivity activity;  // negative if absent
};
using NumberRow = std::array<double, sizeof(TraceNumbers) / sizeof(double)>;

inline NumberRow numbers_of(const TraceFacts& facts) {
  const auto number_of = [](std::optional<SystemCallSite> site) { return site ? *site : -1.0; };
  return std::bit_cast<NumberRow>(TraceNumbers{facts.work, facts.speed, facts.period, facts.limit_used,
                                               number_of(facts.returned_from), number_of(facts.stopped_at),
                                               facts.io_calls_at_end, facts.activity.value_or(ThreadActivity{-1, -1})});
}

inline TraceFacts facts_of(const TraceNumbers& numbers) {
  const auto site_of = [](double number) {
    return number < 0 ? std::nullopt : std::optional(static_cast<SystemCallSite>(number));
  };
  return {.work = numbers.work,
          .period = numbers.period,
          .limit_used = numbers.limit_used,
          .speed = numbers.speed,
          .returned_from = site_of(numbers.returned_from),
          .stopped_at = site_of(numbers.stopped_at),
          .io_calls_at_end = numbers.io_calls_at_end,
          .activity = numbers.activity.switches < 0 ? std::nullopt : std::optional(numbers.activity)};
}

}  // namespace cfgprof
