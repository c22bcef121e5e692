#pragma once

#include <functional>
#include <map>
#include <vector>

#include "collect/replay/data_reader.h"
#include "collect/replay/recorded_modules.h"

namespace cfgprof {

struct ReplayOptions {
  Labels labels;
  /// A batch ends when it has about so many rows.
  std::size_t most_rows = 500'000;
  /// Takes each batch but the last, perhaps on another thread.
  std::function<Result<>(Batch)> overflow;
  /// Is called now and then.
  std::function<void()> heartbeat;
};

/// The batches have no window and no modules, and their sources are not final: only the end of a recording tells those.
struct Replayed {
  Batch last_batch;
  std::vector<RecordedModule> modules;
  /// What each source in the batches has turned out to be.
  std::map<Source, Source> sources;
  std::uint64_t samples = 0;
  std::uint64_t lost = 0;  // never written to the recording; the last batch counts them as dropped
  /// On the samples' clock; zero if they have no times.
  std::uint64_t first_time = 0;
  std::uint64_t last_time = 0;
};

/// Sends a recording through the steps that a live ring's records take, in bounded memory.
Result<Replayed> replay(DataReader& reader, const ReplayOptions& options);

}  // namespace cfgprof
