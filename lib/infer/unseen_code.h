#pragma once

#include "model/profile.h"

namespace cfgprof {

/// The prior leaves a small count on code that was never seen, but optimisers move code aside only if its count is 0.
/// Where traces watched the function, this sets the counts of all that they did not see to 0.
void clear_unseen_code(FunctionProfile& function);

/// How much of the code that ran rests on measurement.
struct Backing {
  double measured = 0;
  double total = 0;

  Backing& operator+=(const Backing& other) {
    measured += other.measured;
    total += other.total;
    return *this;
  }
  [[nodiscard]] double share() const { return total > 0 ? measured / total : 0; }
};

/// In executions of the jumps that choose between ways.
Backing backing_of(const FunctionProfile& function);

}  // namespace cfgprof
