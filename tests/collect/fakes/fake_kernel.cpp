#include "fakes/fake_kernel.h"

#include <stdexcept>

#include "base/clocks.h"

namespace cfgprof::test {

FakeEvent::FakeEvent(FakeKernel& kernel, const perf_event_attr& opened_with, EventTarget watched, int on_cpu)
    : attr(opened_with),
      target(watched),
      cpu(on_cpu),
      enabled(attr.disabled == 0),
      period(attr.sample_period),
      kernel_(kernel),
      id_(++kernel.last_id_) {
  kernel_.events_.push_back(this);
}

FakeEvent::~FakeEvent() {
  std::erase(kernel_.events_, this);
  kernel_.lockable_pages += locked_pages_;
}

Result<RingMemory> FakeEvent::map_ring(std::size_t pages) {
  if (pages + 1 > kernel_.lockable_pages) return fail_with_code(EPERM, "cannot map a buffer for samples");
  locked_pages_ = pages + 1;
  kernel_.lockable_pages -= locked_pages_;
  output_ = std::make_shared<Output>(Output{FakeRing(pages * 4096)});
  return output_->ring.memory();
}

Result<> FakeEvent::redirect_to(const PerfEvent& owner) {
  const auto& other = dynamic_cast<const FakeEvent&>(owner);
  if (other.cpu != cpu || other.attr.clockid != attr.clockid || !other.output_) {
    return fail_with_code(EINVAL, "cannot redirect a perf event");
  }
  output_ = other.output_;
  return {};
}

Result<> FakeEvent::set_enabled(bool on) {
  enabled = on;
  if (on && kernel_.on_enabled) kernel_.on_enabled(*this);
  return {};
}

Result<> FakeEvent::set_period(std::uint64_t next) {
  period = next;
  return {};
}

Result<EventCounts> FakeEvent::read() {
  const bool tells = kernel_.counts_lost_samples && (attr.read_format & PERF_FORMAT_LOST) != 0;
  return EventCounts{.value = count,
                     .time_enabled = time_enabled,
                     .time_running = time_running,
                     .lost = tells ? std::optional(lost_) : std::nullopt};
}

void FakeEvent::emit_sample(Sample sample) {
  sample.context = stamped(sample.context);
  // A clock goes on stating the period that it was opened with.
  if (sample.period == 0) sample.period = attr.type == PERF_TYPE_SOFTWARE ? attr.sample_period : period;
  emit_bytes(encode_sample(RecordLayout::of(attr), sample));
}

void FakeEvent::emit(const Record& record) { emit_bytes(encode_record(RecordLayout::of(attr), record, stamped({}))); }

void FakeEvent::emit_bytes(ByteView record) {
  Bytes bytes;
  if (output_->unreported_losses > 0) {
    bytes = encode_record(RecordLayout::of(attr), LostRecord{output_->unreported_losses}, stamped({}));
  }
  bytes.insert(bytes.end(), record.begin(), record.end());
  if (output_->ring.push(bytes)) {
    output_->unreported_losses = 0;
  } else {
    ++output_->unreported_losses;
    ++lost_;
  }
}

RecordContext FakeEvent::stamped(RecordContext context) const {
  if (context.tid == 0) context.tid = context.pid;
  if (context.time == 0) context.time = monotonic_time().count();
  if (context.stream_id == 0) context.stream_id = id_;
  context.id = id_;
  context.cpu = cpu;
  return context;
}

Result<std::unique_ptr<PerfEvent>> FakeKernel::open(const perf_event_attr& attr, EventTarget target, int cpu) {
  if (const int code = refusal ? refusal(attr, target) : 0; code != 0) return fail_with_code(code, "perf_event_open");
  return std::make_unique<FakeEvent>(*this, attr, target, cpu);
}

FakeEvent& FakeKernel::sampler(int cpu) const { return newest(cpu, true); }
FakeEvent& FakeKernel::tracker(int cpu) const { return newest(cpu, false); }

FakeEvent& FakeKernel::newest(int cpu, bool sampling) const {
  FakeEvent* found = nullptr;
  for (FakeEvent* event : events_) {
    if (event->enabled && event->cpu == cpu && (sampling ? event->period != 0 : event->attr.mmap != 0)) found = event;
  }
  if (found == nullptr) throw std::logic_error("no such event is enabled");
  return *found;
}

}  // namespace cfgprof::test
