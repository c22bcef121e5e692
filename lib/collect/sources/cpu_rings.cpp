#include "collect/sources/cpu_rings.h"

#include <algorithm>
#include <bit>

#include "collect/perf/attr.h"
#include "collect/perf/refusal.h"

namespace cfgprof {

Result<CpuRings> CpuRings::open(PerfKernel& kernel, const SystemFiles& system, EventCopies copies) {
  CpuRings rings(kernel, system);
  rings.fingerprint_ = system.cpu_fingerprint();
  ASSIGN_OR_RETURN(rings.cpus_, system.online_cpus());
  perf_event_attr trial = idle_attr();
  trial.exclude_kernel = 0;
  rings.samples_kernel_ = kernel.open(trial, {}, -1).has_value();
  const bool hold_stacks =
      copies == EventCopies::Always || (copies == EventCopies::IfUnprivileged && !rings.samples_kernel_);
  // A small machine gets more for each CPU, since its collector waits longer for one.
  constexpr std::size_t kPagesForStacks = 2048;
  const std::size_t share = std::bit_floor(kPagesForStacks / std::max<std::size_t>(rings.cpus_.size(), 2));
  for (std::size_t pages = hold_stacks ? std::max(share, 2 * kPages) : kPages;; pages /= 2) {
    ASSIGN_OR_RETURN(std::optional<Error> shortage, rings.map_all(pages));
    if (!shortage) return rings;
    if (shortage->system_code != EPERM && shortage->system_code != ENOMEM) return Failure(std::move(*shortage));
    if (pages == 1) {
      return fail(
          "{}. This user's locked memory is used up. Raise `ulimit -l` or kernel.perf_event_mlock_kb, end other "
          "profilers, or grant CAP_IPC_LOCK",
          shortage->message);
    }
  }
}

Result<std::optional<Error>> CpuRings::map_all(std::size_t pages) {
  rings_.clear();
  for (const int cpu : cpus_) {
    Result<std::unique_ptr<PerfEvent>> owner = kernel_->open(idle_attr(), {}, cpu);
    if (!owner) return Failure(explain_refusal(owner.error(), {}, system_->perf_event_paranoid()));
    const Result<RingMemory> memory = (*owner)->map_ring(pages);
    if (!memory) return std::optional(memory.error());
    ring_bytes_ = memory->data.size();
    rings_.push_back({std::move(*owner), RingReader(*memory)});
  }
  return std::optional<Error>();
}

Result<std::unique_ptr<PerfEvent>> CpuRings::open_event(perf_event_attr attr, EventTarget target, int cpu) const {
  const auto position = std::ranges::lower_bound(cpus_, cpu);
  if (position == cpus_.end() || *position != cpu) return fail("CPU {} is not online", cpu);
  attr.inherit = target.kind == EventTarget::Kind::Thread ? 1 : 0;
  if (samples_kernel_ && attr.sample_period != 0) {  // NOLINT(cppcoreguidelines-pro-type-union-access)
    attr.exclude_kernel = 0;
    attr.exclude_idle = attr.type == PERF_TYPE_SOFTWARE ? 1 : 0;  // some PMUs refuse it, and most stop when idle
  }
  // Newer kernels refuse the event otherwise.
  if (!samples_kernel_ && (attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0) attr.exclude_callchain_kernel = 1;
  Result<std::unique_ptr<PerfEvent>> event = kernel_->open(attr, target, cpu);
  if (!event) return Failure(explain_refusal(event.error(), target, system_->perf_event_paranoid()));
  RETURN_IF_ERROR((*event)->redirect_to(*rings_[position - cpus_.begin()].owner));
  return event;
}

std::vector<int> CpuRings::descriptors() const {
  std::vector<int> descriptors;
  descriptors.reserve(rings_.size());
  for (const Ring& ring : rings_) descriptors.push_back(ring.owner->descriptor());
  return descriptors;
}

std::size_t CpuRings::drain(const std::function<void(ByteView)>& visit) {
  std::size_t corrupt = 0;
  for (Ring& ring : rings_) corrupt += ring.reader.drain(visit) ? 0 : 1;
  return corrupt;
}

}  // namespace cfgprof
