#include "query/function/function_report.h"

#include "query/function/build_profile.h"
#include "query/function/function_details.h"

namespace cfgprof {

Result<FunctionReport> report_function(const Catalogue& catalogue, FoundFunction found, double infrequent_share) {
  ASSIGN_OR_RETURN(const BuildProfile build, BuildProfile::load(catalogue, *found.build, std::move(found.program)));
  FunctionReport report{.context = build.context_of(found.id)};
  ASSIGN_OR_RETURN(report.function, build.profile_for_display(found.id, infrequent_share));

  CalleeNames callees(catalogue);
  const CallTimes times = CallTimes::load(catalogue);
  FunctionDetails details(build, catalogue.query().debug, callees, times);
  details.add_to(report.function);
  report.why_no_source = details.why_no_source();
  if (!report.function.lines.empty()) {
    const CodePart code = code_of(*found.build, build.program(), {&found.id, 1});
    ASSIGN_OR_RETURN(const Evidence evidence, catalogue.evidence_in(code, EvidenceDetail::SamplesOnly));
    for (const SampledAddress& each : sampled_addresses(catalogue, evidence, build.program().image().segments())) {
      report.samples[each.address] = each.samples;
    }
  }
  return report;
}

}  // namespace cfgprof
