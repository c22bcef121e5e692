#include "collect/perf/attr.h"

#include <ctime>

#include "binary/isa/condition_flags.h"

namespace cfgprof {
namespace {

perf_event_attr common_attr(std::uint32_t type, std::uint64_t config) {
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = type;
  attr.config = config;
  attr.disabled = 1;
  attr.exclude_kernel = 1;
  attr.exclude_hv = 1;
  attr.use_clockid = 1;
  attr.clockid = CLOCK_MONOTONIC;
  attr.sample_id_all = 1;
  attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                     PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
  return attr;
}

}  // namespace

perf_event_attr idle_attr() { return common_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY); }

perf_event_attr tracking_attr() {
  perf_event_attr attr = common_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
  attr.mmap = 1;
  attr.mmap2 = 1;
  attr.comm = 1;
  attr.comm_exec = 1;
  attr.task = 1;
  return attr;
}

perf_event_attr sampling_attr(std::uint32_t type, std::uint64_t config, std::uint64_t period) {
  perf_event_attr attr = common_attr(type, config);
  attr.sample_period = period;
  attr.sample_type |= PERF_SAMPLE_CGROUP;
  attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_LOST;
  attr.sample_type |= PERF_SAMPLE_REGS_USER;
  const IsaTraits& traits = host_isa().traits();
  // The kernel wants some register to be named.
  attr.sample_regs_user = std::uint64_t{1} << traits.perf_flags_register.value_or(
                              traits.frame_registers.perf_numbers[traits.frame_registers.program_counter]);
  return attr;
}

perf_event_attr clock_attr(std::uint64_t period) {
  return sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, period);
}

perf_event_attr with_stacks(perf_event_attr attr, std::uint32_t copied_bytes) {
  attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
  // In user mode the kernel would read whatever a missing frame pointer's register points at, even a device.
  attr.exclude_callchain_user = 1;
  if (copied_bytes == 0) return attr;
  attr.sample_type |= PERF_SAMPLE_STACK_USER;
  attr.sample_stack_user = copied_bytes;
  attr.sample_regs_user |= host_isa().traits().frame_registers.perf_mask();
  return attr;
}

std::optional<std::uint16_t> condition_flags_of(const SampleRecord& sample, const Isa& isa) {
  const std::optional<std::uint8_t> number = isa.traits().perf_flags_register;
  const std::optional<std::uint64_t> flags = number ? sample.registers.get(*number) : std::nullopt;
  return flags ? std::optional(static_cast<std::uint16_t>(*flags & kConditionFlags)) : std::nullopt;
}

}  // namespace cfgprof
