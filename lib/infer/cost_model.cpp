#include "infer/cost_model.h"

namespace cfgprof {

double delay_after(const Instruction& instruction) { return instruction.reads_memory ? 0.4 : 0.1; }

double nanoseconds_per(PeriodUnit unit) {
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
    case PeriodUnit::OtherEvents:
      break;
  }
  return 1;
}

}  // namespace cfgprof
