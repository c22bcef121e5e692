#pragma once

// The kernels that have the features for look-ahead, but also a bug that makes it dangerous.

#include <functional>
#include <string>

#include "base/result.h"

namespace cfgprof {

struct KernelBuild {
  /// These two are as uname gives them. Debian keeps the upstream patch level only in the second.
  std::string release;
  std::string version;
  /// The text of /proc/version_signature, where Ubuntu keeps it.
  std::string signature;
  /// Gives the text of /proc/kallsyms, which is slow. The addresses are not needed.
  std::function<Result<std::string>()> read_symbols;

  static KernelBuild running();
};

/// Whether the BPF program may run at a timer's ticks.
Result<> check_kernel_is_safe(const KernelBuild& kernel);
/// Whether it may also run at a hardware event's, whose interrupts cannot be masked.
Result<> check_kernel_is_safe_in_nmi(const KernelBuild& kernel);
/// Whether any timer event can run safely, with or without look-ahead.
Result<> check_kernel_has_safe_clocks(const KernelBuild& kernel);

}  // namespace cfgprof
