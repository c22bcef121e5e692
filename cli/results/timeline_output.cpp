#include "cli/results/timeline_output.h"

#include "cli/results/output.h"
#include "options/values.h"
#include "output/json/timeline_json.h"
#include "output/text/timeline_text.h"
#include "query/timeline/timeline.h"

namespace cfgprof {
namespace {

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

}  // namespace

void TimelineOutput::add_options(Command& command) {
  command.flag("--timeline", "Simulate the hottest loop or block in the CPU's pipeline, with llvm-mca", wanted);
  command.option({"--block", "BLOCK", "For --timeline: this block, such as B7, or the loop around it"}, block,
                 parse_block);
  command.option({"--cpu", "NAME", "For --timeline: a CPU such as skylake or znver4 [the recorded one]"}, cpu,
                 parse_cpu);
}

Result<> TimelineOutput::check(const GraphOutput& output) const {
  if (!wanted && (block || cpu)) return wrong_usage("--block and --cpu go with --timeline");
  if (wanted && output.format() != GraphFormat::Text && output.format() != GraphFormat::Json) {
    return wrong_usage("--timeline is written as text or json");
  }
  return {};
}

Result<int> TimelineOutput::show(const Catalogue& catalogue, const FunctionReport& report,
                                 const GraphOutput& output) const {
  ASSIGN_OR_RETURN(const CpuModel recorded,
                   catalogue.reader().cpu_model(catalogue.query().selection, report.context.binary.identity));
  ASSIGN_OR_RETURN(const Timeline timeline, simulate_timeline(report.function, block, cpu_to_simulate(cpu, recorded)));
  return write_result(output.format() == GraphFormat::Json
                          ? timeline_json(report.function.cfg, timeline)
                          : timeline_text(report.function, timeline, fitted_to_output(output.view)));
}

}  // namespace cfgprof
