#pragma once

#include <string>

#include "model/evidence/raw_branch.h"
#include "model/profile/sample_profile.h"
#include "model/profile/stacks/call_tree.h"
#include "model/profile/stacks/time_profile.h"

namespace cfgprof {

/// A header line, then `module`, `from`, `to` and `count` with tabs between them, hottest first.
std::string evidence_table(const RawBranches& branches);

/// LLVM's sample profile, as text.
std::string llvm_profile(const SampleProfile& profile);

/// GCC's AutoFDO profile, in the version of the format that this major version of GCC reads.
std::string gcov_profile(const SampleProfile& profile, unsigned gcc_version);

/// A gzipped `perftools.profiles.Profile`, with a sample for each stack of each thread.
std::string pprof_profile(const TimeProfile& profile);

/// A line for each stack: its functions from the outermost in, joined by `;`, then a space and whole microseconds, or
/// else occurrences of the measure's event.
std::string folded_stacks(const CallTree& tree);

}  // namespace cfgprof
