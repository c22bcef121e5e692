#pragma once

#include <optional>
#include <string>

#include "base/progress.h"
#include "model/profile/profile.h"
#include "query/catalogue/catalogue.h"
#include "query/function/build_profile.h"

namespace cfgprof {

struct FunctionReport {
  ProfileContext context;
  FunctionProfile function;  // with its disassembly
  std::string why_no_source{};
  SamplesByAddress samples{};  // only if it has source lines
};

Result<FunctionName> find_function(const Catalogue& catalogue, const std::string& name, const Progress& progress);

/// The function that `name` means, or else the hottest, with its details. One with no evidence is given its static
/// estimate.
Result<FunctionReport> report_function(const Catalogue& catalogue, const std::optional<std::string>& name,
                                       double infrequent_share, const Progress& progress);
/// With its disassembly, but no details. Any number of threads may call this at once.
Result<FunctionReport> report_function(const BuildProfile& build, FunctionId function, double infrequent_share);

}  // namespace cfgprof
