#include "cli/results/profile_formats.h"

#include "cli/results/output.h"

namespace cfgprof {

Result<double> write_build(const StoredBuild& stored, ExportedBuild&& build, const ExportedBuild::Writer& write,
                           CalleeNames& others, ExportedProfile& profile) {
  ASSIGN_OR_RETURN(const auto outcome, std::move(build).write_functions(write, others, terminal_progress()));
  warn_of_skipped(outcome.skipped);
  profile.measured += outcome.measured_share;
  profile.samples = saturating_add(profile.samples, stored.summary.samples);
  return outcome.omitted_share;
}

}  // namespace cfgprof
