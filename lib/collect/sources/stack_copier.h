#pragma once

#include <memory>

#include "collect/sources/sample_source.h"
#include "collect/sources/tick_program.h"

namespace cfgprof {

/// Gets stacks for the samples of a source that has no BPF program of its own.
///
/// A perf event can copy them itself, and needs no privilege for that. But it copies every process's, and goes on past
/// the stack's start. A BPF program does neither, and is the only choice where there are rules.
class StackCopier {
 public:
  /// The timer is the source for doing without BPF, so its events copy unless there are rules.
  enum class Ticks : std::uint8_t { Timer, Hardware };

  /// If stacks are wanted but cannot be had, it warns, and copies none.
  StackCopier(const SourceContext& context, Ticks ticks);

  [[nodiscard]] bool is_on() const { return program_ != nullptr || copied_bytes_ != 0; }
  /// The plan for events whose samples come with stacks. It must not outlive this copier.
  [[nodiscard]] EventPlan plan_for(std::function<perf_event_attr(int cpu)> attr) const;
  /// What copying adds to the cost of a tick.
  [[nodiscard]] Nanoseconds cost() const;
  /// The period to use when `wanted` is the governor's. Call it about once a second.
  Nanoseconds steer(Nanoseconds wanted);

  /// Gives the sample its stack, unless it has that already.
  void complete(SampleRecord& sample, const Aggregator& aggregator) {
    if (program_) program_->complete(sample, aggregator.is_excluding());
  }

  // As in SampleSource.
  [[nodiscard]] std::optional<int> descriptor() const {
    return program_ ? std::optional(program_->tracer().descriptor()) : std::nullopt;
  }
  std::size_t drain() { return program_ ? program_->tracer().drain() : 0; }

 private:
  std::unique_ptr<TickProgram> program_;
  std::uint32_t copied_bytes_ = 0;  // by the events themselves
  Nanoseconds min_period_{};
};

}  // namespace cfgprof
