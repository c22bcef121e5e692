#include "query/function/binary_estimate.h"

#include "analysis/estimate/analyser.h"
#include "analysis/estimate/estimate.h"
#include "query/function/function_details.h"
#include "query/names/function_search.h"

namespace cfgprof {

Result<BinaryEstimate> BinaryEstimate::open(const std::string& path, Strategy strategy) {
  RETURN_IF_ERROR(open_regular_file(path));  // so that the error has the path as the user typed it
  // Resolve the path as a collector does, so that both give the same names to functions without symbols.
  ASSIGN_OR_RETURN(Program program, ElfImage::open(real_path(path)).and_then(Program::open));
  Module module = program.image().module();
  return BinaryEstimate{std::move(program), std::move(module), strategy};
}

Result<FunctionId> BinaryEstimate::find(const std::string& name) const {
  FunctionSearch search(name);
  RETURN_IF_ERROR(search.look_in(module, program));
  return search.result();
}

Result<FunctionProfile> BinaryEstimate::profile(FunctionId function, double infrequent_share) const {
  ASSIGN_OR_RETURN(AnalysedFunction analysed, analyse(program, function, strategy));
  if (on_analysis) on_analysis(analysed);
  return static_profile(std::move(analysed), infrequent_share);
}

Result<FunctionReport> BinaryEstimate::report(FunctionId function, double infrequent_share,
                                              const DebugSearch& search) const {
  Result<FunctionProfile> estimate = profile(function, infrequent_share);
  if (!estimate) return fail("cannot analyse {}: {}", program.name_of(function), estimate.error().message);
  program.describe(*estimate);
  CalleeNames no_other_builds;
  FunctionDetails details(program.image(), {}, search, CallFinder(program, module, no_other_builds));
  details.add_to(*estimate);
  return FunctionReport{{.binary = module}, std::move(*estimate), details.why_no_source()};
}

}  // namespace cfgprof
