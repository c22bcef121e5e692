#pragma once

#include <map>
#include <optional>

#include "collect/aggregate/aggregator.h"
#include "collect/replay/replay.h"

namespace cfgprof {

/// Gives a replay's aggregator the binaries that unwinding needs, and the names of the kernel's functions.
class RecordedCode {
 public:
  RecordedCode(const ReplayOptions& options, RecordedModules& modules, Aggregator& aggregator)
      : options_(options), modules_(modules), aggregator_(aggregator) {}

  /// Call it before the first sample. It keeps a copy, since a pipe's description goes on growing.
  void describe(const DataDescription& description);

  void on_map(const MapRecord& map);
  void on_kernel_sample();

 private:
  SharedFile file_of(const Mapping& mapping, const DataDescription& description);

  const ReplayOptions& options_;
  RecordedModules& modules_;
  Aggregator& aggregator_;
  std::optional<DataDescription> description_;
  std::map<ModuleIndex, SharedFile> files_;
  RecordedKernel kernel_;
  bool has_sampled_kernel_ = false;
};

}  // namespace cfgprof
