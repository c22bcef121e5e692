#include <functional>
#include <memory>

#include "base/files/audience.h"
#include "cli/commands/commands.h"
#include "cli/confined_run.h"
#include "cli/options/query_options.h"
#include "cli/results/graph_output.h"
#include "cli/results/output.h"
#include "ingest/code/estimate_store.h"
#include "options/values.h"
#include "output/text/tables.h"
#include "query/function/binary_estimate.h"
#include "query/function/call_graph_report.h"
#include "query/function/for_each_function.h"

namespace cfgprof {
namespace {

struct EstimateSettings {
  std::string file;
  std::optional<std::string> function;
  std::optional<std::string> database;
  Strategy strategy = Strategy::Heuristic;
  DebugSearch debug;
  GraphOutput output;
};

/// Stores the estimates made so far, if there is a --db. Call it before writing them, since a closed pipe ends the run.
using Flush = std::function<Result<>()>;

Result<int> list_functions(const BinaryEstimate& binary, const GraphOutput& output, const Flush& flush) {
  const std::vector<FunctionId> functions = binary.program.functions();
  const auto profile = [&](FunctionId function) { return binary.profile(function, output.infrequent_share); };
  if (output.format() == GraphFormat::Json) {
    return write_json_profiles({.binary = binary.module}, binary.program, functions, output.view.heat, profile, flush);
  }
  std::vector<FunctionSummary> summaries;
  const auto summary = [&](FunctionId function) { return profile(function).map(summary_of); };
  const auto keep = [&](FunctionSummary each) {
    summaries.push_back(std::move(each));
    return flush();
  };
  ASSIGN_OR_RETURN(const auto skipped,
                   for_each_function(binary.program, functions, summary, keep, terminal_progress()));
  warn_of_skipped(skipped);
  return write_result(estimate_text(binary.module, summaries));
}

Result<int> show_estimate(const EstimateSettings& settings) {
  ASSIGN_OR_RETURN(BinaryEstimate binary, BinaryEstimate::open(settings.file, settings.strategy));
  std::unique_ptr<EstimateStore> store;
  if (settings.database) {
    ASSIGN_OR_RETURN(store, EstimateStore::open(*settings.database, binary.program.image(), settings.strategy));
    binary.module = store->module();
    binary.on_analysis = std::bind_front(&EstimateStore::add, store.get());
  }
  std::optional<FunctionId> function;
  if (settings.function) {
    ASSIGN_OR_RETURN(function, binary.find(*settings.function));
  }

  const GraphOutput& output = settings.output;
  const Flush flush = [&] { return store ? store->flush() : Result<>(); };
  const auto flush_and_show = [&](const auto& result) { return flush().and_then([&] { return output.show(result); }); };
  if (output.call_graph) return estimate_call_graph(binary, function, terminal_progress()).and_then(flush_and_show);
  if (function) return binary.report(*function, output.infrequent_share, settings.debug).and_then(flush_and_show);
  return list_functions(binary, output, flush);
}

Result<int> run_estimate(const EstimateSettings& settings) {
  const GraphFormat format = settings.output.format();
  RETURN_IF_ERROR(settings.output.check());
  if (!settings.function && settings.output.lines)
    return wrong_usage("--lines shows one function; name it with --function");
  if (!settings.function && !settings.output.call_graph && format != GraphFormat::Text && format != GraphFormat::Json) {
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
  command.option({"--function", "NAME", "Draw this function instead of listing all functions"}, settings->function,
                 parse_name);
  const Choices<Strategy> strategies{{"heuristic", Strategy::Heuristic}, {"uniform", Strategy::Uniform}};
  command.option({"--strategy", strategies.words(), "How frequencies are estimated [heuristic]"}, settings->strategy,
                 strategies);
  command.option({"--db", "FILE", "Also store the code and the estimates in this database"}, settings->database,
                 parse_text);
  add_source_options(command, settings->debug);
  settings->output.add_options(command);
  command.on_run([settings] { return run_estimate(*settings); });
}

}  // namespace cfgprof
