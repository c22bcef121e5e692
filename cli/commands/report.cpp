#include <algorithm>
#include <memory>

#include "base/log.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/confined_run.h"
#include "cli/options/query_options.h"
#include "cli/results/graph_output.h"
#include "cli/results/output.h"
#include "options/values.h"
#include "output/flame/flame_views.h"
#include "output/json/documents.h"
#include "output/text/listings.h"
#include "query/flame/flame_report.h"
#include "query/function/call_graph_report.h"
#include "query/function/function_report.h"
#include "query/function/profile_browser.h"
#include "query/summary/ranking.h"
#include "query/timeline/timeline.h"
#include "web/explorer/explorer_page.h"
#include "web/shared/packed_json.h"

namespace cfgprof {
namespace {

struct ReportSettings {
  Query query;
  std::optional<std::string> function;
  GraphOutput output;
  bool flame = false;
  bool timeline = false;
  std::optional<BlockId> block;
  std::optional<std::string> cpu;
};

Result<BlockId> parse_block(std::string_view text) {
  const std::string name = tidied(text);
  const Result<std::uint64_t> number = parse_whole_number(name.substr(name.starts_with('b') ? 1 : 0));
  if (!number || *number > UINT32_MAX) return fail("'{}' is not a block's name, such as B7", text);
  return block_id(*number);
}

Result<std::string> parse_cpu(std::string_view text) {
  std::string name = tidied(text);
  // To llvm-mca, "help" is a request for its list of CPUs.
  if (name.empty() || name == "help") return fail("give LLVM's name of a CPU; `llvm-mca-19 -mcpu=help` lists them");
  return name;
}

Result<> check_flame_options(const ReportSettings& settings) {
  const GraphOutput& output = settings.output;
  if (output.lines || output.call_graph || settings.timeline) {
    return wrong_usage("choose one of --flame, --lines, --callgraph and --timeline");
  }
  if (output.format() == GraphFormat::Dot || output.format() == GraphFormat::Json) {
    return wrong_usage("--flame is written as text, html or svg; for other programs, use `export --format folded`");
  }
  if (!output.chosen_format && extension_of(output.file.path) == "folded") {
    return wrong_usage("--flame is written as text, html or svg; for folded stacks, use `export --format folded`");
  }
  return {};
}

Result<> check_options(const ReportSettings& settings) {
  const GraphOutput& output = settings.output;
  if (settings.flame) RETURN_IF_ERROR(check_flame_options(settings));
  RETURN_IF_ERROR(output.check());
  if (!settings.timeline && (settings.block || settings.cpu))
    return wrong_usage("--block and --cpu go with --timeline");
  if (!settings.timeline) return {};
  if (output.format() != GraphFormat::Text && output.format() != GraphFormat::Json) {
    return wrong_usage("--timeline is written as text or json");
  }
  if (output.lines || output.call_graph) return wrong_usage("choose one of --lines, --callgraph and --timeline");
  return {};
}

Result<int> show_timeline(const Catalogue& catalogue, const FunctionReport& report, const ReportSettings& settings) {
  ASSIGN_OR_RETURN(const CpuModel recorded,
                   catalogue.database()->cpu_model(catalogue.query().selection, report.context.binary.identity));
  ASSIGN_OR_RETURN(const Timeline timeline,
                   simulate_timeline(report.function, settings.block, cpu_to_simulate(settings.cpu, recorded)));
  if (settings.output.format() == GraphFormat::Json) return write_result(timeline_json(report.function.cfg, timeline));
  return write_result(timeline_text(report.function, timeline, fitted_to_output(settings.output.view)));
}

Result<int> show_calls(const Catalogue& catalogue, const ReportSettings& settings) {
  std::optional<FunctionName> focus;
  if (settings.function) {
    ASSIGN_OR_RETURN(focus, find_function(catalogue, settings.function, terminal_progress()).map(&FoundFunction::name));
  }
  ASSIGN_OR_RETURN(const CallGraph graph, report_call_graph(catalogue, focus, terminal_progress()));
  return settings.output.show(graph);
}

/// Embeds `first`, and as many other functions as fit.
void fill_explorer(ExplorerPage& page, const Catalogue& catalogue, const FunctionName& first,
                   std::span<const HotFunction> functions, const GraphOutput& output) {
  const auto render = [&](const ExploredFunction& explored) {
    return packed_for_page(page_function(explored, output.view));
  };
  const auto keep = [&](const FunctionName& function, Result<std::string> packed) {
    return page.add(function, packed ? *packed : packed_for_page(page_failure(packed.error().message)));
  };
  ProfileBrowser browser(catalogue, output.infrequent_share);
  browser.render_in_order(first, functions, render, keep, terminal_progress());
}

Result<int> show_explorer(const Catalogue& catalogue, const ReportSettings& settings) {
  ASSIGN_OR_RETURN(ExplorerStart start, explorer_start(catalogue, settings.function, terminal_progress()));
  ASSIGN_OR_RETURN(const CallTree tree, load_flame_tree(catalogue, terminal_progress()));
  start.ranking.notes.insert(start.ranking.notes.end(), tree.notes.begin(), tree.notes.end());
  ExplorerPage page(start.ranking, settings.output.view);
  if (tree.has_stacks) page.add_flame(flame_of(tree));
  fill_explorer(page, catalogue, start.first, functions_to_draw(start.ranking, tree), settings.output);
  return write_result(page.standalone());
}

/// `shown` is all stacks of the tree, or one function's.
Result<int> show_flame_page(const Catalogue& catalogue, const CallTree& tree, const FlameGraph& shown,
                            std::span<const std::string> notes, const GraphOutput& output) {
  ASSIGN_OR_RETURN(Ranking ranking, rank_functions(catalogue, 0, terminal_progress()));
  ranking.notes.insert(ranking.notes.end(), notes.begin(), notes.end());
  ExplorerPage page(ranking, output.view);
  page.add_flame(flame_of(tree));
  const FlameFunction& root = shown.function_of(shown.frames.front());
  page.open_on_flame(shown.callers.empty() ? FlameFunction{} : root);
  std::vector<HotFunction> functions = functions_to_draw(ranking, tree);
  std::ranges::stable_partition(
      functions, [&](const HotFunction& each) { return function_key(each.binary, *each.address) == root.graph; });
  if (!functions.empty()) {
    const HotFunction& first = functions.front();
    fill_explorer(page, catalogue, {first.binary, first.name, first.address}, functions, output);
  }
  return write_result(page.standalone());
}

Result<int> show_flame(const Catalogue& catalogue, const ReportSettings& settings) {
  RETURN_IF_ERROR(catalogue.require_samples());
  ASSIGN_OR_RETURN(const CallTree tree, load_flame_tree(catalogue, terminal_progress()));
  if (!tree.has_stacks) return fail("the selected samples have no stacks: {}", kWhyNoStacks);
  ASSIGN_OR_RETURN(const FlameGraph flame, settings.function
                                               ? flame_around(catalogue, tree, *settings.function, terminal_progress())
                                               : flame_of(tree));
  const GraphOutput& output = settings.output;
  const std::vector<std::string> notes = flame_notes(catalogue, tree);
  for (const std::string& note : notes) log_note(note);
  if (output.format() == GraphFormat::Html) return show_flame_page(catalogue, tree, flame, notes, output);
  return write_result(output.format() == GraphFormat::Svg ? flame_svg(flame)
                                                          : flame_text(flame, fitted_to_output(output.view)));
}

Result<FunctionReport> report_or_suggest_flame(const Catalogue& catalogue, FoundFunction found,
                                               const ReportSettings& settings) {
  const bool has_graph = found.program.has_graph(found.id);
  Result<FunctionReport> report = report_function(catalogue, std::move(found), settings.output.infrequent_share);
  if (report || has_graph || !settings.function) return report;
  const std::string name = printable(*settings.function);
  const bool needs_quotes = name.find_first_of(" ()[]<>*&;$~") != std::string::npos;
  return fail("{0}; `cfgprof report --flame {1}{2}{1}` shows its callers and callees", report.error().message,
              needs_quotes ? "'" : "", name);
}

Result<int> run_report(const ReportSettings& settings) {
  RETURN_IF_ERROR(check_options(settings));
  ASSIGN_OR_RETURN(const Catalogue catalogue, open_catalogue(settings.query));
  if (settings.flame) return show_flame(catalogue, settings);
  if (settings.output.call_graph) return show_calls(catalogue, settings);
  if (settings.output.format() == GraphFormat::Html) return show_explorer(catalogue, settings);

  ASSIGN_OR_RETURN(FoundFunction found, find_function(catalogue, settings.function, terminal_progress()));
  ASSIGN_OR_RETURN(const FunctionReport report, report_or_suggest_flame(catalogue, std::move(found), settings));
  if (report.context.counts == CountKind::Static) {
    log_note("{} has no samples in the selection, so this is its static estimate", report.function.cfg.name);
  }
  return settings.timeline ? show_timeline(catalogue, report, settings) : settings.output.show(report);
}

}  // namespace

void add_report_command(Command& program) {
  const auto settings = std::make_shared<ReportSettings>();
  Command command =
      program.subcommand("report", "Draw a function's control-flow graph in heat colours, or a flame graph");
  command.option({"FUNCTION", "", "A name, 0xADDRESS or MODULE+0xADDRESS [the hottest]"}, settings->function,
                 parse_name);
  add_query_options(command, settings->query);
  add_source_options(command, settings->query.debug);
  settings->output.add_options(command);
  command.flag("--flame", "Show the flame graph of all stacks, or the named function's callers and callees",
               settings->flame);
  command.flag("--timeline", "Simulate the hottest loop or block in the CPU's pipeline, with llvm-mca",
               settings->timeline);
  command.option({"--block", "BLOCK", "For --timeline: this block, such as B7, or the loop around it"}, settings->block,
                 parse_block);
  command.option({"--cpu", "NAME", "For --timeline: a CPU such as skylake or znver4 [the recorded one]"}, settings->cpu,
                 parse_cpu);
  command.examples(
      "  cfgprof report\n"
      "  cfgprof report --flame -o profile.html\n"
      "  cfgprof report --lines\n"
      "  cfgprof report --callgraph -o calls.svg\n"
      "  cfgprof report sqlite3VdbeExec --since 2h -o vdbe.html");
  command.on_run([settings] {
    return run_confined({.queries = {settings->query},
                         .output = settings->output.file,
                         .runs_programs = settings->output.is_drawn() || settings->timeline},
                        [&] { return run_report(*settings); });
  });
}

}  // namespace cfgprof
