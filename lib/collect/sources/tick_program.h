#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>

#include "collect/aggregate/trace_rows.h"
#include "collect/lookahead/tracer.h"

namespace cfgprof {

/// The BPF program that runs at a source's ticks. It matches the program's traces and stacks to their samples, and lets
/// the program read only the processes that the rules admit.
class TickProgram {
 public:
  /// `admits` is as in `SourceContext`. An error says why the program cannot work here, and what would help.
  static Result<std::unique_ptr<TickProgram>> load(Tracer::Options options, std::function<bool(pid_t)> admits);

  [[nodiscard]] Tracer& tracer() const { return *tracer_; }

  /// Gives the sample the stack that was copied at its tick, which lasts until the next call, and returns the trace.
  std::optional<Trace> complete(SampleRecord& sample, bool is_excluded);

  /// What copying a stack has lately cost a target, on average.
  [[nodiscard]] Nanoseconds copy_cost() const { return Nanoseconds(static_cast<std::int64_t>(copy_nanoseconds_)); }

  /// Call it about once a second.
  void next_round() { checked_.clear(); }

 private:
  struct CopiedStack {
    StackHeader header{};
    Bytes bytes;
  };
  /// What the program has sent from one CPU, for samples that have not been read yet.
  struct Waiting {
    std::deque<Trace> traces;
    std::deque<CopiedStack> stacks;
  };

  explicit TickProgram(std::function<bool(pid_t)> admits) : admits_(std::move(admits)) {}

  void grant_permit_if_admitted(pid_t pid, std::uint64_t identity);
  void withdraw_permit(pid_t pid);

  std::function<bool(pid_t)> admits_;                 // set if there are rules
  std::unordered_map<pid_t, std::uint64_t> checked_;  // by pid, the identity that was checked in this round
  std::unordered_map<std::uint32_t, Waiting> waiting_;
  std::optional<CopiedStack> stack_;  // of the last sample
  double copy_nanoseconds_ = 0;
  std::unique_ptr<Tracer> tracer_;
};

}  // namespace cfgprof
