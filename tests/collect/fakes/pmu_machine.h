#pragma once

#include <functional>

#include "fakes/fake_machine.h"
#include "support/captured_log.h"

namespace cfgprof::test {

struct FakePmu {
  std::string name = "cpu";
  unsigned type = PERF_TYPE_RAW;
  std::string cpus;
  unsigned branch_depth = 32;
  std::string named_event = "instructions";
};

struct FakeCpu {
  std::string vendor;  // empty on Arm
  unsigned family = 0;
  unsigned model = 0;
  std::vector<FakePmu> pmus{{}};
  bool is_virtual = false;
  bool is_root = false;  // whether kernel mode may be sampled
};

FakeCpu intel(unsigned model);
/// CPU 0 is a performance core, and CPU 1 an efficient one whose PMU has type 10.
FakeCpu hybrid_intel(unsigned model);
FakeCpu amd(unsigned family, unsigned model);
FakeCpu arm(std::vector<FakePmu> pmus);

/// Offers the hardware, counter and timer sources.
struct PmuMachine : FakeMachine {
  PmuMachine();

  /// Lays out its files, and makes the kernel refuse what the real one would there.
  void install(const FakeCpu& cpu);
  /// The target runs on CPU 0 and causes so many events. The counter has the hardware for a share of that time.
  void run(Nanoseconds time, std::uint64_t events, double share = 1) const;
  [[nodiscard]] const std::vector<SourceVerdict>& verdicts() const { return sink.batches.back().batch.sources; }

  CapturedLog log;
};

}  // namespace cfgprof::test
