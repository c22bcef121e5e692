#include "query/summary/time_profile.h"

#include <algorithm>
#include <map>

#include "binary/elf/demangle.h"
#include "query/catalogue/build_code.h"
#include "query/catalogue/function_time.h"

namespace cfgprof {
namespace {

std::vector<SampledFunction> sampled_functions_of(const Catalogue& catalogue, const StoredBuild& build,
                                                  const Program& program, const Evidence& evidence) {
  std::map<std::optional<FunctionId>, std::vector<SampledAddress>> by_function;
  for (const SampledAddress& each : sampled_addresses(catalogue, evidence, program.image().segments())) {
    by_function[program.function_at(each.address)].push_back(each);
  }
  Result<DebugInfo> debug = open_debug_info(program.image(), build.paths, catalogue.query().debug);
  std::vector<SampledFunction> functions;
  for (auto& [id, addresses] : by_function) {
    SourceMap source = debug ? source_of(*debug, addresses) : SourceMap();
    for (SourceFunction& declared : source.functions) declared.name = demangle(declared.linkage_name);
    functions.push_back({.name = id ? program.name_of(*id) : std::string(placeholder_name(build.summary.module)),
                         .symbol = std::string(id ? program.symbol_of(*id) : ""),
                         .addresses = std::move(addresses),
                         .source = std::move(source)});
  }
  return functions;
}

}  // namespace

Result<TimeProfile> load_time_profile(const Catalogue& catalogue, const Progress& progress) {
  TimeProfile profile{.measure = catalogue.measure()};
  const std::span<const StoredBuild> builds = catalogue.sampled_builds();
  UnreadableBuilds unreadable;
  for (const StoredBuild& build : builds) {
    if (!build.has_time()) continue;
    progress("reading builds", &build - builds.data(), builds.size());
    if (build.summary.seen) profile.window = covering(profile.window, *build.summary.seen);
    ASSIGN_OR_RETURN(const Evidence evidence, catalogue.evidence(build, EvidenceDetail::SamplesOnly));
    SampledModule& module = profile.modules.emplace_back(SampledModule{.module = build.summary.module});
    if (const Result<Program> program = open_named_program(catalogue, build)) {
      module.segments.assign(program->image().segments().begin(), program->image().segments().end());
      module.functions = sampled_functions_of(catalogue, build, *program, evidence);
    } else {
      unreadable.add(build, program.error());
      module.functions.push_back({.name = std::string(placeholder_name(module.module)),
                                  .addresses = sampled_addresses(catalogue, evidence, {})});
    }
  }
  // pprof takes the first module for the main program, so [kernel] must not come first.
  std::ranges::stable_partition(profile.modules, [](const SampledModule& each) { return !is_time_only(each.module); });
  unreadable.warn();
  return profile;
}

}  // namespace cfgprof
