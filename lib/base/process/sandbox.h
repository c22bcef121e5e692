#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "base/process/child_process.h"

namespace cfgprof {

/// Keeps a `ChildProcess` at hand that parses untrusted files for a privileged parent.
///
/// The child has no capabilities, cannot open files or sockets, and works only on the descriptors that it is passed.
/// It starts at the first call, and again after it has crashed or been killed for slowness. Its replies deserve no more
/// trust than the files it read.
class Sandbox {
 public:
  /// The role's main function must be a call of `serve_sandboxed`.
  Sandbox(const ChildRole& role, std::string executable) : role_(role), executable_(std::move(executable)) {}

  /// As `ChildProcess::call`.
  Result<Bytes> call(ByteView request, int file, Patience patience,
                     const std::function<void()>& while_waiting = nullptr);
  /// Kills the child, so that the next call starts another.
  void stop() { child_.reset(); }

  /// The CPU time of all its children so far. Any thread may call this.
  [[nodiscard]] std::chrono::nanoseconds cpu_time() const { return cpu_time_; }

 private:
  ChildRole role_;
  std::string executable_;
  std::optional<ChildProcess> child_;
  std::atomic<std::chrono::nanoseconds> cpu_time_{};
};

using SandboxHandler = std::function<Result<Bytes>(ByteView request, FileDescriptor file)>;

/// The child's side of a `Sandbox`: confines this process, and answers requests until the parent closes the channel.
Result<> serve_sandboxed(Channel& parent, std::size_t max_heap_bytes, const SandboxHandler& handler);

}  // namespace cfgprof
