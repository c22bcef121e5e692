#pragma once

#include <functional>
#include <map>
#include <memory>

#include "ingest/code/module_registry.h"

namespace cfgprof {

/// Stores the CFGs and static estimates of sampled functions while recording, hottest first, within a CPU budget that
/// grows with the time profiled. This only saves readers work: they analyse whatever is missing.
class EagerAnalysis {
 public:
  /// If the samples will be rolled up, it also stores the ranges by which roll-ups sum each function's.
  EagerAnalysis(SandboxedAnalyser& analyser, const ModuleRegistry& modules, bool is_rolled_up)
      : analyser_(analyser), modules_(modules), is_rolled_up_(is_rolled_up) {}

  /// The batch must be in `store`, with `evidence.modules` filled in. Files whose code is not stored yet are skipped.
  /// `must_stop` is asked before each file.
  void analyse_batch(SqliteWriter& store, const CollectedBatch& collected, const std::function<bool()>& must_stop);

 private:
  /// The parts of a file that need no more analysis.
  class DoneRanges {
   public:
    [[nodiscard]] bool contains(FileOffset offset) const;
    void add(FileRange range);

   private:
    std::map<FileOffset, FileOffset> ends_;  // of disjoint ranges, by their start
  };

  void store_function_ranges(SqliteWriter& store, const MappedFile& file, const Module& module);
  void analyse_file(SqliteWriter& store, const SharedFile& file, const Module& module,
                    std::span<const FileOffset> offsets);

  SandboxedAnalyser& analyser_;
  const ModuleRegistry& modules_;
  bool is_rolled_up_;
  std::map<std::weak_ptr<const MappedFile>, DoneRanges, std::owner_less<>> done_;
  Nanoseconds budget_ = std::chrono::milliseconds(40);
};

}  // namespace cfgprof
