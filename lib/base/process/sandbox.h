#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "base/bytes/bytes.h"
#include "base/process/subprocess.h"

namespace cfgprof {

/// A child that parses other people's files for a privileged parent.
///
/// It has no capabilities, cannot open files or sockets, and works only on the descriptors that it is handed. It starts
/// at the first call, and again after it has crashed or been killed for slowness. Its replies deserve no more trust
/// than the files it read.
class Sandbox {
 public:
  static constexpr std::size_t kMaxMessageBytes = std::size_t{64} << 20;

  /// `program` is run under the name `service`, and must then call `serve_sandboxed`. A fresh program, unlike a fork,
  /// holds none of the parent's memory.
  Sandbox(std::string program, std::string service) : program_(std::move(program)), service_(std::move(service)) {}

  /// `file` may be -1.
  Result<Bytes> call(ByteView request, int file, std::chrono::milliseconds limit);
  /// Of all its children so far. Any thread may ask.
  [[nodiscard]] std::chrono::nanoseconds cpu_time() const { return std::chrono::nanoseconds(cpu_time_.load()); }

 private:
  Result<> start();
  void read_cpu_clock();

  std::string program_;
  std::string service_;
  std::optional<Subprocess> child_;
  FileDescriptor socket_;
  std::int64_t earlier_children_cpu_time_ = 0;
  std::atomic<std::int64_t> cpu_time_ = 0;
};

using SandboxHandler = std::function<Result<Bytes>(ByteView request, FileDescriptor file)>;

/// The child's side: gives up its rights, answers until the parent hangs up, and exits.
[[noreturn]] void serve_sandboxed(const SandboxHandler& handler);

}  // namespace cfgprof
