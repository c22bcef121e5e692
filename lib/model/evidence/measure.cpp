#include "model/evidence/measure.h"

#include "base/text.h"

namespace cfgprof {

std::string Measure::caption() const {
  if (!is_time()) return "Shares are of " + printable(event) + ", not of time";
  const std::string estimate = estimated_from.empty() ? "" : ", estimated from " + printable(estimated_from);
  if (user_only_share >= 1) return "Shares are of user time only" + estimate + ": kernel time was not recorded";
  if (user_only_share > 0) {
    return "Shares are partly of user time only" + estimate + ": some runs did not record kernel time";
  }
  return estimate.empty() ? "" : "Shares are of CPU time" + estimate;
}

}  // namespace cfgprof
