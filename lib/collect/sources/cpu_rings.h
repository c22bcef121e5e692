#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "collect/perf/kernel.h"
#include "collect/process/system_files.h"

namespace cfgprof {

/// One ring buffer for each CPU, which all our events on that CPU write to. The rings belong to idle events on our own
/// thread, so they outlast any target and any source.
class CpuRings {
 public:
  static constexpr std::size_t kPages = 64;

  /// When the events themselves, and not a BPF program, are expected to copy stacks.
  enum class EventCopies : std::uint8_t { Never, IfUnprivileged, Always };

  /// Rings that will hold copies of stacks are larger. Uses fewer pages for each ring if locked memory is short.
  static Result<CpuRings> open(PerfKernel& kernel, const SystemFiles& system, EventCopies copies = EventCopies::Never);

  /// Opens an event that writes to the ring of `cpu`. If it samples, it samples kernel mode too where that is allowed.
  /// An error names the likely cause and the remedy.
  [[nodiscard]] Result<std::unique_ptr<PerfEvent>> open_event(perf_event_attr attr, EventTarget target, int cpu) const;
  [[nodiscard]] PerfKernel& kernel() const { return *kernel_; }
  [[nodiscard]] std::size_t ring_bytes() const { return ring_bytes_; }
  [[nodiscard]] bool samples_kernel() const { return samples_kernel_; }
  [[nodiscard]] const std::vector<int>& cpus() const { return cpus_; }
  /// Whether a CPU has come or gone since `open`. Taking a CPU offline ends its events for good.
  [[nodiscard]] bool cpus_have_changed() const { return system_->cpu_fingerprint() != fingerprint_; }
  [[nodiscard]] std::vector<int> descriptors() const;
  /// Visits the waiting records of every ring. Returns how many rings held a corrupt header.
  std::size_t drain(const std::function<void(ByteView)>& visit);

 private:
  struct Ring {
    std::unique_ptr<PerfEvent> owner;
    RingReader reader;
  };

  CpuRings(PerfKernel& kernel, const SystemFiles& system) : kernel_(&kernel), system_(&system) {}
  /// Returns the error of the first ring that cannot be mapped as a value, since smaller rings may still fit.
  Result<std::optional<Error>> map_all(std::size_t pages);

  PerfKernel* kernel_;
  const SystemFiles* system_;
  std::vector<int> cpus_;  // ascending
  std::string fingerprint_;
  bool samples_kernel_ = false;
  std::size_t ring_bytes_ = 0;
  std::vector<Ring> rings_;
};

}  // namespace cfgprof
