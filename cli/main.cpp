#include "cli/commands/commands.h"
#include "ingest/code/sandboxed_analyser.h"
#include "ingest/lines/line_keeper.h"
#include "ingest/stacks/sandboxed_unwinder.h"
#include "options/command_line.h"

namespace cfgprof {
namespace {

void define(Command& program) {
  add_record_command(program);
  add_import_command(program);
  add_merge_command(program);
  add_top_command(program);
  add_report_command(program);
  add_diff_command(program);
  add_estimate_command(program);
  add_list_command(program);
  add_export_command(program);
  add_status_command(program);
  add_serve_command(program);
  add_clickhouse_command(program);
  program.examples(
      "  cfgprof record -- gzip -k big.txt\n"
      "  cfgprof top\n"
      "  cfgprof report -o hottest.html");
}

}  // namespace
}  // namespace cfgprof

int main(int argc, char** argv) {
  cfgprof::run_if_started_as_child(
      argv[0], {cfgprof::SandboxedAnalyser::kChild, cfgprof::SandboxedUnwinder::kChild, cfgprof::LineKeeper::kChild});
  return cfgprof::run_main(argc, argv, "cfgprof",
                           "Shows which paths a program really takes, as heat-coloured control-flow graphs.",
                           cfgprof::define);
}
