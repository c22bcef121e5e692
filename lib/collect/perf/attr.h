#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <optional>

#include "binary/isa/isa.h"
#include "collect/perf/record.h"

namespace cfgprof {

// Every event made here starts disabled, sees user mode only and stamps its records with CLOCK_MONOTONIC. Their
// records agree in everything but what follows a sample's period, so they can share a ring.

/// An event that counts and reports nothing, but can own a ring.
perf_event_attr idle_attr();
/// Reports executable mappings, execs, forks and exits, and counts CPU time. It never interrupts.
perf_event_attr tracking_attr();
/// Samples the instruction address and the flags register.
perf_event_attr sampling_attr(std::uint32_t type, std::uint64_t config, std::uint64_t period);
/// `sampling_attr` for the cpu-clock timer, whose period is in nanoseconds.
perf_event_attr clock_attr(std::uint64_t period);

/// Adds the kernel's own call chain to the samples, and unless `copied_bytes` is 0, the registers and so much of the
/// stack of user mode.
perf_event_attr with_stacks(perf_event_attr attr, std::uint32_t copied_bytes);

/// The condition flags of a sample that was taken on a machine with that instruction set, if it has the flags register.
std::optional<std::uint16_t> condition_flags_of(const SampleRecord& sample, const Isa& isa = host_isa());

}  // namespace cfgprof
