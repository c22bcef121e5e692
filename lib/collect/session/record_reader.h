#pragma once

#include <functional>

#include "collect/perf/record_queue.h"
#include "collect/sources/sample_source.h"

namespace cfgprof {

/// Reads the rings of all CPUs and hands their records on in time order. It counts as dropped every sample that does
/// not get that far: lost, throttled or malformed.
class RecordReader {
 public:
  RecordReader(CpuRings& rings, Aggregator& aggregator) : rings_(rings), aggregator_(aggregator) {}

  void read(SampleSource& source, const std::function<void(const Record&)>& dispatch);
  /// Counts the samples that found a ring full. Call it before each flush.
  void count_lost_samples(const SampleSource& source);
  /// Samples taken before now count as lost, since their periods are in the unit of the old source.
  void on_source_change();

 private:
  void drain(SampleSource& source);
  /// Returns false if the record itself is dropped.
  bool count_drops(const Record& record, SampleSource& source);

  CpuRings& rings_;
  Aggregator& aggregator_;
  RecordQueue queue_;
  Bytes trimmed_;
  Nanoseconds source_changed_{};
  std::uint64_t lost_records_ = 0;          // since the last flush, from the rings' LOST records
  std::uint64_t lost_samples_counted_ = 0;  // of the total that the source's events report
};

}  // namespace cfgprof
