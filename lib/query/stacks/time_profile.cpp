#include "query/stacks/time_profile.h"

#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "binary/elf/demangle.h"
#include "query/catalogue/build_code.h"
#include "query/catalogue/function_time.h"

namespace cfgprof {
namespace {

struct ModuleWithPlaces {
  SampledModule module;
  std::vector<SampledPlace> places;  // of the frames that it was given
  std::optional<Error> error;        // why the build's code could not be read
};

/// Groups a build's addresses, which are in order, by function. Returns where each has gone.
std::vector<SampledPlace> group_by_function(std::span<const SampledAddress> addresses, const Program* program,
                                            SampledModule& module) {
  std::map<std::optional<FunctionId>, std::uint32_t> positions;
  std::vector<SampledPlace> places;
  places.reserve(addresses.size());
  for (const SampledAddress& each : addresses) {
    const std::optional<FunctionId> id = program != nullptr ? program->function_at(each.address) : std::nullopt;
    const auto [entry, is_new] = positions.try_emplace(id, static_cast<std::uint32_t>(positions.size()));
    if (is_new) {
      module.functions.push_back(id ? SampledFunction{.name = program->name_of(*id),
                                                      .symbol = std::string(program->symbol_of(*id)),
                                                      .start = program->address_of(*id),
                                                      .has_graph = program->has_graph(*id),
                                                      .is_stub = program->import_of(*id).has_value()}
                                    : SampledFunction{.name = std::string(placeholder_name(module.module))});
    }
    std::vector<SampledAddress>& own = module.functions[entry->second].addresses;
    places.push_back({.function = entry->second, .address = static_cast<std::uint32_t>(own.size())});
    own.push_back(each);
  }
  return places;
}

void add_source_positions(const Catalogue& catalogue, const StoredBuild& build, const Program& program,
                          SampledModule& module) {
  Result<DebugInfo> debug = open_debug_info(program.image(), build.paths, catalogue.query().debug);
  if (!debug) {
    module.why_no_source = debug.error().message;
    return;
  }
  for (SampledFunction& function : module.functions) {
    function.source = source_of(*debug, function.addresses);
    for (SourceFunction& declared : function.source.functions) declared.name = demangle(declared.linkage_name);
  }
}

/// Whether to open a build that `--binary` does not name.
bool opens_other_binary(const Catalogue& catalogue, const Module& module, TimeProfileParts parts) {
  // The file given with --binary would be mistaken for the code of a provisional build.
  const bool is_mistaken = catalogue.given_file() && catalogue.given_file()->supplies_provisional &&
                           module.is_provisional() && module.kind != ModuleKind::Kernel &&
                           module.kind != ModuleKind::Jit;
  return parts.other_binaries && !is_mistaken;
}

Result<ModuleWithPlaces> read_sampled_module(const Catalogue& catalogue, const StoredBuild& build,
                                             std::span<const FileOffset> frames, TimeProfileParts parts) {
  ModuleWithPlaces found{.module = {.module = build.summary.module}};
  std::vector<LoadSegment>& segments = found.module.segments;
  const bool chosen = is_chosen(catalogue, build.summary.module);
  std::optional<Program> program;
  if (chosen || opens_other_binary(catalogue, build.summary.module, parts)) {
    if (Result<Program> opened = open_named_program(catalogue, build)) {
      program.emplace(std::move(*opened));
      segments.assign(program->image().segments().begin(), program->image().segments().end());
    } else {
      found.error = opened.error();
    }
  }

  std::vector<SampledAddress> addresses;
  if (parts.ticks && build.has_time() && chosen) {
    ASSIGN_OR_RETURN(const Evidence evidence, catalogue.evidence(build, EvidenceDetail::SamplesOnly));
    addresses = sampled_addresses(catalogue, evidence, segments);
  }
  const auto address_of = [&](FileOffset offset) { return to_elf_address(segments, offset).value_or(ElfAddress{}); };
  for (const FileOffset offset : frames) addresses.push_back({.address = address_of(offset)});
  // The ticks come first, so theirs is the copy of an address that stays.
  std::ranges::stable_sort(addresses, {}, &SampledAddress::address);
  addresses.erase(std::ranges::unique(addresses, {}, &SampledAddress::address).begin(), addresses.end());

  const std::vector<SampledPlace> places = group_by_function(addresses, program ? &*program : nullptr, found.module);
  found.places.reserve(frames.size());
  for (const FileOffset offset : frames) {
    const auto at = std::ranges::lower_bound(addresses, address_of(offset), {}, &SampledAddress::address);
    found.places.push_back(places[at - addresses.begin()]);
  }
  if (parts.source && program) add_source_positions(catalogue, build, *program, found.module);
  return found;
}

}  // namespace

Result<TimeProfile> load_time_profile(const Catalogue& catalogue, const Progress& progress, TimeProfileParts parts) {
  ASSIGN_OR_RETURN(SelectedStacks selected, select_stacks(catalogue));
  return time_profile_of(catalogue, std::move(selected), progress, parts);
}

Result<TimeProfile> time_profile_of(const Catalogue& catalogue, SelectedStacks selected, const Progress& progress,
                                    TimeProfileParts parts) {
  const std::vector<StoredBuild>& builds = selected.builds;
  TimeProfile profile{.stacks = std::move(selected.tree),
                      .has_stacks = selected.has_stacks,
                      .window = window_of(builds),
                      .measure = catalogue.measure()};
  std::vector<std::vector<FileOffset>> offsets(builds.size());
  for (const StackFrame& frame : profile.stacks.frames) {
    if (frame.kind == FrameKind::Code) offsets[index_of(frame.at.module)].push_back(frame.at.offset);
  }

  std::vector<std::vector<SampledPlace>> places;  // parallel to `offsets`
  UnreadableBuilds unreadable;
  progress("reading builds", 0, builds.size());
  RETURN_IF_ERROR(parallel_in_order(
      builds.size(), [&](std::size_t i) { return read_sampled_module(catalogue, builds[i], offsets[i], parts); },
      [&](std::size_t i, Result<ModuleWithPlaces> found) -> Result<> {
        progress("reading builds", i + 1, builds.size());
        RETURN_IF_ERROR(found);
        if (found->error) unreadable.add(builds[i], *found->error);
        profile.modules.push_back(std::move(found->module));
        places.push_back(std::move(found->places));
        return {};
      }));
  if (parts.warnings) unreadable.warn();

  std::vector<std::size_t> taken(builds.size());
  profile.places.reserve(profile.stacks.frames.size());
  for (const StackFrame& frame : profile.stacks.frames) {
    SampledPlace& place = profile.places.emplace_back();
    if (frame.kind != FrameKind::Code) continue;
    const std::size_t module = index_of(frame.at.module);
    place = places[module][taken[module]++];
    place.module = static_cast<std::uint32_t>(module);
  }
  return profile;
}

}  // namespace cfgprof
