#pragma once

#include <memory>

#include "collect/kernel/kernel_names.h"
#include "collect/replay/recorded_kernel.h"

namespace cfgprof {

/// Where the symbols of a recording's kernel may be, besides perf's cache.
struct KernelSymbolPlaces {
  std::string given;  // the user's --kallsyms
  /// /proc/kallsyms, which shows addresses only if it was opened before the process gave up its privileges.
  std::shared_ptr<FileDescriptor> running;
};

/// Fails unless the file lists functions with their addresses.
Result<> check_kernel_symbols(const std::string& path);

/// Gives `names` the symbols of the recorded kernel, and never those of another build, unless the user named them.
/// Returns false if there are none.
bool find_kernel_symbols(const KernelSymbolPlaces& places, const std::string& recording, const RecordedKernel& kernel,
                         KernelNames& names);

}  // namespace cfgprof
