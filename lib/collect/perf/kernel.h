#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "base/result.h"
#include "collect/perf/ring.h"

namespace cfgprof {

struct EventTarget {
  enum class Kind : std::uint8_t { Thread, Cgroup, Machine };

  Kind kind = Kind::Thread;
  int handle = 0;  // a thread id, with 0 for the caller, or the descriptor of a cgroup's folder
};

/// The totals of an event and of all its inherited copies.
struct EventCounts {
  std::uint64_t value = 0;
  std::uint64_t time_enabled = 0;
  std::uint64_t time_running = 0;
  std::optional<std::uint64_t> lost;  // samples that found the ring full; known from Linux 6.0 on

  EventCounts& operator+=(const EventCounts& other) {
    value += other.value;
    time_enabled += other.time_enabled;
    time_running += other.time_running;
    if (other.lost) lost = lost.value_or(0) + *other.lost;
    return *this;
  }
};

/// An open perf event. Destroying it detaches it, and its inherited copies.
class PerfEvent {
 public:
  virtual ~PerfEvent() = default;

  /// Polls as readable when the ring is half full.
  [[nodiscard]] virtual int descriptor() const = 0;
  /// The id that its records carry. An event that is opened later has a higher one.
  [[nodiscard]] virtual std::uint64_t id() const = 0;
  /// `pages` is a power of two, and counts 4 KiB whatever the kernel's pages have. The memory lasts as long as the
  /// event.
  virtual Result<RingMemory> map_ring(std::size_t pages) = 0;
  /// Sends records to the ring of another event on the same CPU.
  virtual Result<> redirect_to(const PerfEvent& owner) = 0;
  virtual Result<> set_enabled(bool enabled) = 0;
  /// Restarts the countdown, and does not reach copies that are already inherited.
  virtual Result<> set_period(std::uint64_t period) = 0;
  virtual Result<EventCounts> read() = 0;
};

/// Interface to perf_event_open(2), which tests replace with a fake kernel.
class PerfKernel {
 public:
  virtual ~PerfKernel() = default;

  /// A `cpu` of -1 follows a thread to any CPU. Errors carry their `system_code`.
  virtual Result<std::unique_ptr<PerfEvent>> open(const perf_event_attr& attr, EventTarget target, int cpu) = 0;
};

PerfKernel& running_kernel();

/// Calls `open`, which returns a descriptor or a negated errno, and retries without the features that an older kernel
/// or the PMU may have refused. Returns the last result, and leaves `attr` as it was for that call.
int open_without_refused_features(perf_event_attr& attr, const std::function<int(perf_event_attr&)>& open);

}  // namespace cfgprof
