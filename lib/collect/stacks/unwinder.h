#pragma once

#include <functional>
#include <span>

#include "binary/isa/thread_state.h"
#include "collect/aggregate/batch_sink.h"
#include "collect/process/address_space.h"
#include "model/evidence/unwound_stack.h"

namespace cfgprof {

struct UnwindJob {
  ThreadState thread;
  const AddressSpace* space = nullptr;  // as it was at the sample
  RecordContext sample;
};

/// Opens the file behind a mapping. The result has a closed descriptor if there is none that can be reached.
using MappingOpener = std::function<SharedFile(const Mapping& mapping, const RecordContext& sample)>;

/// What an Unwinder calls in the course of its work.
struct UnwindHelp {
  MappingOpener open;
  /// Called every few milliseconds while another process keeps it waiting. May be empty.
  std::function<void()> while_waiting;
};

/// Interface to whatever turns copies of stacks into callers. That takes parsing binaries, which the collector may not.
class Unwinder {
 public:
  virtual ~Unwinder() = default;

  /// Does the slow part of starting. Call it before sampling begins.
  virtual void prepare() = 0;

  /// Gives a stack for each job, and opens only the files that those lead through. Call it regularly, even with no
  /// jobs: it also lets go of the files that `help.open` no longer holds.
  virtual std::vector<UnwoundStack> unwind(std::span<const UnwindJob> jobs, const UnwindHelp& help) = 0;
};

}  // namespace cfgprof
