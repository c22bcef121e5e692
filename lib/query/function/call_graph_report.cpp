#include "query/function/call_graph_report.h"

#include "analysis/derive/call_graph_builder.h"
#include "analysis/estimate/estimate.h"
#include "base/log.h"
#include "graph/infrequent.h"
#include "query/catalogue/build_code.h"
#include "query/function/call_finder.h"
#include "query/function/for_each_function.h"
#include "query/stacks/stack_calls.h"
#include "query/stacks/time_profile.h"

namespace cfgprof {
namespace {

using Profiler = std::function<Result<FunctionProfile>(FunctionId)>;

/// Builds a call graph from the functions of one build after another.
class CallGraphAssembler {
 public:
  explicit CallGraphAssembler(const Progress& progress) : progress_(progress) {}

  Result<> add(const Program& program, const Module& module, std::vector<FunctionId> functions, CallFinder calls,
               const Profiler& profile) {
    // PLT stubs get no node: a call through one goes to the function that it leads to.
    std::erase_if(functions, [&](FunctionId function) { return program.import_of(function).has_value(); });
    const auto take = [&](FunctionProfile function) -> Result<> {
      calls.add_calls(function);
      builder_.add(CallerProfile::of(module, std::move(function)));
      return {};
    };
    ASSIGN_OR_RETURN(const std::vector<SkippedFunction> skipped,
                     for_each_function(program, functions, profile, take, progress_));
    skipped_.insert(skipped_.end(), skipped.begin(), skipped.end());
    return {};
  }

  /// Adds one node for a build whose code cannot be read, so that the shares still add up.
  void add_unreadable(const StoredBuild& build, double share) {
    const Module& module = build.summary.module;
    builder_.add({.function = {module, std::string(placeholder_name(module)), std::nullopt},
                  .samples = build.summary.samples,
                  .share = share});
  }

  /// Adds a node for each function of the kernel or of a JIT that has no graph, and for such code with no name.
  void add_graphless(const BuildProfile& build) {
    const Program& program = build.program();
    const Module& module = build.context().binary;
    for (const auto& [id, time] : build.times()) {
      if (!program.image().named_functions() || (id && program.has_graph(*id))) continue;
      builder_.add({.function = id ? name_at(module, program, program.address_of(*id))
                                   : FunctionName{module, std::string(placeholder_name(module)), std::nullopt},
                    .samples = time.samples,
                    .share = time.share});
    }
  }

  void add_stacks(const StackCalls& stacks, double total) { builder_.add_stacks(stacks, total); }

  CallGraph finish(const std::optional<FunctionName>& focus, CountKind counts) && {
    if (counts == CountKind::Static) builder_.propagate_static_counts();
    CallGraph graph = std::move(builder_).finish(focus);
    graph.counts = counts;
    graph.skipped = std::move(skipped_);
    warn_of_skipped(graph.skipped);
    return graph;
  }

 private:
  const Progress& progress_;
  CallGraphBuilder builder_;
  std::vector<SkippedFunction> skipped_;
};

/// With `--binary`, only the calls that have an end in it.
Result<StackCalls> calls_in_stacks(const Catalogue& catalogue, const Progress& progress) {
  ASSIGN_OR_RETURN(SelectedStacks stacks, select_stacks_for(catalogue, Inclusion::Shown));
  if (!stacks.has_stacks) return StackCalls();
  if (const std::optional<std::string> note = counted_time_note(stacks)) log_note(*note);
  ASSIGN_OR_RETURN(const TimeProfile profile, time_profile_of(catalogue, std::move(stacks), progress,
                                                              {.ticks = false, .source = false, .warnings = false}));
  StackCalls found = stack_calls_of(profile);
  const auto is_outside = [&](std::uint32_t function) {
    return !is_chosen(catalogue, found.functions[function].name.module);
  };
  std::erase_if(found.calls,
                [&](const StackCalls::Call& call) { return is_outside(call.caller) && is_outside(call.callee); });
  return found;
}

Result<CallGraph> static_graph(const Program& program, const Module& module, const Profiler& profile,
                               const std::optional<FunctionName>& focus, const Progress& progress) {
  CalleeNames no_other_builds;
  CallGraphAssembler assembler(progress);
  RETURN_IF_ERROR(
      assembler.add(program, module, program.functions(), CallFinder(program, module, no_other_builds), profile));
  return std::move(assembler).finish(focus, CountKind::Static);
}

Result<CallGraph> stored_static_graph(const Catalogue& catalogue, const StoredBuild& stored,
                                      const std::optional<FunctionName>& focus, const Progress& progress) {
  ASSIGN_OR_RETURN(const BuildProfile build, BuildProfile::open(catalogue, stored));
  const auto profile = [&](FunctionId function) -> Result<FunctionProfile> {
    ASSIGN_OR_RETURN(AnalysedFunction analysed, build.analysis(function));
    return static_profile(std::move(analysed), 0);
  };
  return static_graph(build.program(), stored.summary.module, profile, focus, progress);
}

}  // namespace

Result<CallGraph> report_call_graph(const Catalogue& catalogue, const std::optional<FunctionName>& focus,
                                    const Progress& progress) {
  const std::span<const StoredBuild> builds = catalogue.sampled_builds();
  if (builds.empty() && catalogue.builds().size() == 1 && catalogue.query().selection.takes_all()) {
    return stored_static_graph(catalogue, catalogue.builds().front(), focus, progress);
  }
  RETURN_IF_ERROR(catalogue.require_samples());

  CalleeNames callees(catalogue);
  CallGraphAssembler assembler(progress);
  UnreadableBuilds unreadable;
  std::optional<CountKind> counts;
  for (const StoredBuild& stored : builds) {
    Result<Program> program = open_named_program(catalogue, stored);
    if (!program) {
      unreadable.add(stored, program.error());
      assembler.add_unreadable(stored, catalogue.share_of(stored));
      continue;
    }
    ASSIGN_OR_RETURN(const BuildProfile build, BuildProfile::load(catalogue, stored, std::move(*program)));
    assembler.add_graphless(build);
    if (stored.summary.module.kind == ModuleKind::Kernel) continue;
    if (counts != CountKind::Estimated) counts = build.context().counts;
    RETURN_IF_ERROR(assembler.add(
        build.program(), stored.summary.module, build.functions_with_evidence(), CallFinder(build, callees),
        [&](FunctionId function) { return build.profile(function, kDefaultInfrequentShare); }));
  }
  ASSIGN_OR_RETURN(const StackCalls stacks, calls_in_stacks(catalogue, progress));
  if (!counts && stacks.calls.empty())
    return fail("no sample fell in a known function; `cfgprof top` shows where they fell{}", unreadable.lines());
  unreadable.warn();
  assembler.add_stacks(stacks, catalogue.total_amount());
  CallGraph graph = std::move(assembler).finish(focus, counts.value_or(CountKind::Estimated));
  graph.has_stacks = !stacks.functions.empty();
  graph.sources = sources_of(builds);
  graph.window = window_of(builds);
  graph.measure = catalogue.measure();
  graph.names = catalogue.names();
  return graph;
}

Result<CallGraph> estimate_call_graph(const BinaryEstimate& binary, std::optional<FunctionId> focus,
                                      const Progress& progress) {
  const auto profile = [&](FunctionId function) { return binary.profile(function, 0); };
  std::optional<FunctionName> name;
  if (focus) name = name_at(binary.module, binary.program, binary.program.address_of(*focus));
  return static_graph(binary.program, binary.module, profile, name, progress);
}

}  // namespace cfgprof
