#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "output/shared/captions.h"
#include "output/shared/wording.h"
#include "output/text/listings.h"
#include "output/text/text_table.h"

namespace cfgprof {
namespace {

constexpr unsigned kIndexColumns = 9;
constexpr unsigned kInstructionColumns = 32;
constexpr unsigned kMinCycles = 20;
constexpr unsigned kMaxTextCycles = 300;

std::string cpu_line(const SimulatedCpu& cpu) {
  std::string start = "Simulated by llvm-mca for " + printable(cpu.name);
  const std::string recorded = printable(cpu.recorded);
  switch (cpu.origin) {
    case CpuOrigin::Chosen:
      return start;
    case CpuOrigin::Recorded:
      return fmt::format("{}, the recorded CPU ({})", start, recorded);
    case CpuOrigin::Host:
      return fmt::format("{}, this machine's CPU, which has the recorded name ({})", start, recorded);
    case CpuOrigin::Generic:
      break;
  }
  return fmt::format("{}, a generic CPU, since {}; --cpu chooses another", start,
                     recorded.empty() ? "none was recorded" : fmt::format("'{}' names no known model", recorded));
}

std::string blocks_line(const Timeline& timeline) {
  std::vector<std::string> names(timeline.blocks.size());
  std::ranges::transform(timeline.blocks, names.begin(), block_name);
  return fmt::format("{}: {}, {}",
                     timeline.is_loop ? "The likeliest path through one iteration of the loop"
                                      : "One block, simulated as if it repeated",
                     joined(names, " "), counted(timeline.instructions.size(), "instruction"));
}

std::string ruler(unsigned cycles) {
  std::string tens(kIndexColumns, ' ');
  std::string units = padded("Index", kIndexColumns);
  for (unsigned cycle = 0; cycle < cycles; ++cycle) {
    if (cycle % 10 == 0) tens = padded(tens, kIndexColumns + cycle) + std::to_string(cycle);
    units += std::to_string(cycle % 10);
  }
  return tens + '\n' + units + '\n';
}

/// Colours an instruction's row: red for the cycles in which it waits, and blue for those in which it executes.
std::string painted(std::string_view row, const Painter& paint) {
  constexpr unsigned kWaitingStep = 77;
  constexpr unsigned kRunningStep = 22;
  std::string text;
  while (!row.empty()) {
    const std::string_view run = row.substr(0, row.find_first_not_of(row[0]));
    if (row[0] == '=' || row[0] == 'e' || row[0] == 'E') {
      text += paint.on_heat(row[0] == '=' ? kWaitingStep : kRunningStep, run);
    } else {
      text += run;
    }
    row.remove_prefix(run.size());
  }
  return text;
}

std::string chart(const Timeline& timeline, const ViewOptions& options) {
  const unsigned beside = kIndexColumns + kInstructionColumns;
  const unsigned room = options.columns == 0 ? kMaxTextCycles : std::max(options.columns, beside + kMinCycles) - beside;
  const std::vector<Stages>& last = timeline.instructions.back().iterations;
  const unsigned needed = last.back().retired + 1;
  const unsigned cycles = std::min(needed, room);

  const Painter paint(options.colour);
  std::string text = ruler(cycles);
  for (std::size_t iteration = 0; iteration < last.size(); ++iteration) {
    for (std::size_t index = 0; index < timeline.instructions.size(); ++index) {
      const TimelineInstruction& instruction = timeline.instructions[index];
      const Stages& stages = instruction.iterations[iteration];
      text += fmt::format(
          "{}{}{} {}\n", padded(fmt::format("[{},{}]", iteration, index), kIndexColumns),
          painted(timeline_row(stages, cycles), paint), stages.retired < cycles ? ' ' : '>',
          options.columns == 0 ? printable(instruction.text) : excerpt(instruction.text, kInstructionColumns - 2));
    }
  }
  text += "D dispatched  = waiting  e executing  E executed  - waiting to retire  R retired\n";
  return needed > cycles
             ? text + fmt::format("> continues past the right edge; {} of {} cycles are drawn\n", cycles, needed)
             : text;
}

std::string waits_table(const Timeline& timeline, const ViewOptions& options) {
  constexpr auto kRight = TextTable::Align::Right;
  TextTable table({{"Index", kRight},
                   {"In queue", kRight},
                   {"While ready", kRight},
                   {"Until retired", kRight},
                   {"Address", kRight},
                   {"Instruction"}});
  std::size_t index = 0;
  for (const TimelineInstruction& instruction : timeline.instructions) {
    const Waits waits = instruction.average_waits();
    table.add({std::to_string(index++), fmt::format("{:.1f}", waits.in_queue), fmt::format("{:.1f}", waits.while_ready),
               fmt::format("{:.1f}", waits.until_retired), fmt::format("{:x}", instruction.address - timeline.origin),
               printable(instruction.text)});
  }
  return "Average waits, in cycles\n" + table.text(options.columns);
}

}  // namespace

std::vector<std::string> timeline_summary(const Timeline& timeline) {
  std::vector<std::string> lines{
      blocks_line(timeline), cpu_line(timeline.cpu),
      "This is a simulation, not a measurement: every load hits the cache, and every jump is predicted"};
  if (timeline.calls > 0) lines.push_back(fmt::format("Left out: the work of {}", counted(timeline.calls, "call")));
  if (timeline.left_out > 0) {
    lines.push_back(fmt::format("Left out: {} past the limit, or that llvm-mca cannot read",
                                counted(timeline.left_out, "instruction")));
  }
  lines.push_back(fmt::format("IPC {:.2f}, {:.1f} cycles for each iteration", timeline.instructions_per_cycle,
                              timeline.cycles_per_iteration));
  return lines;
}

std::string timeline_text(const FunctionProfile& function, const Timeline& timeline, const ViewOptions& options) {
  return fmt::format("{}\n{}\n\n{}\n{}", Painter(options.colour).bold(printable(function.cfg.name)),
                     joined(timeline_summary(timeline), "\n"), chart(timeline, options),
                     waits_table(timeline, options));
}

}  // namespace cfgprof
