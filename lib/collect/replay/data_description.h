#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "collect/perf/record.h"

namespace cfgprof {

struct RecordedEvent {
  perf_event_attr attr{};
  RecordLayout layout;
  std::string name;  // empty if the recording does not say
};

/// The metadata of a perf.data recording: events, build-ids, host and CPU. A file has it in header sections, and a pipe
/// in records of perf's own. Each `add` takes one of those, and the offset of its bytes for messages.
class DataDescription {
 public:
  static constexpr std::size_t kMaxEvents = 1U << 14;
  static constexpr std::size_t kMaxIds = 1U << 22;

  /// The wall clock and the samples' clock at one moment, in nanoseconds.
  struct ClockPair {
    std::uint64_t wall = 0;
    std::uint64_t samples = 0;
  };

  Result<> add_event(ByteView attr, ByteView ids);
  /// `list` is a count, then pairs of an event's position and an id. simpleperf writes it for threads and CPUs that
  /// came late.
  Result<> add_event_ids(ByteView list);
  /// `records` are one or more build-id records, with their headers.
  Result<> add_build_ids(ByteView records, std::uint64_t origin);
  static bool wants_feature(std::uint64_t feature);
  /// Only damage to the build-ids is an error. Any other feature is descriptive, and is left unknown if damaged.
  Result<> add_feature(std::uint64_t feature, ByteView bytes, std::uint64_t origin);
  void name_event(std::uint64_t id, std::string_view name);

  [[nodiscard]] const std::vector<RecordedEvent>& events() const { return events_; }
  /// The position in `events` of the event that wrote a kernel record. Absent for a sample of no known event.
  [[nodiscard]] std::optional<std::size_t> event_of(ByteView record, bool is_sample) const;

  // Empty if unknown.
  std::string host;
  std::string kernel;
  std::string architecture;
  std::string cpu_model;
  std::string cpu_id;  // on x86: vendor, family, model and stepping
  std::optional<ClockPair> clocks;
  std::map<std::string, std::set<std::string>, std::less<>> build_ids;  // by path, in hex

 private:
  void name_events(ByteView bytes);

  std::vector<RecordedEvent> events_;
  std::unordered_map<std::uint64_t, std::size_t> event_by_id_;
};

/// A build-id in hex, without the zeros that pad the common short lengths to 20 bytes. Empty if it is all zeros.
std::string unpadded_build_id(ByteView id);

// The records that perf adds to the kernel's.
constexpr std::uint32_t kAttrRecord = 64;
constexpr std::uint32_t kTracingDataRecord = 66;
constexpr std::uint32_t kBuildIdRecord = 67;
constexpr std::uint32_t kFinishedRoundRecord = 68;
constexpr std::uint32_t kAuxtraceRecord = 71;
constexpr std::uint32_t kEventUpdateRecord = 78;
constexpr std::uint32_t kFeatureRecord = 80;
constexpr std::uint32_t kCompressedRecord = 81;
constexpr std::uint32_t kCompressed2Record = 83;

}  // namespace cfgprof
