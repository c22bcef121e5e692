#include "analysis/estimate/analyser.h"

#include "analysis/estimate/estimate.h"
#include "model/code/analysis_codec.h"

namespace cfgprof {

Result<AnalysedFunction> analyse(const Program& program, FunctionId function, Strategy strategy,
                                 const Amendments& amendments) {
  AnalysedFunction analysed;
  ASSIGN_OR_RETURN(analysed.cfg, program.recover(function, amendments));
  analysed.estimate = estimate(analysed.cfg, strategy);
  return analysed;
}

std::string analyser_tag(Strategy strategy) {
  return fmt::format("{}.{}.{}-{}", kAnalysisCodecVersion, kRecoveryVersion, kEstimateVersion,
                     strategy == Strategy::Uniform ? "uniform" : "heuristic");
}

}  // namespace cfgprof
