#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/files/file.h"

namespace cfgprof {

/// A child process. It is killed, if need be, and reaped when this goes out of scope.
class Subprocess {
 public:
  struct Options {
    std::vector<std::string> arguments;
    std::string program;  // if empty, the first argument, looked up in PATH
    /// What the child gets as its descriptors 0, 1, 2, ...; -1 gives it /dev/null. It inherits no others.
    std::vector<int> descriptors = {-1, -1, -1};
    bool inherit_environment = true;
  };

  /// A missing program gives an error whose `system_code` is ENOENT.
  static Result<Subprocess> start(const Options& options);

  Subprocess(Subprocess&& other) noexcept = default;
  Subprocess& operator=(Subprocess&& other) noexcept;
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number) const;
  /// Waits for the exit status, as a shell gives it (128 + N after signal N). Nothing if it still runs after `limit`.
  std::optional<int> wait(std::chrono::milliseconds limit);

 private:
  Subprocess(pid_t pid, FileDescriptor handle) : pid_(pid), handle_(std::move(handle)) {}

  pid_t pid_;
  FileDescriptor handle_;  // a pidfd, open until the child is reaped
  std::optional<int> status_;
};

struct ProgramOutput {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs a program to its end, with no shell. Past `limit` it is killed, and the error's `system_code` is ETIMEDOUT.
Result<ProgramOutput> run_program(const std::vector<std::string>& arguments, std::string_view input = {},
                                  std::chrono::milliseconds limit = std::chrono::seconds(60));

/// Converts a status from waitpid to the exit status that a shell would give.
int shell_status(int wait_status);

}  // namespace cfgprof
