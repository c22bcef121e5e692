#include "query/names/function_lookup.h"

#include <unistd.h>

#include <algorithm>

#include "base/log.h"
#include "base/number_text.h"
#include "base/text.h"
#include "query/catalogue/build_code.h"
#include "query/catalogue/hottest_functions.h"
#include "query/names/function_search.h"
#include "query/names/inlined_lookup.h"
#include "storage/clickhouse/access.h"

namespace cfgprof {
namespace {

/// Opens and visits the builds, hottest first, until `wanted(build)` is false. Returns the builds whose code could not
/// be read. If no build could be read, it returns the first one's error.
Result<UnreadableBuilds> visit_programs(const Catalogue& catalogue, const Progress& progress,
                                        const std::function<bool(const StoredBuild&)>& wanted,
                                        const std::function<Result<>(const StoredBuild&, Program)>& visit) {
  const std::span<const StoredBuild> builds = catalogue.builds();
  std::optional<Result<>> outcome;
  UnreadableBuilds unreadable;
  for (std::size_t i = 0; i < builds.size() && wanted(builds[i]); ++i) {
    progress("reading builds", i, builds.size());
    Result<Program> program = open_named_program(catalogue, builds[i]);
    if (!program) {
      if (is_time_only(builds[i].summary.module)) continue;
      if (!outcome) outcome = Failure(program.error());
      unreadable.add(builds[i], program.error());
      continue;
    }
    outcome = Result<>();
    RETURN_IF_ERROR(visit(builds[i], std::move(*program)));
  }
  if (outcome) RETURN_IF_ERROR(*outcome);
  return unreadable;
}

/// The hottest code so far that has no graph.
struct GraphlessCode {
  std::string name;
  double share = 0;
};

GraphlessCode hottest_anonymous_code(const Catalogue& catalogue) {
  for (const StoredBuild& build : catalogue.sampled_builds()) {
    const Module& module = build.summary.module;
    if (module.kind == ModuleKind::Anonymous) return {std::string(placeholder_name(module)), catalogue.share_of(build)};
  }
  return {};
}

Result<FoundFunction> find_hottest(const Catalogue& catalogue, const Progress& progress) {
  RETURN_IF_ERROR(catalogue.require_samples());
  std::optional<FoundFunction> found;
  double hottest = 0;
  GraphlessCode graphless = hottest_anonymous_code(catalogue);
  const auto may_be_hotter = [&](const StoredBuild& build) { return catalogue.share_of(build) > hottest; };
  const auto search_build = [&](const StoredBuild& build, Program program) -> Result<> {
    ASSIGN_OR_RETURN(const TimeByFunction times, hottest_functions(catalogue, build, program, 1));
    std::optional<FunctionId> hotter;
    for (const auto& [function, time] : times) {
      if (!function || time.share <= hottest) continue;
      if (program.has_graph(*function)) {
        hotter = function;
        hottest = time.share;
      } else if (time.share > graphless.share) {
        graphless = {program.name_of(*function), time.share};
      }
    }
    if (hotter) found = FoundFunction{&build, std::move(program), *hotter};
    return {};
  };
  ASSIGN_OR_RETURN(const UnreadableBuilds unreadable, visit_programs(catalogue, progress, may_be_hotter, search_build));
  if (!found)
    return fail("no sample fell in a function that has a graph; `cfgprof top` shows where they fell{}",
                unreadable.lines());
  unreadable.warn();
  if (graphless.share > hottest) {
    log_note(
        "this is the hottest function that has a graph, with {} of the time; {} has {} but no graph, and `cfgprof "
        "report --flame` shows both",
        percent(hottest), shortened(printable(graphless.name), 80), percent(graphless.share));
  }
  return std::move(*found);
}

/// A hint for a name that matches no function: the user may have meant a binary or a database.
std::string search_hint(const Catalogue& catalogue, const std::string& name) {
  const auto has_that_name = [&](const StoredBuild& build) {
    return matches_file_name(build.summary.module.name(), name);
  };
  if (std::ranges::any_of(catalogue.builds(), has_that_name)) {
    return fmt::format("for that binary's hottest function, use --binary {}", printable(name));
  }
  if (::access(name.c_str(), F_OK) == 0) return "that is a file; give a database with --db, a binary with --binary";
  return fmt::format("this searched {}; --db names another database, and --binary a copy of a build that has symbols",
                     printable(catalogue.query().database));
}

/// Lets `search` look in the builds, and leaves the one with its best match in `found`, whose `id` is not yet set.
Result<UnreadableBuilds> search_builds(const Catalogue& catalogue, bool tries_unsampled, const Progress& progress,
                                       FunctionSearch& search, std::optional<FoundFunction>& found) {
  const auto wanted = [&](const StoredBuild& build) {
    return build.summary.seen || (tries_unsampled && (!found || !found->build->summary.seen));
  };
  const auto search_build = [&](const StoredBuild& build, Program program) -> Result<> {
    const auto times = [&](std::span<const FunctionId> functions) {
      return time_of_functions(catalogue, build, program, functions);
    };
    const std::vector<ElfImage> symbol_files = open_symbol_files(catalogue, build, program.image());
    ASSIGN_OR_RETURN(const bool is_better, search.look_in(build.summary.module, program, times, symbol_files));
    if (is_better) found = FoundFunction{&build, std::move(program), {}};
    return {};
  };
  return visit_programs(catalogue, progress, wanted, search_build);
}

Result<FoundFunction> find_by_name(const Catalogue& catalogue, const std::string& name, const Progress& progress) {
  if (catalogue.builds().empty()) RETURN_IF_ERROR(catalogue.require_samples());
  for (const StoredBuild& build : catalogue.sampled_builds()) {
    const Module& module = build.summary.module;
    if (is_time_only(module) && module.path == name) {
      return fail("{} is only a total of time, with no code, so it has no graphs", module.path);
    }
  }
  FunctionSearch search(name);
  std::optional<FoundFunction> found;
  // Search unsampled builds only if no sampled one has the name, and in a fleet, which has many, only with --binary.
  const bool tries_unsampled = catalogue.query().binary || !is_url(catalogue.query().database);
  if (!tries_unsampled) RETURN_IF_ERROR(catalogue.require_samples());
  ASSIGN_OR_RETURN(const UnreadableBuilds unreadable,
                   search_builds(catalogue, tries_unsampled, progress, search, found));
  const Result<FunctionId> function = search.result();
  if (!search.has_match() || !found || search.ignored_case()) {
    if (std::optional<FoundFunction> caller = find_inlining_caller(catalogue, name)) return std::move(*caller);
  }
  if (!search.has_match() || !found) {
    return fail("{}{}\n  {}", function.error().message, unreadable.lines(), search_hint(catalogue, name));
  }
  if (!function) return Failure(function.error());
  found->id = *function;
  if (const std::string listing = search.compilations(); !listing.empty() && found->program.has_graph(found->id)) {
    log_note("{} was compiled more than once; showing the first of these, and MODULE+0xADDRESS chooses another:{}",
             printable(name), listing);
  }
  if (search.name_is_alias()) {
    log_note("{} is the same code as {}; the samples of both are shown under that name", printable(name),
             shortened(printable(found->program.name_of(found->id)), 80));
  }
  if (search.name_is_unsampled()) note_inlined_copies(catalogue, *found, name);
  return std::move(*found);
}

}  // namespace

Result<FoundFunction> find_function(const Catalogue& catalogue, const std::optional<std::string>& name,
                                    const Progress& progress) {
  return name ? find_by_name(catalogue, *name, progress) : find_hottest(catalogue, progress);
}

std::optional<std::string> place_of_function(const Catalogue& catalogue, const std::string& name,
                                             const Progress& progress) {
  FunctionSearch search(name);
  std::optional<FoundFunction> found;
  if (!search_builds(catalogue, false, progress, search, found) || !found) return std::nullopt;
  const Result<FunctionId> function = search.result();
  if (!function) return std::nullopt;
  return fmt::format("{}+{:#x}", found->build->summary.module.name(), raw(found->program.address_of(*function)));
}

}  // namespace cfgprof
