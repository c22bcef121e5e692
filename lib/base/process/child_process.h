#pragma once

#include <chrono>
#include <functional>
#include <initializer_list>
#include <string>

#include "base/process/channel.h"
#include "base/process/subprocess.h"

namespace cfgprof {

/// A role in which cfgprof runs its own executable again, to do some work with fewer privileges.
///
/// A new program, unlike a fork, holds none of the parent's memory. It gets no arguments: all that it needs, secrets
/// included, comes over its `Channel`.
struct ChildRole {
  const char* name;  // the child's argv[0]
  /// The child's main function. It must call one of the functions of base/confinement/confinement.h before it parses
  /// anything that its parent did not write. If it fails, the parent receives the error as the next reply.
  Result<> (*run)(Channel& parent);
  std::size_t max_message_bytes;
  bool inherits_environment_and_stderr = false;
};

/// Call this first in `main`. If `argv0` is the name of one of `roles`, it runs that role and exits the process.
void run_if_started_as_child(const char* argv0, std::initializer_list<ChildRole> roles);

/// How long to wait for a child's reply.
struct Patience {
  std::chrono::milliseconds limit;
  /// A child that is working, but has had less than half of `limit` in CPU time, is not to blame: the machine is busy
  /// or the disk is slow. It gets `limit` again, up to this many times.
  int renewals = 0;
};

/// The parent's handle on a process that runs a `ChildRole`. Destroying it kills the process.
///
/// An error is either one that the child replied, or starts with "NAME gave no answer". After the second kind the child
/// is no longer usable, and the `system_code` is ETIMEDOUT if it was too slow.
class ChildProcess {
 public:
  static Result<ChildProcess> start(const ChildRole& role, const std::string& executable = "/proc/self/exe");

  /// Sends a request and waits for its reply. The child gets a copy of `file` unless that is -1.
  /// `while_waiting` is called at once, and then every few milliseconds until the reply comes.
  Result<Bytes> call(ByteView request, Patience patience, int file = -1,
                     const std::function<void()>& while_waiting = nullptr);

  // The two halves of `call`, for a parent that does not wait in between.
  Result<> send(ByteView request, std::chrono::milliseconds limit, int file = -1);
  Result<Bytes> receive(std::chrono::milliseconds limit);
  /// Whether `receive` would return at once, with a reply or because the child has ended.
  [[nodiscard]] bool can_receive() const { return channel_.is_readable(); }

  /// Tells the child that no more requests will come, and waits up to `limit` for it to exit.
  void finish(std::chrono::milliseconds limit);

  [[nodiscard]] bool is_usable();
  [[nodiscard]] pid_t pid() const { return process_.pid(); }
  /// The child's own CPU time, as of the last `call` or `receive`.
  [[nodiscard]] std::chrono::nanoseconds cpu_time() const { return cpu_time_; }

 private:
  ChildProcess(const char* name, Subprocess process, Channel channel)
      : name_(name), process_(std::move(process)), channel_(std::move(channel)) {}
  Failure give_up(Error cause);
  std::chrono::nanoseconds measure_cpu_time();

  const char* name_;
  Subprocess process_;
  Channel channel_;
  bool gave_up_ = false;
  std::chrono::nanoseconds cpu_time_{};
};

}  // namespace cfgprof
