#pragma once

#include <functional>
#include <string>
#include <vector>

#include "emulator.h"

namespace cfgprof::test {

/// Runs a dynamically linked Linux program in Unicorn, with just the system calls that reading files takes. Its output
/// is discarded.
class EmulatedProcess {
 public:
  /// `command` begins with the dynamic loader. `features` is the AT_HWCAP by which glibc picks its string functions.
  EmulatedProcess(int model, U64 features, const std::vector<std::string>& command);
  EmulatedProcess(const EmulatedProcess&) = delete;
  EmulatedProcess& operator=(const EmulatedProcess&) = delete;
  ~EmulatedProcess();

  [[nodiscard]] const Emulator& emulator() const { return emulator_; }
  /// Calls `on_block` before each run of instructions, until that returns false or the program ends. Returns the
  /// program's exit status, or 0 if it was stopped, or -1 if it crashed.
  int run(std::function<bool(U64 start, U32 bytes)> on_block);

 private:
  U64 load(const std::string& path, std::vector<U64>& auxiliary);
  U64 push(std::string_view bytes);
  U64 map(U64 address, U64 size, U64 flags, int file, U64 offset);
  S64 describe_file(int folder, const char* path, int flags, U64 to) const;
  S64 system_call(U64 number, std::span<const U64> arguments);

  Emulator emulator_;
  U64 stack_ = 16 << 20;
  U64 unused_ = stack_;  // the lowest address that was never mapped
  U64 entry_ = 0;
  int status_ = 0;
  std::vector<int> files_;
  std::function<bool(U64, U32)> on_block_;
};

}  // namespace cfgprof::test
