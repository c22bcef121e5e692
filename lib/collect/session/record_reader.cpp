#include "collect/session/record_reader.h"

#include <algorithm>
#include <utility>

#include "base/clocks.h"

namespace cfgprof {
namespace {

/// About a second of one CPU's samples at the highest rate, and ten seconds at the default one.
constexpr std::size_t kMaxBytesSetAside = std::size_t{8} << 20;

}  // namespace

void RecordReader::read(SampleSource& source, const std::function<void(const Record&)>& dispatch) {
  // A sample may depend on a mapping that reached another ring just after we read it. But whatever came before the
  // latest record of the first pass is in its ring by the second.
  drain(source);
  const std::uint64_t complete_until = queue_.latest();
  drain(source);
  queue_.release_until(complete_until, [&](std::uint32_t /*tag*/, ByteView bytes) {
    const Result<Record> record = decode_record(source.events().layout(), bytes);
    if (!record) {
      aggregator_.drop(DropReason::Malformed);
    } else if (count_drops(*record, source)) {
      dispatch(*record);
    }
  });
}

void RecordReader::drain(SampleSource& source) {
  const RecordLayout& layout = source.events().layout();
  const auto push = [&](ByteView record) { queue_.push(peek_context(layout, record).time, 0, record); };
  for (const Bytes& record : std::exchange(set_aside_, {})) push(record);
  bytes_set_aside_ = 0;
  drain_rings(layout, push);
  source.drain();
}

void RecordReader::set_aside(SampleSource& source) {
  if (bytes_set_aside_ >= kMaxBytesSetAside) return;
  drain_rings(source.events().layout(), [this](ByteView record) {
    set_aside_.emplace_back(record.begin(), record.end());
    bytes_set_aside_ += record.size();
  });
  bytes_set_aside_ += source.drain();
}

void RecordReader::drain_rings(const RecordLayout& layout, const std::function<void(ByteView)>& visit) {
  const std::size_t corrupt =
      rings_.drain([&](ByteView record) { visit(without_unused_stack(layout, record, trimmed_)); });
  aggregator_.drop(DropReason::Malformed, corrupt);
}

bool RecordReader::count_drops(const Record& record, SampleSource& source) {
  if (const auto* sample = std::get_if<SampleRecord>(&record)) {
    if (Nanoseconds(sample->context.time) >= source_changed_) return true;
    aggregator_.drop(DropReason::Lost);
    return false;
  }
  if (const auto* lost = std::get_if<LostRecord>(&record)) {
    if (lost->samples_only) {
      aggregator_.drop(DropReason::Lost, lost->count);
    } else {
      lost_records_ += lost->count;
    }
  }
  if (const auto* throttle = std::get_if<ThrottleRecord>(&record)) {
    if (throttle->throttled) aggregator_.drop(DropReason::Throttled);
    source.on_throttle(*throttle);
  }
  return true;
}

void RecordReader::count_lost_samples(const SampleSource& source) {
  // The events' own count is better where the kernel has it: LOST records count records of every type, and come only
  // once the ring has room again.
  const std::uint64_t lost_records = std::exchange(lost_records_, 0);
  const std::optional<std::uint64_t> total = source.events().read().lost;
  aggregator_.drop(DropReason::Lost, total ? *total - std::min(*total, lost_samples_counted_) : lost_records);
  lost_samples_counted_ = std::max(lost_samples_counted_, total.value_or(0));
}

void RecordReader::on_source_change() {
  lost_samples_counted_ = 0;
  source_changed_ = monotonic_time();
}

}  // namespace cfgprof
