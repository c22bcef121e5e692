#pragma once

#include "model/evidence/source.h"

namespace cfgprof {

/// The nanoseconds that one unit of a sampling period takes in typical code, by which counts of different events are
/// added up. The SQL views in schema/ repeat these figures, and tests/model/event_cost_test.cpp checks that they agree.
constexpr double nanoseconds_per(PeriodUnit unit) {
  switch (unit) {
    case PeriodUnit::Cycles:
      return 0.3;
    case PeriodUnit::Instructions:
      return 0.15;
    case PeriodUnit::Branches:
      return 0.75;
    case PeriodUnit::TakenBranches:
      return 1.5;
    case PeriodUnit::Time:
    case PeriodUnit::OtherEvents:  // never added to time, so their weights are left unscaled
      break;
  }
  return 1;
}

}  // namespace cfgprof
