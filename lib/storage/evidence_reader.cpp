#include "storage/evidence_reader.h"

#include <map>

namespace cfgprof {

Result<std::vector<LabelSummary>> EvidenceReader::labels(const Selection& selection, const ChosenBuilds& builds) {
  ASSIGN_OR_RETURN(const std::vector<LabelExposure> exposures, label_exposures(selection, builds));
  std::map<std::pair<std::string, std::string>, std::uint64_t> samples;
  for (const LabelExposure& each : exposures) samples[{each.key, each.value}] += each.samples;
  std::vector<LabelSummary> all;
  all.reserve(samples.size());
  for (const auto& [label, count] : samples) all.push_back({label.first, label.second, count});
  return all;
}

}  // namespace cfgprof
