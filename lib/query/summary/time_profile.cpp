#include "query/summary/time_profile.h"

#include <algorithm>
#include <map>

#include "binary/debug/debug_info.h"
#include "binary/elf/demangle.h"
#include "query/catalogue/unreadable_builds.h"
#include "query/names/inlined_copies.h"
#include "query/summary/ranking.h"

namespace cfgprof {
namespace {

void add_source(DebugInfo& debug, SampledFunction& function) {
  std::vector<Instruction> instructions;
  instructions.reserve(function.addresses.size());
  for (const SampledAddress& each : function.addresses) instructions.push_back({.address = each.address});
  function.source = debug.map(instructions);
  for (SourceFunction& declared : function.source.functions) declared.name = demangle(declared.linkage_name);
}

std::vector<SampledFunction> functions_of(const Catalogue& catalogue, const StoredBuild& build, const Program& program,
                                          const Evidence& evidence) {
  std::map<std::optional<FunctionId>, std::vector<SampledAddress>> by_function;
  for (const SampledAddress& each : sampled_addresses(catalogue, evidence, program.image().segments())) {
    by_function[program.function_at(each.address)].push_back(each);
  }
  Result<DebugInfo> debug = find_debug_file(program.image(), build.paths, catalogue.query().debug)  //
                                .map([](DebugFile file) { return DebugInfo(std::move(file)); });
  std::vector<SampledFunction> functions;
  for (auto& [id, addresses] : by_function) {
    functions.push_back({.name = id ? program.name_of(*id) : std::string(name_without_functions(build.summary.module)),
                         .symbol = std::string(id ? program.symbol_of(*id) : ""),
                         .addresses = std::move(addresses)});
    if (debug) add_source(*debug, functions.back());
  }
  return functions;
}

}  // namespace

std::vector<SampledAddress> sampled_addresses(const Catalogue& catalogue, const Evidence& evidence,
                                              std::span<const LoadSegment> segments) {
  std::map<ElfAddress, SampledAddress> sums;
  for (const EvidenceGroup& group : evidence.groups) {
    for (const TickRow& tick : group.ticks) {
      if (tick.role != TickRole::Sample) continue;
      const ElfAddress address = to_elf_address(segments, tick.at.offset).value_or(ElfAddress{});
      SampledAddress& sum = sums.try_emplace(address, SampledAddress{.address = address}).first->second;
      sum.samples = saturating_add(sum.samples, tick.tally.count);
      sum.cost += catalogue.amount_of(group.source, tick.tally.weight);
    }
  }
  std::vector<SampledAddress> addresses;
  addresses.reserve(sums.size());
  for (const auto& [address, sum] : sums) addresses.push_back(sum);
  return addresses;
}

Result<TimeProfile> load_time_profile(const Catalogue& catalogue, const Progress& progress) {
  TimeProfile profile{.measure = catalogue.measure()};
  const std::span<const StoredBuild> builds = catalogue.sampled_builds();
  UnreadBuilds unread;
  for (const StoredBuild& build : builds) {
    if (!build.has_time()) continue;
    progress("reading builds", &build - builds.data(), builds.size());
    if (build.summary.seen) profile.window = covering(profile.window, *build.summary.seen);
    ASSIGN_OR_RETURN(const Evidence evidence, catalogue.evidence(build, EvidenceDetail::SamplesOnly));
    SampledModule& module = profile.modules.emplace_back(SampledModule{.module = build.summary.module});
    if (const Result<Program> program = named_program(catalogue, build)) {
      module.segments.assign(program->image().segments().begin(), program->image().segments().end());
      module.functions = functions_of(catalogue, build, *program, evidence);
    } else {
      unread.add(build, program.error());
      module.functions.push_back({.name = std::string(name_without_functions(module.module)),
                                  .addresses = sampled_addresses(catalogue, evidence, {})});
    }
  }
  // pprof takes the first for the program.
  std::ranges::stable_partition(profile.modules, [](const SampledModule& each) { return !is_time_only(each.module); });
  unread.warn();
  return profile;
}

}  // namespace cfgprof
