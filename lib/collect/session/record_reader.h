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
  /// Makes room in the kernel's buffers while the collector is held up, as by its unwinder. The next `read` hands those
  /// records on. It may be called from within `dispatch`.
  void set_aside(SampleSource& source);
  /// Counts the samples that found a ring full. Call it before each flush.
  void count_lost_samples(const SampleSource& source);
  /// Samples taken before now count as lost, since their periods are in the unit of the old source.
  void on_source_change();

 private:
  void drain(SampleSource& source);
  void drain_rings(const RecordLayout& layout, const std::function<void(ByteView)>& visit);
  /// Returns false if the record itself is dropped.
  bool count_drops(const Record& record, SampleSource& source);

  CpuRings& rings_;
  Aggregator& aggregator_;
  RecordQueue queue_;
  std::vector<Bytes> set_aside_;     // records; the queue takes none while it is releasing
  std::size_t bytes_set_aside_ = 0;  // with those that the source holds
  Bytes trimmed_;
  Nanoseconds source_changed_{};
  std::uint64_t lost_records_ = 0;          // since the last flush, from the rings' LOST records
  std::uint64_t lost_samples_counted_ = 0;  // of the total that the source's events report
};

}  // namespace cfgprof
