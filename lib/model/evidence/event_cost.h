#pragma once

#include "model/evidence/source.h"

namespace cfgprof {

/// The nanoseconds that one unit of a sampling period takes in typical code, by which counts of different events are
/// added up. SQLite's view has a copy, frozen in its migration; a test checks that they agree.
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
