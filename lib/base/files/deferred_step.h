#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>

#include "base/files/file.h"

namespace cfgprof {

/// The last step of a job, for a process that is about to give up the right to take it, or that a signal may end first.
/// A child waits with the process's present rights, and takes the step once. It is told one number and reads nothing
/// else of the process, so the process can choose among the step's outcomes but cannot widen them.
class DeferredStep {
 public:
  /// The choice when this is destroyed before `take`, or the process dies.
  static constexpr std::uint8_t kAbandon = 0;
  using Step = std::function<Result<>(std::uint8_t choice)>;

  /// It forks, so call it before any thread starts.
  static Result<DeferredStep> prepare(const Step& step);

  DeferredStep() = default;
  DeferredStep(DeferredStep&& other) noexcept = default;
  DeferredStep& operator=(DeferredStep&& other) noexcept;
  DeferredStep(const DeferredStep&) = delete;
  DeferredStep& operator=(const DeferredStep&) = delete;
  ~DeferredStep();

  /// Waits for the step's result. Does nothing if there is no step, or it has been taken.
  Result<> take(std::uint8_t choice);

 private:
  pid_t child_ = 0;
  FileDescriptor socket_;
};

}  // namespace cfgprof
