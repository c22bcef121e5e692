#include "pipeline/function_details.h"

#include <algorithm>

#include "infer/findings.h"
#include "pipeline/other_names.h"

namespace cfgprof {
namespace {

constexpr std::size_t kFunctionsWithFindings = 10;
constexpr double kLeastShareForFindings = 0.01;

std::span<const std::string> paths_of(const Catalogue& catalogue, const Module& module) {
  for (const StoredBuild& build : catalogue.builds()) {
    if (build.summary.module.identity == module.identity) return build.paths;
  }
  return {};
}

Result<> add_findings_in(const Catalogue& catalogue, const StoredBuild& stored, std::span<HotFunction* const> rows,
                         CalleeNames& others) {
  ASSIGN_OR_RETURN(Program program, named_program(catalogue, stored));
  std::vector<FunctionId> wanted;
  for (const HotFunction* row : rows) {
    if (const auto id = program.function_at(row->address.value_or(ElfAddress{}))) wanted.push_back(*id);
  }
  ASSIGN_OR_RETURN(const BuildProfile build, BuildProfile::load_for(catalogue, stored, std::move(program), wanted));
  CallFinder calls(build, others);
  std::optional<SourceFinder> source;
  DebugSearch search = catalogue.query().debug;
  search.may_download = false;  // a list should not wait for that
  for (HotFunction* row : rows) {
    const std::optional<FunctionId> id = build.program().function_at(row->address.value_or(ElfAddress{}));
    if (!id) continue;
    Result<FunctionProfile> function = build.profile(*id, 0);
    if (!function) continue;
    calls.add_calls(*function);
    if (findings_of(*function).empty()) continue;  // and so DWARF need not be read
    if (!source) source.emplace(build.program().image(), stored.paths, search);
    source->add_positions(*function);
    row->findings = findings_of(*function);
  }
  return {};
}

}  // namespace

FunctionDetails::FunctionDetails(const Catalogue& catalogue, const BuildProfile& build, CalleeNames& others)
    : source_(build.program().image(), paths_of(catalogue, build.context().binary), catalogue.query().debug),
      calls_(build, others) {}

FunctionDetails::FunctionDetails(const Program& program, const Module& module, const DebugSearch& search,
                                 CalleeNames& others)
    : source_(program.image(), {}, search), calls_(program, module, others) {}

void FunctionDetails::add_to(FunctionProfile& function) {
  source_.add_lines(function);
  calls_.add_calls(function);
  function.findings = findings_of(function);
}

Result<> add_findings(const Catalogue& catalogue, Ranking& ranking, const Progress& progress) {
  const auto hottest = std::span(ranking.functions).first(std::min(ranking.functions.size(), kFunctionsWithFindings));
  const std::span<const StoredBuild> builds = catalogue.sampled_builds();
  CalleeNames others(catalogue);
  for (const StoredBuild& build : builds) {
    std::vector<HotFunction*> rows;
    for (HotFunction& row : hottest) {
      if (row.address && row.share >= kLeastShareForFindings && row.binary == build.summary.module)
        rows.push_back(&row);
    }
    if (rows.empty()) continue;
    progress("looking for findings", &build - builds.data(), builds.size());
    RETURN_IF_ERROR(add_findings_in(catalogue, build, rows, others));
  }
  return {};
}

}  // namespace cfgprof
