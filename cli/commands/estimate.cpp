#include <memory>

#include "base/files/audience.h"
#include "cli/commands/commands.h"
#include "cli/confined_run.h"
#include "cli/options/query_options.h"
#include "cli/results/graph_output.h"
#include "cli/results/output.h"
#include "cli/results/subject_output.h"
#include "options/values.h"
#include "output/json/profile_json.h"
#include "output/text/tables.h"
#include "query/function/binary_estimate.h"
#include "query/function/call_graph_report.h"
#include "query/function/for_each_function.h"
#include "query/function/function_details.h"

namespace cfgprof {
namespace {

struct EstimateSettings {
  std::string file;
  std::optional<std::string> function;
  std::optional<std::string> database;
  Strategy strategy = Strategy::Heuristic;
  DebugSearch debug;
  SubjectOptions subject;
  GraphOutput output;
};

template <typename Render, typename Emit>
Result<std::vector<SkippedFunction>> estimate_each(BinaryEstimate& binary, const EstimateSettings& settings,
                                                   const Render& render, const Emit& emit) {
  ASSIGN_OR_RETURN(const std::vector<FunctionId> functions, binary.functions(std::nullopt));
  ASSIGN_OR_RETURN(
      auto skipped,
      render_each(
          binary.program(), functions,
          [&](FunctionId function) { return binary.profile(function, settings.output.infrequent_share).map(render); },
          [&](auto rendered) { return binary.store_pending().and_then([&] { return emit(std::move(rendered)); }); },
          terminal_progress()));
  warn_of_skipped(skipped);
  return skipped;
}

Result<int> list_as_json(BinaryEstimate& binary, const EstimateSettings& settings) {
  ASSIGN_OR_RETURN(JsonProfileOutput output, JsonProfileOutput::open(binary.context()));
  const auto render = [&](const FunctionProfile& function) {
    return function_json(function, settings.output.view.heat);
  };
  ASSIGN_OR_RETURN(const auto skipped,
                   estimate_each(binary, settings, render, [&](const std::string& json) { return output.add(json); }));
  RETURN_IF_ERROR(output.finish(skipped));
  return 0;
}

Result<int> list_as_text(BinaryEstimate& binary, const EstimateSettings& settings) {
  std::vector<FunctionOutline> outlines;
  RETURN_IF_ERROR(estimate_each(binary, settings, outline_of, [&](FunctionOutline outline) -> Result<> {
    outlines.push_back(std::move(outline));
    return {};
  }));
  return deliver(estimate_text(binary.context().binary, outlines));
}

Result<int> show_one(BinaryEstimate& binary, const EstimateSettings& settings) {
  ASSIGN_OR_RETURN(const std::vector<FunctionId> chosen, binary.functions(settings.function));
  Result<FunctionProfile> profile = binary.profile(chosen.front(), settings.output.infrequent_share);
  if (!profile) return fail("cannot analyse {}: {}", binary.program().name_of(chosen.front()), profile.error().message);
  RETURN_IF_ERROR(binary.store_pending());
  binary.program().describe(*profile);
  CalleeNames none;
  FunctionDetails details(binary.program(), binary.context().binary, settings.debug, none);
  details.add_to(*profile);
  return settings.subject.show(binary.context(), *profile, details.why_no_source(), settings.output);
}

Result<int> show_calls(BinaryEstimate& binary, const EstimateSettings& settings) {
  std::optional<FunctionName> focus;
  if (settings.function) {
    ASSIGN_OR_RETURN(const std::vector<FunctionId> chosen, binary.functions(settings.function));
    focus = name_at(binary.context().binary, binary.program(), binary.program().address_of(chosen.front()));
  }
  ASSIGN_OR_RETURN(const CallGraph graph, estimate_call_graph(binary, focus, terminal_progress()));
  return show_call_graph(graph, settings.output);
}

Result<int> show_estimate(const EstimateSettings& settings) {
  ASSIGN_OR_RETURN(BinaryEstimate binary, BinaryEstimate::open(settings.file, settings.strategy, settings.database));
  if (settings.subject.call_graph) return show_calls(binary, settings);
  if (settings.function) return show_one(binary, settings);
  return settings.output.format() == GraphFormat::Json ? list_as_json(binary, settings)
                                                       : list_as_text(binary, settings);
}

Result<int> run_estimate(const EstimateSettings& settings) {
  const GraphFormat format = settings.output.format();
  RETURN_IF_ERROR(settings.subject.check(settings.output));
  if (!settings.function && settings.subject.lines)
    return wrong_usage("--lines shows one function; name it with --function");
  if (!settings.function && !settings.subject.call_graph && format != GraphFormat::Text &&
      format != GraphFormat::Json) {
    return wrong_usage("a picture shows one function; name it with --function");
  }
  note_shown_file(settings.file);
  return run_confined({.written_database = settings.database,
                       .output = settings.output.file,
                       .runs_programs = settings.output.is_drawn()},
                      [&] { return show_estimate(settings); });
}

}  // namespace

void add_estimate_command(Command& program) {
  const auto settings = std::make_shared<EstimateSettings>();
  Command command = program.subcommand("estimate", "Estimate a binary's branches without running it");
  command.option({.names = "ELF", .help = "An executable or shared library", .required = true}, settings->file,
                 parse_text);
  command.option({"--function", "NAME", "Draw this function, in place of listing all"}, settings->function, parse_name);
  const Choices<Strategy> strategies{{"heuristic", Strategy::Heuristic}, {"uniform", Strategy::Uniform}};
  command.option({"--strategy", strategies.words(), "How frequencies are estimated [heuristic]"}, settings->strategy,
                 strategies);
  command.option({"--db", "FILE", "Also store the code and the estimates here"}, settings->database, parse_text);
  add_source_options(command, settings->debug);
  settings->subject.add_options(command);
  settings->output.add_options(command);
  command.on_run([settings] { return run_estimate(*settings); });
}

}  // namespace cfgprof
