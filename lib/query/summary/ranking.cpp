#include "query/summary/ranking.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/parallel.h"
#include "query/catalogue/build_code.h"
#include "query/catalogue/hottest_functions.h"
#include "query/names/function_lookup.h"
#include "query/stacks/inclusive_cost.h"
#include "query/stacks/selected_stacks.h"
#include "query/summary/unnamed_code.h"

namespace cfgprof {
namespace {

struct RankedFrame {
  FileOffset offset{};
  Subtree subtree;
  std::uint32_t depth = 0;
};

struct RankedFunction {
  HotFunction row;
  std::uint32_t depth = 0;  // of its outermost frame
};

/// A build whose functions may be listed.
struct RankedBuild {
  const StoredBuild* stored = nullptr;
  std::vector<RankedFrame> frames;  // its part of the stacks, in their order
  double bound = 0;                 // none of its functions ranks higher
};

struct FunctionsOfBuild {
  std::vector<RankedFunction> functions;
  std::optional<Error> error;  // why the build's code could not be read
};

/// Those with the highest bound first.
std::vector<RankedBuild> builds_to_rank(const Catalogue& catalogue, const SelectedStacks& stacks, Inclusion inclusion) {
  std::vector<RankedBuild> builds(stacks.builds.size());
  std::vector<InclusiveCost> costs(builds.size());
  std::vector<std::uint32_t> depths(stacks.tree.frames.size());
  for (const Subtree& each : subtrees_of(stacks.tree)) {
    const StackFrame& frame = stacks.tree.frames[each.first];
    if (frame.parent != StackFrame::kNoParent) depths[each.first] = depths[frame.parent] + 1;
    if (frame.kind != FrameKind::Code) continue;
    builds[index_of(frame.at.module)].frames.push_back({frame.at.offset, each, depths[each.first]});
    if (inclusion == Inclusion::Ordered) costs[index_of(frame.at.module)].add(each);
  }
  for (std::size_t i = 0; i < builds.size(); ++i) {
    builds[i].stored = &stacks.builds[i];
    builds[i].bound =
        inclusive_share_of(costs[i].cost(), catalogue.total_amount(), catalogue.share_of(stacks.builds[i]));
  }
  std::erase_if(builds, [&](const RankedBuild& build) {
    return !is_chosen(catalogue, build.stored->summary.module) ||
           (inclusion != Inclusion::Ordered && !build.stored->has_time());
  });
  std::ranges::stable_sort(builds, std::greater(), &RankedBuild::bound);
  return builds;
}

/// Lists a JIT's compilations that share a name as one function, since each process makes its own. The hottest one with
/// a graph stands for them.
class Compilations {
 public:
  Compilations(const Program& program, const TimeByFunction& times) : program_(program) {
    std::vector<std::tuple<bool, double, FunctionId>> best_first;
    for (const auto& [function, time] : times) {
      if (function) best_first.emplace_back(program.has_graph(*function), time.share, *function);
    }
    std::ranges::sort(best_first, std::greater());
    for (const auto& [has_graph, share, function] : best_first) listed_as(function);
  }

  std::optional<FunctionId> listed_as(std::optional<FunctionId> function) {
    if (!function) return std::nullopt;
    return by_name_.try_emplace(program_.name_of(*function), *function).first->second;
  }

  TimeByFunction summed(const TimeByFunction& times) {
    TimeByFunction sums;
    for (const auto& [function, time] : times) {
      TimeSpent& sum = sums[listed_as(function)];
      sum = {sum.samples + time.samples, std::min(sum.share + time.share, 1.0)};
    }
    return sums;
  }

 private:
  const Program& program_;
  std::map<std::string, FunctionId> by_name_;
};

Result<FunctionsOfBuild> functions_of(const Catalogue& catalogue, const RankedBuild& ranked, std::size_t limit,
                                      Inclusion inclusion) {
  const StoredBuild& build = *ranked.stored;
  const Module& module = build.summary.module;
  const Result<Program> program = open_named_program(catalogue, build);
  FunctionsOfBuild found;
  TimeByFunction times;
  std::optional<Compilations> compilations;
  if (program) {
    ASSIGN_OR_RETURN(times, hottest_functions(catalogue, build, *program, inclusion == Inclusion::Ordered ? 0 : limit));
    if (module.kind == ModuleKind::Jit) times = compilations.emplace(*program, times).summed(times);
  } else {
    found.error = program.error();
    times[std::nullopt] = {build.summary.samples, catalogue.share_of(build)};
  }

  std::map<std::optional<FunctionId>, InclusiveCost> costs;
  std::map<std::optional<FunctionId>, std::uint32_t> depths;
  for (const auto& [offset, frame, depth] : ranked.frames) {
    const std::optional<ElfAddress> address =
        program ? to_elf_address(program->image().segments(), offset) : std::nullopt;
    std::optional<FunctionId> function = address ? program->function_at(*address) : std::nullopt;
    if (compilations) function = compilations->listed_as(function);
    costs[function].add(frame);
    std::uint32_t& least = depths.try_emplace(function, depth).first->second;
    least = std::min(least, depth);
    if (inclusion == Inclusion::Ordered) times.try_emplace(function);
  }

  for (const auto& [function, time] : times) {
    HotFunction row{function ? program->name_of(*function) : std::string(placeholder_name(module)),
                    function ? std::optional(program->address_of(*function)) : std::nullopt, module, time.samples,
                    time.share};
    row.has_graph = function && program->has_graph(*function);
    if (inclusion != Inclusion::None) {
      row.inclusive_share = inclusive_share_of(costs[function].cost(), catalogue.total_amount(), time.share);
    }
    found.functions.push_back({std::move(row), depths[function]});
  }
  return found;
}

}  // namespace

Result<Ranking> rank_functions(const Catalogue& catalogue, std::size_t limit, const Progress& progress,
                               Inclusion inclusion) {
  ASSIGN_OR_RETURN(const SelectedStacks stacks, select_stacks_for(catalogue, inclusion));
  if (!stacks.has_stacks) inclusion = Inclusion::None;
  Ranking ranking{.sources = sources_of(catalogue.sampled_builds()),
                  .window = window_of(catalogue.sampled_builds()),
                  .measure = catalogue.measure(),
                  .names = catalogue.names(),
                  .notes = catalogue.notes(),
                  .totals = {catalogue.total_amount(), catalogue.total_samples(), catalogue.commands()}};
  for (const StoredBuild& build : catalogue.sampled_builds()) ranking.samples += build.summary.samples;
  if (catalogue.query().binary) {
    for (const StoredBuild& build : catalogue.builds()) ranking.only_binaries.push_back(build.summary.module);
  }

  std::vector<RankedFunction> functions;
  const bool is_inclusive = inclusion == Inclusion::Ordered;
  const auto rank = [&](const RankedFunction& each) {
    const HotFunction& row = each.row;
    return std::tuple(is_inclusive ? row.inclusive_share.value_or(0) : row.share,
                      is_inclusive ? -std::int64_t{each.depth} : 0, row.share);
  };
  // Do not open a build whose total is below that of the last function listed so far.
  const auto can_be_listed = [&](const RankedBuild& build) {
    if (limit == 0 || functions.size() < limit) return true;
    const double last = std::get<0>(rank(functions.back()));
    return is_inclusive ? build.bound >= last : build.bound > last;  // a tie may be won by depth
  };
  constexpr std::size_t kBuildsPerBatch = 8;
  const std::vector<RankedBuild> builds = builds_to_rank(catalogue, stacks, inclusion);
  UnreadableBuilds unreadable;
  for (std::size_t first = 0; first < builds.size(); first += kBuildsPerBatch) {
    std::vector<const RankedBuild*> batch;
    for (const RankedBuild& build :
         std::span(builds).subspan(first, std::min(kBuildsPerBatch, builds.size() - first))) {
      if (can_be_listed(build)) batch.push_back(&build);
    }
    if (batch.empty()) continue;
    progress("reading builds", first, builds.size());
    RETURN_IF_ERROR(parallel_in_order(
        batch.size(), [&](std::size_t i) { return functions_of(catalogue, *batch[i], limit, inclusion); },
        [&](std::size_t i, Result<FunctionsOfBuild> found) -> Result<> {
          if (!can_be_listed(*batch[i])) return {};
          RETURN_IF_ERROR(found);
          if (found->error) unreadable.add(*batch[i]->stored, *found->error);
          std::ranges::move(found->functions, std::back_inserter(functions));
          if (limit == 0 || functions.size() < limit) return {};
          std::ranges::stable_sort(functions, std::greater(), rank);
          functions.resize(limit);
          return {};
        }));
  }
  std::ranges::stable_sort(functions, std::greater(), rank);
  for (RankedFunction& each : functions) ranking.functions.push_back(std::move(each.row));
  unreadable.warn();
  return ranking;
}

Result<ExplorerStart> explorer_start(const Catalogue& catalogue, const std::optional<std::string>& name,
                                     const Progress& progress) {
  ExplorerStart start;
  if (!catalogue.sampled_builds().empty()) {
    ASSIGN_OR_RETURN(start.ranking, rank_functions(catalogue, 0, progress));
  }
  std::ranges::move(unnamed_code_notes(catalogue), std::back_inserter(start.ranking.notes));
  const std::vector<HotFunction>& ranked = start.ranking.functions;
  auto hottest = std::ranges::find_if(ranked, [](const HotFunction& each) { return each.address && each.has_graph; });
  // With no graph at all, the page still has its list and its flame graph.
  if (hottest == ranked.end())
    hottest = std::ranges::find_if(ranked, [](const HotFunction& each) { return each.address.has_value(); });
  if (!name && hottest != ranked.end()) {
    start.first = {hottest->binary, hottest->name, hottest->address};  // saves opening the builds again
  } else {
    ASSIGN_OR_RETURN(start.first, find_function(catalogue, name, progress).map(&FoundFunction::name));
  }
  return start;
}

}  // namespace cfgprof
