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
#include "output/json/profile_json.h"
#include "output/text/tables.h"
#include "query/function/binary_estimate.h"
#include "query/function/call_graph_report.h"
#include "query/function/for_each_function.h"
#include "query/names/callee_names.h"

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

/// One run of the command: the binary, and the database that its estimates also go to.
struct EstimateRun {
  const EstimateSettings& settings;
  const BinaryEstimate& binary;
  EstimateStore* store;  // null without --db

  [[nodiscard]] Result<> flush() const { return store != nullptr ? store->flush() : Result<>(); }

  template <typename Render, typename Emit>
  [[nodiscard]] Result<std::vector<SkippedFunction>> estimate_all(const Render& render, const Emit& emit) const {
    const auto estimate = [&](FunctionId function) {
      return binary.profile(function, settings.output.infrequent_share).map(render);
    };
    const auto store_and_emit = [&](auto result) { return flush().and_then([&] { return emit(std::move(result)); }); };
    auto skipped =
        for_each_function(binary.program, all_functions(binary.program), estimate, store_and_emit, terminal_progress());
    if (skipped) warn_of_skipped(*skipped);
    return skipped;
  }

  [[nodiscard]] Result<int> list_as_json() const {
    ASSIGN_OR_RETURN(JsonProfileOutput output, JsonProfileOutput::open({.binary = binary.module}));
    const auto render = [&](const FunctionProfile& function) {
      return function_json(function, settings.output.view.heat);
    };
    ASSIGN_OR_RETURN(const auto skipped,
                     estimate_all(render, [&](const std::string& json) { return output.add(json); }));
    RETURN_IF_ERROR(output.finish(skipped));
    return 0;
  }

  [[nodiscard]] Result<int> list_as_text() const {
    std::vector<FunctionOutline> outlines;
    RETURN_IF_ERROR(estimate_all(outline_of, [&](FunctionOutline outline) -> Result<> {
      outlines.push_back(std::move(outline));
      return {};
    }));
    return write_result(estimate_text(binary.module, outlines));
  }

  [[nodiscard]] Result<int> show_function(FunctionId function) const {
    ASSIGN_OR_RETURN(const FunctionReport report,
                     binary.report(function, settings.output.infrequent_share, settings.debug));
    RETURN_IF_ERROR(flush());
    return settings.output.show(report);
  }

  [[nodiscard]] Result<int> show_calls(std::optional<FunctionId> function) const {
    std::optional<FunctionName> focus;
    if (function) focus = name_at(binary.module, binary.program, binary.program.address_of(*function));
    ASSIGN_OR_RETURN(const CallGraph graph, estimate_call_graph(binary, focus, terminal_progress()));
    RETURN_IF_ERROR(flush());
    return settings.output.show(graph);
  }
};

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
  const EstimateRun run{settings, binary, store.get()};
  if (settings.output.call_graph) return run.show_calls(function);
  if (function) return run.show_function(*function);
  return settings.output.format() == GraphFormat::Json ? run.list_as_json() : run.list_as_text();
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
