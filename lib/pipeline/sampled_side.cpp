#include "pipeline/sampled_side.h"

#include <algorithm>

#include "graph/infrequent.h"
#include "infer/cost_model.h"
#include "pipeline/other_names.h"
#include "pipeline/unread_builds.h"

namespace cfgprof {
namespace {

std::vector<SideFunction> functions_of(const SampledBuild& build, const Evidence& evidence) {
  const Program* const program = build.profile ? &build.profile->program() : nullptr;
  std::map<std::optional<FunctionId>, SideFunction> by_id;
  for (const EvidenceGroup& group : evidence.groups) {
    for (const TickRow& tick : group.ticks) {
      if (tick.role != TickRole::Sample || tick.tally.count == 0) continue;
      const auto address = program ? to_elf_address(program->image().segments(), tick.at.offset) : std::nullopt;
      SideFunction& function = by_id[address ? program->function_at(*address) : std::nullopt];
      const double seconds = tick.tally.weight * nanoseconds_per(group.source.unit) / 1e9;
      function.place.samples += tick.tally.count;
      function.seconds += seconds;
      function.variance += seconds * seconds / static_cast<double>(tick.tally.count);
    }
  }
  std::vector<SideFunction> functions;
  for (auto& [id, function] : by_id) {
    function.id = id;
    function.name = id ? program->name_of(*id) : std::string(name_without_functions(build.module));
    function.place.binary = build.module;
    if (id) function.place.address = program->address_of(*id);
    functions.push_back(std::move(function));
  }
  std::ranges::stable_sort(functions, std::greater(), &SideFunction::seconds);
  return functions;
}

Result<SampledBuild> load_build(const Catalogue& catalogue, const StoredBuild& stored, UnreadBuilds& unread) {
  SampledBuild build{.module = stored.summary.module};
  if (Result<Program> program = named_program(catalogue, stored)) {
    ASSIGN_OR_RETURN(BuildProfile profile, BuildProfile::load(catalogue, stored, std::move(*program)));
    build.profile.emplace(std::move(profile));
  } else {
    unread.add(stored, program.error());
  }
  ASSIGN_OR_RETURN(const Evidence evidence, catalogue.evidence(stored, EvidenceDetail::SamplesOnly));
  build.functions = functions_of(build, evidence);
  return build;
}

}  // namespace

Result<FunctionProfile> SampledBuild::described(FunctionId function) const {
  ASSIGN_OR_RETURN(FunctionProfile result, profile->profile(function, kDefaultInfrequentShare));
  profile->program().describe(result);
  return result;
}

Result<SampledSide> load_side(const Catalogue& catalogue, const Progress& progress) {
  RETURN_IF_ERROR(catalogue.require_samples());
  const std::span<const StoredBuild> builds = catalogue.sampled_builds();
  SampledSide side{.summary = {.sources = sources_of(builds)}};
  UnreadBuilds unread;
  for (const StoredBuild& stored : builds) {
    progress("reading builds", &stored - builds.data(), builds.size());
    if (stored.summary.samples == 0) continue;
    side.summary.window = covering(side.summary.window, *stored.summary.seen);
    for (const Exposure& exposure : stored.exposures) {
      if (exposure.source.unit != PeriodUnit::Time) side.summary.time_is_estimated = true;
    }
    ASSIGN_OR_RETURN(SampledBuild build, load_build(catalogue, stored, unread));
    for (const SideFunction& function : build.functions) {
      side.summary.samples += function.place.samples;
      side.seconds += function.seconds;
      side.variance += function.variance;
    }
    side.builds.push_back(std::move(build));
  }
  if (!(side.variance > 0)) return fail("the selection of {} holds no CPU time", catalogue.query().database);
  unread.warn();
  return side;
}

}  // namespace cfgprof
