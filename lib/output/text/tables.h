#pragma once

#include <span>
#include <string>

#include "model/profile/diff.h"
#include "model/profile/profile.h"
#include "model/profile/stacks/breakdown.h"
#include "model/profile/summary.h"
#include "output/shared/view_options.h"

namespace cfgprof {

/// A row of `estimate`.
struct FunctionSummary {
  std::string name;
  ElfAddress address{};
  std::size_t blocks = 0;
  std::size_t loops = 0;
  double infrequent_share = 0;  // of the blocks
};
FunctionSummary summary_of(const FunctionProfile& function);

/// The heading of a column of shares, such as "CPU time".
std::string share_heading(const Measure& measure);

// Rows that have inclusive shares show those, in place of a running sum.
std::string top_text(const Ranking& ranking, const ViewOptions& options);
std::string breakdown_text(const Breakdown& breakdown, const ViewOptions& options);

std::string diff_text(const Diff& diff, const ViewOptions& options);
std::string builds_text(std::span<const BuildSummary> builds, const Measure& measure);
std::string labels_text(std::span<const LabelSummary> labels);
std::string status_text(const Status& status);
std::string estimate_text(const Module& binary, std::span<const FunctionSummary> functions);

}  // namespace cfgprof
