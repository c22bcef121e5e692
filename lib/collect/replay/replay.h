#pragma once

#include <functional>
#include <map>
#include <vector>

#include "collect/kernel/kernel_names.h"
#include "collect/replay/data_reader.h"
#include "collect/replay/recorded_kernel.h"
#include "collect/replay/recorded_modules.h"
#include "collect/stacks/unwinder.h"
#include "model/evidence/batch.h"

namespace cfgprof {

struct ReplayOptions {
  Labels labels;
  /// A batch ends when it has about so many rows.
  std::size_t max_rows = 500'000;
  /// Receives each batch but the last, perhaps on another thread.
  std::function<Result<>(Batch)> overflow;
  /// Progress callback, called every few megabytes.
  std::function<void()> heartbeat;

  // These too may be called on another thread. Without them, stacks are cut and the kernel's functions have no names.
  Unwinder* unwinder = nullptr;
  /// Opens the binary of one of the modules that are known so far.
  std::function<FileDescriptor(const RecordedModule& module, std::span<const RecordedModule> all)> open_binary{};
  /// Called at the first sample in the kernel.
  std::function<void(const RecordedKernel&, KernelNames&)> name_kernel{};
};

/// The result of a replay. Its batches have no window and no modules, and their sources are provisional: those are
/// known only at the end of a recording.
struct Replayed {
  Batch last_batch;
  std::vector<RecordedModule> modules;
  /// The final source for each provisional one in the batches.
  std::map<Source, Source> sources;
  std::uint64_t samples = 0;  // without those that perf lost, which the last batch counts as dropped
  /// On the samples' clock; zero if they have no times.
  std::uint64_t first_time = 0;
  std::uint64_t last_time = 0;
};

/// Turns a recording into batches, by the same steps as live records take, in bounded memory.
Result<Replayed> replay(DataReader& reader, const ReplayOptions& options);

}  // namespace cfgprof
