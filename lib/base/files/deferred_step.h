#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>

#include "base/files/file.h"

namespace cfgprof {

/// A final action, such as renaming or removing a file, that a forked child performs on this process's behalf. It works
/// even if the process has confined itself since, or is killed by a signal.
///
/// The child keeps the process's present privileges, and runs the step once. It receives one byte and nothing else, so
/// the process can choose among the step's outcomes but cannot add to them.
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

  /// Runs the step and waits for its result. Does nothing if there is no step, or it has already run.
  Result<> take(std::uint8_t choice);

 private:
  pid_t child_ = 0;
  FileDescriptor socket_;
};

}  // namespace cfgprof
