#include "query/summary/ranking.h"

#include <algorithm>

#include "base/parallel.h"
#include "query/catalogue/build_code.h"
#include "query/catalogue/function_time.h"
#include "query/names/function_lookup.h"

namespace cfgprof {
namespace {

struct FunctionsOfBuild {
  std::vector<HotFunction> functions;
  std::optional<Error> error;  // why the build's code could not be read
};

Result<FunctionsOfBuild> functions_of(const Catalogue& catalogue, const StoredBuild& build) {
  const Module& module = build.summary.module;
  const std::string unnamed(placeholder_name(module));
  const Result<Program> program = open_named_program(catalogue, build);
  FunctionsOfBuild found;
  if (!program) {
    found.error = program.error();
    found.functions.push_back({unnamed, std::nullopt, module, build.summary.samples, catalogue.share_of(build)});
    return found;
  }
  ASSIGN_OR_RETURN(const Evidence evidence, catalogue.evidence(build, EvidenceDetail::SamplesOnly));
  for (const auto& [function, time] : time_by_function(catalogue, evidence, *program)) {
    found.functions.push_back({function ? program->name_of(*function) : unnamed,
                               function ? std::optional(program->address_of(*function)) : std::nullopt, module,
                               time.samples, time.share});
    found.functions.back().has_graph = function && program->has_graph(*function);
  }
  return found;
}

}  // namespace

Result<Ranking> rank_functions(const Catalogue& catalogue, std::size_t limit, const Progress& progress) {
  RETURN_IF_ERROR(catalogue.require_samples());
  const std::span<const StoredBuild> builds = catalogue.sampled_builds();
  Ranking ranking{.sources = sources_of(builds),
                  .window = window_of(builds),
                  .measure = catalogue.measure(),
                  .names = catalogue.names(),
                  .notes = catalogue.notes()};
  for (const StoredBuild& build : builds) ranking.samples += build.summary.samples;

  std::vector<HotFunction>& functions = ranking.functions;
  // Do not open a build whose total is below that of the last function listed so far.
  const auto can_be_listed = [&](const StoredBuild& build) {
    return build.has_time() &&
           (limit == 0 || functions.size() < limit || catalogue.share_of(build) > functions.back().share);
  };
  constexpr std::size_t kBuildsPerBatch = 8;
  UnreadableBuilds unreadable;
  for (std::size_t first = 0; first < builds.size(); first += kBuildsPerBatch) {
    std::vector<const StoredBuild*> batch;
    for (const StoredBuild& build : builds.subspan(first, std::min(kBuildsPerBatch, builds.size() - first))) {
      if (can_be_listed(build)) batch.push_back(&build);
    }
    if (batch.empty()) continue;
    progress("reading builds", first, builds.size());
    RETURN_IF_ERROR(parallel_in_order(
        batch.size(), [&](std::size_t i) { return functions_of(catalogue, *batch[i]); },
        [&](std::size_t i, Result<FunctionsOfBuild> found) -> Result<> {
          if (!can_be_listed(*batch[i])) return {};
          RETURN_IF_ERROR(found);
          if (found->error) unreadable.add(*batch[i], *found->error);
          std::ranges::move(found->functions, std::back_inserter(functions));
          if (limit == 0 || functions.size() < limit) return {};
          std::ranges::stable_sort(functions, std::greater(), &HotFunction::share);
          functions.resize(limit);
          return {};
        }));
  }
  std::ranges::stable_sort(functions, std::greater(), &HotFunction::share);
  unreadable.warn();
  return ranking;
}

Result<ExplorerStart> explorer_start(const Catalogue& catalogue, const std::optional<std::string>& name,
                                     const Progress& progress) {
  ExplorerStart start;
  if (!catalogue.sampled_builds().empty()) {
    ASSIGN_OR_RETURN(start.ranking, rank_functions(catalogue, 0, progress));
  }
  const std::vector<HotFunction>& ranked = start.ranking.functions;
  const auto hottest = std::ranges::find_if(ranked, [](const HotFunction& each) { return each.address && each.has_graph; });
  if (!name && hottest != ranked.end()) {
    start.first = {hottest->binary, hottest->name, hottest->address};  // saves opening the builds again
  } else {
    ASSIGN_OR_RETURN(start.first, find_function(catalogue, name, progress).map(&FoundFunction::name));
  }
  return start;
}

}  // namespace cfgprof
