#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "base/time.h"
#include "collect/perf/kernel.h"
#include "fakes/fake_ring.h"
#include "fakes/records.h"

namespace cfgprof::test {

class FakeKernel;

/// A perf event whose records and counts a test supplies.
class FakeEvent final : public PerfEvent {
 public:
  FakeEvent(FakeKernel& kernel, const perf_event_attr& opened_with, EventTarget watched, int on_cpu);
  ~FakeEvent() override;

  [[nodiscard]] int descriptor() const override { return -1; }
  [[nodiscard]] std::uint64_t id() const override { return id_; }
  Result<RingMemory> map_ring(std::size_t pages) override;
  Result<> redirect_to(const PerfEvent& owner) override;
  Result<> set_enabled(bool on) override;
  Result<> set_period(std::uint64_t next) override;
  Result<EventCounts> read() override;

  /// Fills in the time, event, CPU and period where `sample` leaves them zero.
  void emit_sample(Sample sample);
  void emit(const Record& record);
  /// A record that finds the ring full is lost, and noted in the ring once there is room.
  void emit_bytes(ByteView record);

  const perf_event_attr attr;
  const EventTarget target;
  const int cpu;
  bool enabled;
  std::uint64_t period;
  std::uint64_t count = 0;
  std::uint64_t time_enabled = 0;
  std::uint64_t time_running = 0;

 private:
  struct Output {
    FakeRing ring;
    std::uint64_t unreported_losses = 0;
  };

  [[nodiscard]] RecordContext stamped(RecordContext context) const;

  FakeKernel& kernel_;
  std::uint64_t id_;
  std::uint64_t lost_ = 0;
  std::size_t locked_pages_ = 0;
  std::shared_ptr<Output> output_;
};

/// A kernel whose events deliver only what a test tells them to. It must outlive them.
class FakeKernel final : public PerfKernel {
 public:
  Result<std::unique_ptr<PerfEvent>> open(const perf_event_attr& attr, EventTarget target, int cpu) override;

  /// The events that are open, oldest first.
  [[nodiscard]] const std::vector<FakeEvent*>& events() const { return events_; }
  /// The newest enabled event on a CPU that takes samples, or that reports mappings. Throws if there is none.
  [[nodiscard]] FakeEvent& sampler(int cpu = 0) const;
  [[nodiscard]] FakeEvent& tracker(int cpu = 0) const;
  /// Lets the targets use CPU time, without any sample.
  void burn(Nanoseconds time) const { tracker().count += time.count(); }

  /// The errno for an event, or 0 to allow it.
  std::function<int(const perf_event_attr&, EventTarget)> refusal;
  std::function<void(FakeEvent&)> on_enabled;
  std::size_t lockable_pages = std::numeric_limits<std::size_t>::max();  // those still free
  bool counts_lost_samples = true;                                       // as from Linux 6.0

 private:
  friend FakeEvent;

  [[nodiscard]] FakeEvent& newest(int cpu, bool sampling) const;

  std::vector<FakeEvent*> events_;
  std::uint64_t last_id_ = 0;
};

}  // namespace cfgprof::test
