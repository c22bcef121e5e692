#include "query/timeline/llvm_mca.h"

#include <rapidjson/reader.h>

#include <algorithm>
#include <chrono>
#include <map>

#include "base/process/subprocess.h"
#include "base/text.h"

namespace cfgprof {
namespace {

constexpr std::chrono::seconds kMaxSimulationTime{30};
constexpr unsigned kSimulatedIterations = 100;
constexpr std::size_t kTargetRows = 48;
constexpr std::size_t kMinKeptIterations = 2;
constexpr std::size_t kMaxKeptIterations = 4;

/// One line for the syntax and a label, and then one for each instruction. Every jump goes to that label.
std::string assembly_of(const Isa& isa, const Timeline& timeline) {
  std::string source = fmt::format("{}; target:\n", isa.traits().llvm.syntax_directive);
  for (const TimelineInstruction& instruction : timeline.instructions) {
    // The symbol names after an instruction are untrusted text, and must not reach the assembler.
    const std::string_view text = instruction.text;
    source += isa.llvm_assembly(text.substr(0, std::min(text.find(" <"), text.find("  #"))), "target") + '\n';
  }
  return source;
}

Result<ProgramOutput> run(const Isa& isa, const Timeline& timeline, std::size_t kept_iterations) {
  const std::string source = assembly_of(isa, timeline);
  for (const char* program : {"llvm-mca-19", "llvm-mca"}) {
    Result<ProgramOutput> output = run_program(
        {program, fmt::format("-mtriple={}", isa.traits().llvm.triple), "-mcpu=" + timeline.cpu.name, "-json",
         "-timeline", fmt::format("-iterations={}", kSimulatedIterations),
         fmt::format("-timeline-max-iterations={}", kept_iterations), "-timeline-max-cycles=0", "-resource-pressure=0",
         "-instruction-info=0", "-call-latency=1", "-skip-unsupported-instructions=parse-failure"},
        source, kMaxSimulationTime);
    if (!output && output.error().system_code == ETIMEDOUT) {
      return fail("{} did not finish within {} s", program, kMaxSimulationTime.count());
    }
    if (output || output.error().system_code != ENOENT) return output;
  }
  return Failure(
      Error{"the timeline needs llvm-mca 19 or later, and it is not in PATH; install it (apt install llvm-19, or dnf "
            "install llvm)",
            ENOENT});
}

Failure explain_failure(const Isa& isa, const ProgramOutput& output, const std::string& cpu) {
  constexpr std::size_t kMaxMessageColumns = 200;
  const auto stderr_has = [&](std::string_view words) { return output.err.find(words) != std::string::npos; };
  if (stderr_has("Unknown command line argument")) {
    return fail(
        "the timeline needs llvm-mca 19 or later, and this one is older; install it (apt install llvm-19, or dnf "
        "install llvm)");
  }
  if (stderr_has("not a recognized processor") || stderr_has("scheduling information for")) {
    return fail("llvm-mca has no model of a CPU '{}'; give --cpu a name such as {}", cpu,
                isa.traits().llvm.example_cpus);
  }
  if (stderr_has("unsupported instruction")) {
    return fail("llvm-mca's model of {} lacks an instruction of this code; choose a newer CPU with --cpu", cpu);
  }
  return fail("llvm-mca failed with status {} ({})", output.status,
              shortened(printable(output.err.substr(0, output.err.find('\n'))), kMaxMessageColumns));
}

/// Drops the instructions for which llvm-mca's assembler reported an error, so that the rest match its output.
void remove_unparsed(Timeline& timeline, const std::string& diagnostics) {
  std::vector<TimelineInstruction> read;
  std::size_t line = 1;
  for (TimelineInstruction& instruction : timeline.instructions) {
    const std::size_t place = diagnostics.find(fmt::format("<stdin>:{}:", ++line));
    const bool refused =
        place != std::string::npos && diagnostics.find(": error: ", place) < diagnostics.find('\n', place);
    if (!refused) read.push_back(std::move(instruction));
  }
  timeline.left_out += timeline.instructions.size() - read.size();
  timeline.instructions = std::move(read);
}

/// Collects a JSON document's integers and strings by key. It ignores nesting, since the keys that we read are unique.
struct JsonValues : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonValues> {
  // NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method): RapidJSON's protocol
  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    key.assign(text, size);
    return true;
  }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    strings[key].assign(text, size);
    return true;
  }
  bool Uint(unsigned number) {
    numbers[key].push_back(number);
    return true;
  }
  // NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

  std::string key;
  std::map<std::string, std::string> strings;
  std::map<std::string, std::vector<unsigned>> numbers;
};

/// Fills in the timeline from llvm-mca's output. False if that is malformed, or is not about these instructions.
bool parse_timeline(const std::string& json, std::size_t kept_iterations, Timeline& timeline) {
  JsonValues values;
  rapidjson::StringStream stream(json.c_str());
  if (rapidjson::Reader().Parse(stream, values).IsError()) return false;
  const std::size_t count = timeline.instructions.size();
  const std::vector<unsigned>& total = values.numbers["TotalCycles"];
  if (count == 0 || total.size() != 1 || total[0] == 0) return false;

  for (TimelineInstruction& instruction : timeline.instructions) instruction.iterations.resize(kept_iterations);
  for (const auto& [key, stage] : {std::pair("CycleDispatched", &Stages::dispatched),
                                   {"CycleReady", &Stages::ready},
                                   {"CycleIssued", &Stages::issued},
                                   {"CycleExecuted", &Stages::executed},
                                   {"CycleRetired", &Stages::retired}}) {
    const std::vector<unsigned>& cycles = values.numbers[key];
    if (cycles.size() != count * kept_iterations) return false;
    for (std::size_t row = 0; row < cycles.size(); ++row) {
      timeline.instructions[row % count].iterations[row / count].*stage = cycles[row];
    }
  }
  if (values.strings.contains("CPUName")) timeline.cpu.name = values.strings["CPUName"];
  timeline.cycles_per_iteration = static_cast<double>(total[0]) / kSimulatedIterations;
  timeline.instructions_per_cycle = static_cast<double>(count) / timeline.cycles_per_iteration;
  return true;
}

}  // namespace

Result<Timeline> run_llvm_mca(const Isa& isa, Timeline timeline) {
  const std::size_t kept_iterations = std::clamp(kTargetRows / std::max<std::size_t>(timeline.instructions.size(), 1),
                                                 kMinKeptIterations, kMaxKeptIterations);
  ASSIGN_OR_RETURN(const ProgramOutput output, run(isa, timeline, kept_iterations));
  if (output.status != 0) return explain_failure(isa, output, timeline.cpu.name);
  remove_unparsed(timeline, output.err);
  if (!parse_timeline(output.out, kept_iterations, timeline)) {
    return fail("llvm-mca's output is not the timeline of these {} instructions; version 19 is known to work",
                timeline.instructions.size());
  }
  return timeline;
}

}  // namespace cfgprof
