#include "query/names/inlined_lookup.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/log.h"
#include "base/text.h"
#include "binary/elf/demangle.h"
#include "query/catalogue/build_code.h"
#include "query/catalogue/function_time.h"
#include "query/names/name_match.h"

namespace cfgprof {
namespace {

/// A function into which another was inlined, with the samples in the inlined code.
struct InlinedCopy {
  FunctionId caller{};
  std::uint64_t samples = 0;
};

bool has_typed_name(const SourceFunction& function, std::string_view typed) {
  return function.linkage_name == typed || match_name(function.name, typed) <= NameMatch::AsInSource ||
         match_name(demangle(function.linkage_name), typed) <= NameMatch::AsInSource;
}

Result<DebugInfo> open_without_download(const Catalogue& catalogue, const StoredBuild& build, const Program& program) {
  DebugSearch search = catalogue.query().debug;
  search.may_download = false;  // a mistyped name should not have to wait for a download
  return open_debug_info(program.image(), build.paths, search);
}

/// Finds the sampled inlined copies of the function called `name`, most samples first.
std::vector<InlinedCopy> sampled_copies(const Catalogue& catalogue, const StoredBuild& build, const Program& program,
                                        DebugInfo& debug, std::string_view name) {
  const Evidence evidence = catalogue.evidence(build, EvidenceDetail::SamplesOnly).value_or(Evidence{});
  const std::vector<SampledAddress> sampled = sampled_addresses(catalogue, evidence, program.image().segments());
  const SourceMap source = source_of(debug, sampled);

  std::vector<bool> has_name(source.functions.size());
  for (std::size_t i = 0; i < has_name.size(); ++i) has_name[i] = has_typed_name(source.functions[i], name);
  std::map<FunctionId, std::uint64_t> by_caller;
  for (std::size_t i = 0; i < sampled.size(); ++i) {
    const SourcePosition* at = source.innermost(i);
    while (at != nullptr && !has_name[at->function]) at = source.caller_of(*at);
    const std::optional<FunctionId> caller = program.function_at(sampled[i].address);
    if (at != nullptr && at->inlined_at && caller) by_caller[*caller] += sampled[i].samples;
  }
  std::vector<InlinedCopy> copies;
  copies.reserve(by_caller.size());
  for (const auto& [caller, count] : by_caller) copies.push_back({caller, count});
  std::ranges::stable_sort(copies, std::greater(), &InlinedCopy::samples);
  return copies;
}

/// The build's functions that have samples, hottest first, and then the others that are in a stack.
std::vector<FunctionId> functions_that_ran(const Catalogue& catalogue, const StoredBuild& build, const Program& program,
                                           const Evidence& stacks) {
  const Evidence evidence = catalogue.evidence(build, EvidenceDetail::SamplesOnly).value_or(Evidence{});
  TimeByFunction times = time_by_function(catalogue, evidence, program);
  for (const EvidenceGroup& group : stacks.groups) {
    for (const StackFrame& frame : group.stacks.frames) {
      if (frame.kind != FrameKind::Code) continue;
      if (stacks.modules[index_of(frame.at.module)].identity != build.summary.module.identity) continue;
      if (const auto address = to_elf_address(program.image().segments(), frame.at.offset))
        times.try_emplace(program.function_at(*address));
    }
  }
  std::vector<FunctionId> functions;
  for (const auto& [function, time] : times) {
    if (function) functions.push_back(*function);
  }
  std::ranges::stable_sort(functions, std::greater(), [&](FunctionId each) { return times[each].samples; });
  return functions;
}

/// The first of the functions into which `name` was inlined, within a limit on the code that is read.
std::optional<FunctionId> first_holder(const Program& program, DebugInfo& debug, std::span<const FunctionId> functions,
                                       std::string_view name) {
  constexpr std::size_t kMaxInstructions = 300'000;
  std::size_t instructions = 0;
  for (const FunctionId function : functions) {
    const Result<Cfg> cfg = program.recover(function);
    if (!cfg) continue;
    const SourceMap source = debug.map(cfg->instructions);
    std::set<std::uint32_t> inlined;
    for (const SourcePosition& at : source.positions) {
      if (at.inlined_at && inlined.insert(at.function).second && has_typed_name(source.functions[at.function], name))
        return function;
    }
    instructions += cfg->instructions.size();
    if (instructions > kMaxInstructions) break;
  }
  return std::nullopt;
}

std::string callers_listing(const StoredBuild& build, const Program& program, std::span<const InlinedCopy> copies) {
  constexpr std::size_t kMaxListed = 5;
  std::string text;
  for (const InlinedCopy& copy : copies.first(std::min(copies.size(), kMaxListed))) {
    text += fmt::format("\n  {:>7}  {}+{:#x}  {}", copy.samples, printable(build.summary.module.name()),
                        raw(program.address_of(copy.caller)), shortened(printable(program.name_of(copy.caller)), 80));
  }
  return text + (copies.size() > kMaxListed ? fmt::format("\n  and {} more", copies.size() - kMaxListed) : "");
}

}  // namespace

std::optional<FoundFunction> find_inlining_caller(const Catalogue& catalogue, const std::string& name) {
  constexpr std::size_t kMaxBuilds = 8;
  const std::span<const StoredBuild> builds = catalogue.sampled_builds();
  std::optional<Evidence> stacks;
  std::optional<FoundFunction> unsampled;
  for (const StoredBuild& build : builds.first(std::min(builds.size(), kMaxBuilds))) {
    Result<Program> program = open_named_program(catalogue, build);
    if (!program) continue;
    std::optional<FunctionId> holder;
    std::vector<InlinedCopy> copies;
    if (Result<DebugInfo> debug = open_without_download(catalogue, build, *program)) {
      copies = sampled_copies(catalogue, build, *program, *debug, name);
      if (copies.empty() && !unsampled) {
        if (!stacks) stacks = catalogue.database()->stacks(catalogue.query().selection).value_or(Evidence{});
        holder = first_holder(*program, *debug, functions_that_ran(catalogue, build, *program, *stacks), name);
      }
    }
    if (!copies.empty()) {
      log_note("{} was inlined; showing the first of these functions, in which it has samples:{}", printable(name),
               callers_listing(build, *program, copies));
      return FoundFunction{&build, std::move(*program), copies.front().caller};
    }
    if (holder) unsampled = FoundFunction{&build, std::move(*program), *holder};
  }
  if (unsampled)
    log_note("{} was inlined, and has no samples of its own; showing a function that holds it", printable(name));
  return unsampled;
}

void note_inlined_copies(const Catalogue& catalogue, const FoundFunction& found, const std::string& name) {
  if (!found.build->summary.seen) return;
  Result<DebugInfo> debug = open_without_download(catalogue, *found.build, found.program);
  if (!debug) return;
  const std::vector<InlinedCopy> copies = sampled_copies(catalogue, *found.build, found.program, *debug, name);
  if (copies.empty()) return;
  log_note("{} has samples only where it was inlined:{}", printable(name),
           callers_listing(*found.build, found.program, copies));
}

}  // namespace cfgprof
