#pragma once

#include "base/time.h"
#include "collect/kernel/kernel_names.h"
#include "collect/process/system_files.h"

namespace cfgprof {

/// Keeps `KernelNames` in step with the running kernel. Reading its symbols takes about 50 ms, so they are read again
/// only when a sample falls in loadable code, and that has changed.
class RunningSymbols {
 public:
  /// `sees_all_programs` says whether the kernel announces every BPF program, as it does only to whole-machine events.
  RunningSymbols(const SystemFiles& system, KernelNames& names, bool sees_all_programs);
  RunningSymbols(const RunningSymbols&) = delete;
  RunningSymbols& operator=(const RunningSymbols&) = delete;

 private:
  /// Changes when a module or an unannounced BPF program is loaded.
  [[nodiscard]] std::string fingerprint() const;
  bool read();
  bool is_current();

  const SystemFiles& system_;
  KernelNames& names_;
  bool sees_all_programs_;
  std::string fingerprint_;  // from just before the symbols were read
  bool is_current_ = true;
  Nanoseconds next_check_{};
  Nanoseconds next_read_{};
};

}  // namespace cfgprof
