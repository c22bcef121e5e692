#include "query/function/call_graph_report.h"

#include "analysis/derive/call_graph_builder.h"
#include "analysis/estimate/estimate.h"
#include "graph/infrequent.h"
#include "query/catalogue/unreadable_builds.h"
#include "query/function/call_finder.h"
#include "query/function/for_each_function.h"
#include "query/names/inlined_copies.h"

namespace cfgprof {
namespace {

using Profiler = std::function<Result<FunctionProfile>(FunctionId)>;

class Gathering {
 public:
  explicit Gathering(const Progress& progress) : progress_(progress) {}

  Result<> add(const Program& program, const Module& module, std::vector<FunctionId> functions, CallFinder calls,
               const Profiler& profile) {
    // Calls pass through stubs, to the functions that these lead to.
    std::erase_if(functions, [&](FunctionId function) { return program.import_of(function).has_value(); });
    const auto take = [&](FunctionProfile function) -> Result<> {
      calls.add_calls(function);
      builder_.add(CallerProfile::of(module, std::move(function)));
      return {};
    };
    ASSIGN_OR_RETURN(const std::vector<SkippedFunction> skipped,
                     render_each(program, functions, profile, take, progress_));
    skipped_.insert(skipped_.end(), skipped.begin(), skipped.end());
    return {};
  }

  /// For time in no known function, which still is a part of the whole.
  void add_whole(const StoredBuild& build, double share) {
    const Module& module = build.summary.module;
    builder_.add({.function = {module, std::string(name_without_functions(module)), std::nullopt},
                  .samples = build.summary.samples,
                  .share = share});
  }

  CallGraph finish(const std::optional<FunctionName>& focus, CountKind counts) && {
    if (counts == CountKind::Static) builder_.propagate_static_counts();
    CallGraph graph = std::move(builder_).finish(focus);
    graph.counts = counts;
    graph.skipped = std::move(skipped_);
    return graph;
  }

 private:
  const Progress& progress_;
  CallGraphBuilder builder_;
  std::vector<SkippedFunction> skipped_;
};

Result<CallGraph> static_graph(const Program& program, const Module& module, const Profiler& profile,
                               const std::optional<FunctionName>& focus, const Progress& progress) {
  std::vector<FunctionId> functions(program.function_count());
  for (std::size_t i = 0; i < functions.size(); ++i) functions[i] = function_id(i);
  CalleeNames none;
  Gathering gathering(progress);
  RETURN_IF_ERROR(gathering.add(program, module, std::move(functions), CallFinder(program, module, none), profile));
  return std::move(gathering).finish(focus, CountKind::Static);
}

Result<CallGraph> stored_static_graph(const Catalogue& catalogue, const StoredBuild& stored,
                                      const std::optional<FunctionName>& focus, const Progress& progress) {
  ASSIGN_OR_RETURN(Program program, named_program(catalogue, stored));
  ASSIGN_OR_RETURN(const BuildProfile build, BuildProfile::load(catalogue, stored, std::move(program)));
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

  CalleeNames others(catalogue);
  Gathering gathering(progress);
  UnreadBuilds unread;
  std::optional<CountKind> counts;
  std::optional<TimeRange> window;
  for (const StoredBuild& stored : builds) {
    if (stored.summary.seen) window = covering(window, *stored.summary.seen);
    Result<Program> program = named_program(catalogue, stored);
    if (!program) {
      unread.add(stored, program.error());
      gathering.add_whole(stored, catalogue.share_of(stored));
      continue;
    }
    ASSIGN_OR_RETURN(const BuildProfile build, BuildProfile::load(catalogue, stored, std::move(*program)));
    if (counts != CountKind::Estimated) counts = build.context().counts;
    RETURN_IF_ERROR(gathering.add(
        build.program(), stored.summary.module, build.functions_with_evidence(), CallFinder(build, others),
        [&](FunctionId function) { return build.profile(function, kDefaultInfrequentShare); }));
  }
  if (!counts) return fail("no sample fell in a known function; `cfgprof top` shows where they fell{}", unread.lines());
  unread.warn();
  CallGraph graph = std::move(gathering).finish(focus, *counts);
  graph.sources = sources_of(builds);
  graph.window = window;
  graph.measure = catalogue.measure();
  graph.names = catalogue.names();
  return graph;
}

Result<CallGraph> estimate_call_graph(BinaryEstimate& binary, const std::optional<FunctionName>& focus,
                                      const Progress& progress) {
  const auto profile = [&](FunctionId function) { return binary.profile(function, 0); };
  ASSIGN_OR_RETURN(CallGraph graph, static_graph(binary.program(), binary.context().binary, profile, focus, progress));
  RETURN_IF_ERROR(binary.store_pending());
  return graph;
}

}  // namespace cfgprof
