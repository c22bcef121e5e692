#pragma once

#include <map>
#include <string>

#include "model/profile/profile.h"
#include "query/names/function_lookup.h"

namespace cfgprof {

/// Everything that `report` and `estimate` show of one function.
struct FunctionReport {
  ProfileContext context;
  FunctionProfile function;
  std::string why_no_source{};
  std::map<ElfAddress, std::uint64_t> samples{};  // filled only if the function has source lines
};

/// Profiles a function that `find_function` returned (build_profile.h), and then adds its source lines, calls and
/// findings (function_details.h). A function without evidence gets its static estimate.
Result<FunctionReport> report_function(const Catalogue& catalogue, FoundFunction found, double infrequent_share);

}  // namespace cfgprof
