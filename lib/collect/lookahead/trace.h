#pragma once

// What the BPF program and the collector say to each other. This is C, for both to read.

#include <linux/types.h>

enum TraceEnd {
  kGoingOn,
  kEndLength,
  kEndTime,
  kEndBuffersFull,
  kEndSystemCall,
  kEndUnsupported,
  kEndUnknownCondition,
  kEndUnknownTarget,
  kEndUnknownAddress,
  kEndUnreadable,
  kEndFault,
  kEndCodeWritten,
  kEndDeviceMemory,
  kEndMappingsUnknown,
  // No instruction was interpreted.
  kEndMappingsBusy,
  kEndNotPermitted,
  kEndNot64Bit,
};

enum { kMaxTraceBranches = 1024 };

struct TraceBranch {
  __u64 from;
  __u64 to;
};

/// Followed by its taken branches, oldest first. It holds no value that the target computed, other than code addresses.
struct TraceHeader {
  __u64 time;  // CLOCK_MONOTONIC
  __u64 first;
  __u64 last;      // reached, but not interpreted
  __u64 identity;  // of the process, if permits are required
  __u32 steps;     // instructions, where a repeated one counts for each piece of its work
  __u32 branch_count;
  __u32 nanoseconds;  // that interpreting took
  __u32 cpu;
  __u32 end;  // a TraceEnd
  // These say how long the thread will take over the same instructions.
  __u32 lines;            // of 64 bytes, that its loads and stores touched
  __u32 slow_operations;  // divisions and exchanges
  __u32 chained_cycles;   // spent waiting for results that depend on each other, slow reads included
  __u32 padding;
};

struct TraceSettings {
  __u64 most_steps;
  __u64 most_nanoseconds;
  /// If not zero, a process is read only with a permit, which is the identity that it has now. That changes when it
  /// calls exec, takes another name or moves to another cgroup, and when this number does.
  __u64 permit_series;
  /// If not zero, the kernel's first read of a page misses the TLB even where the thread's would not.
  __u64 isolates_page_tables;
  /// The collector is woken once so many bytes wait.
  __u64 wake_bytes;
};
