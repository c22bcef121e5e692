#include "query/summary/ranking.h"

#include <algorithm>

#include "base/parallel.h"
#include "query/catalogue/function_time.h"
#include "query/catalogue/unreadable_builds.h"
#include "query/names/inlined_copies.h"

namespace cfgprof {

std::string_view name_without_functions(const Module& module) {
  if (module.kind == ModuleKind::Anonymous) return "[anonymous code]";
  if (module.kind == ModuleKind::Kernel) return "[kernel]";
  if (module.kind == ModuleKind::Unsampled) return "[unsampled]";
  return "[unknown code]";
}

namespace {

struct FunctionsOfBuild {
  std::vector<HotFunction> functions;
  std::optional<Error> unread;  // why its code could not be had
};

Result<FunctionsOfBuild> functions_of(const Catalogue& catalogue, const StoredBuild& build) {
  const Module& module = build.summary.module;
  const std::string unnamed(name_without_functions(module));
  const Result<Program> program = named_program(catalogue, build);
  FunctionsOfBuild found;
  if (!program) {
    found.unread = program.error();
    found.functions.push_back({unnamed, std::nullopt, module, build.summary.samples, catalogue.share_of(build)});
    return found;
  }
  ASSIGN_OR_RETURN(const Evidence evidence, catalogue.evidence(build, EvidenceDetail::SamplesOnly));
  for (const auto& [function, time] : time_by_function(catalogue, evidence, *program)) {
    found.functions.push_back({function ? program->name_of(*function) : unnamed,
                               function ? std::optional(program->address_of(*function)) : std::nullopt, module,
                               time.samples, time.share});
  }
  return found;
}

}  // namespace

TimeByFunction time_by_function(const Catalogue& catalogue, const Evidence& evidence, const Program& program) {
  TimeByFunction times;
  for (const EvidenceGroup& group : evidence.groups) {
    for (const TickRow& tick : group.ticks) {
      if (tick.role != TickRole::Sample) continue;
      const std::optional<ElfAddress> address = to_elf_address(program.image().segments(), tick.at.offset);
      TimeSpent& time = times[address ? program.function_at(*address) : std::nullopt];
      time.samples += tick.tally.count;
      time.share = std::min(time.share + catalogue.share_of(group.source, tick.tally.weight), 1.0);
    }
  }
  return times;
}

Result<TimeByFunction> time_of_functions(const Catalogue& catalogue, const StoredBuild& build, const Program& program,
                                         std::span<const FunctionId> functions) {
  ASSIGN_OR_RETURN(const Evidence evidence,
                   catalogue.evidence_in(code_of(build, program, functions), EvidenceDetail::SamplesOnly));
  return time_by_function(catalogue, evidence, program);
}

SamplesByAddress samples_by_address(const Evidence& evidence, const Program& program) {
  SamplesByAddress samples;
  for (const EvidenceGroup& group : evidence.groups) {
    for (const TickRow& tick : group.ticks) {
      const std::optional<ElfAddress> address = to_elf_address(program.image().segments(), tick.at.offset);
      if (address && tick.role == TickRole::Sample) samples[*address] += tick.tally.count;
    }
  }
  return samples;
}

Result<Ranking> rank_functions(const Catalogue& catalogue, std::size_t limit, const Progress& progress) {
  RETURN_IF_ERROR(catalogue.require_samples());
  const std::span<const StoredBuild> builds = catalogue.sampled_builds();
  Ranking ranking{.sources = sources_of(builds),
                  .measure = catalogue.measure(),
                  .names = catalogue.names(),
                  .notes = catalogue.notes()};
  for (const StoredBuild& build : builds) {
    ranking.samples += build.summary.samples;
    if (build.summary.seen) ranking.window = covering(ranking.window, *build.summary.seen);
  }

  std::vector<HotFunction>& functions = ranking.functions;
  // A build that is colder as a whole than the last function listed need not be opened.
  const auto can_be_listed = [&](const StoredBuild& build) {
    return build.has_time() &&
           (limit == 0 || functions.size() < limit || catalogue.share_of(build) > functions.back().share);
  };
  constexpr std::size_t kBuildsAtOnce = 8;
  UnreadBuilds unread;
  for (std::size_t first = 0; first < builds.size(); first += kBuildsAtOnce) {
    std::vector<const StoredBuild*> round;
    for (const StoredBuild& build : builds.subspan(first, std::min(kBuildsAtOnce, builds.size() - first))) {
      if (can_be_listed(build)) round.push_back(&build);
    }
    if (round.empty()) continue;
    progress("reading builds", first, builds.size());
    RETURN_IF_ERROR(parallel_in_order(
        round.size(), [&](std::size_t i) { return functions_of(catalogue, *round[i]); },
        [&](std::size_t i, Result<FunctionsOfBuild> found) -> Result<> {
          if (!can_be_listed(*round[i])) return {};
          RETURN_IF_ERROR(found);
          if (found->unread) unread.add(*round[i], *found->unread);
          std::ranges::move(found->functions, std::back_inserter(functions));
          if (limit == 0 || functions.size() < limit) return {};
          std::ranges::stable_sort(functions, std::greater(), &HotFunction::share);
          functions.resize(limit);
          return {};
        }));
  }
  std::ranges::stable_sort(functions, std::greater(), &HotFunction::share);
  unread.warn();
  return ranking;
}

}  // namespace cfgprof
