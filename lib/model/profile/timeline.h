#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/code/cfg.h"

namespace cfgprof {

/// The cycles in which one execution of an instruction reached each stage, in this order.
struct Stages {
  unsigned dispatched = 0;
  unsigned ready = 0;  // it had its operands
  unsigned issued = 0;
  unsigned executed = 0;
  unsigned retired = 0;
};

/// How long an instruction waited in the simulated pipeline, in cycles, averaged over iterations.
struct Waits {
  double in_queue = 0;       // from dispatch to issue
  double while_ready = 0;    // the part of that for which it lacked only an execution unit
  double until_retired = 0;  // for older instructions, once it had executed
};

struct TimelineInstruction {
  ElfAddress address{};
  std::string text;
  std::vector<Stages> iterations;  // the first few; as many for every instruction

  [[nodiscard]] Waits average_waits() const;
};

/// How the CPU to simulate was chosen.
enum class CpuOrigin : std::uint8_t {
  Chosen,    // by the user
  Recorded,  // from the name of the CPU that was sampled
  Host,      // this machine's, whose name is the recorded one
  Generic,   // the recorded one is missing or unknown
};
std::string_view name_of(CpuOrigin origin);

struct SimulatedCpu {
  std::string name;  // as LLVM calls it
  CpuOrigin origin = CpuOrigin::Generic;
  std::string recorded;  // as the sampled machine called it; empty if unknown
};

/// llvm-mca's simulation of a path of blocks that runs repeatedly through a CPU's pipeline.
struct Timeline {
  SimulatedCpu cpu;
  std::vector<BlockId> blocks;  // in the order in which they run
  bool is_loop = false;         // the last really leads back to the first
  std::vector<TimelineInstruction> instructions;
  std::size_t left_out = 0;  // instructions past the limit, or that the simulator cannot read
  std::size_t calls = 0;     // call instructions, whose callees are not simulated
  double instructions_per_cycle = 0;
  double cycles_per_iteration = 0;
  ElfAddress origin{};  // see Cfg::origin
};

/// One row of llvm-mca's timeline view, with a character for each of the first `cycles`: `D` dispatched, `=` waiting,
/// `e` executing, `E` executed, `-` waiting to retire, `R` retired; otherwise a space, or a dot in every fifth cycle.
std::string timeline_row(const Stages& stages, unsigned cycles);

}  // namespace cfgprof
