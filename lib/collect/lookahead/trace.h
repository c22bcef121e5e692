#pragma once

// The data that the BPF program and the collector exchange. It is C, so that both can include it.

#include <linux/types.h>

/// Why a trace ended.
enum TraceEnd {
  kGoingOn,  // it has not ended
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
  // With these, no instruction was interpreted.
  kEndMappingsBusy,
  kEndNotPermitted,
  kEndNot64Bit,
  kEndTaggedMemory,
  kEndNotChosen,  // the tick is one of those that only sample time
};

enum { kMaxTraceBranches = 1024, kTimedInstructions = 6000, kMaxStackBytes = 128 << 10, kCopiedRegisters = 33 };

/// A share of ticks is a fraction of this.
enum { kAllTicks = 1 << 16 };

/// The first field of all that the program sends.
enum SentKind { kSentTrace, kSentStack };

struct TraceBranch {
  __u64 from;
  __u64 to;
};

/// The start of a trace, which its taken branches follow, oldest first. A trace holds no value that the target
/// computed, other than code addresses.
struct TraceHeader {
  __u64 kind;
  __u64 time;  // CLOCK_MONOTONIC
  __u64 first;
  __u64 last;      // reached, but not interpreted
  __u64 identity;  // of the process, if permits are required
  __u32 steps;     // instructions; a repeated string instruction counts once for each piece
  __u32 branch_count;
  __u32 nanoseconds;  // that interpreting took
  __u32 cpu;
  __u32 end;  // a TraceEnd
  // From these the collector estimates how long the thread will take to run the trace.
  __u32 lines;                // cache lines that its loads and stores touched
  __u32 slow_operations;      // divisions and exchanges
  __u32 chained_cycles;       // spent waiting for results that depend on each other, slow reads included
  __u32 follows_system_call;  // whether the tick fell just as one returned
  __u32 timed_nanoseconds;    // that the core took for kTimedInstructions
  __u32 traced_share;         // of ticks, when this one was chosen
  // The kernel's running counts for the thread, against which the collector checks those estimates.
  __u32 switches;         // of context
  __u32 io_calls;         // system calls that read or write a file or a socket; zero if the kernel counts none
  __u32 io_calls_at_end;  // what the system call that ended the trace will add to them
};

/// The start of a copy of a thread's stack, whose bytes follow.
struct StackHeader {
  __u64 kind;
  __u64 time;                         // CLOCK_MONOTONIC
  __u64 first;                        // the instruction that the tick interrupted, in either mode
  __u64 refused_identity;             // if the process had no permit
  __u64 register_mask;                // as in a perf event's `sample_regs_user`; zero if there are none
  __u64 registers[kCopiedRegisters];  // NOLINT(modernize-avoid-c-arrays): the BPF program is C
  __u32 nanoseconds;                  // that copying took
  __u32 cpu;
  __u32 size;
  __u32 padding;
};

enum { kCounterRateShift = 28, kCounterAgeBits = 32 };

/// The CPU's cycle counter as a function of CLOCK_MONOTONIC.
struct CounterLine {
  __u64 time;
  __u64 counter;
  __u64 rate;  // cycles in a nanosecond, shifted left by kCounterRateShift; zero if there is no line
};

/// Zero if the line does not say, as when it is more than four seconds old.
static inline __u64 counter_at(const struct CounterLine* line, __u64 time) {
  const __u64 age = time - line->time;
  return line->rate == 0 || age >> kCounterAgeBits != 0 ? 0 : line->counter + (age * line->rate >> kCounterRateShift);
}

struct TraceSettings {
  __u64 max_nanoseconds;
  __u64 traced_share;  // of the ticks in user mode
  __u64 copies_stacks;
  /// If not zero, a process is read only if its permit equals its current identity. The identity changes when the
  /// process calls exec, is renamed or moves to another cgroup, and when this number changes.
  __u64 permit_series;
  /// If not zero, the kernel's first read of a page misses the TLB even where the thread's would not.
  __u64 isolates_page_tables;
  /// The collector is woken once the ring buffer holds this many bytes.
  __u64 wake_bytes;
  struct CounterLine counter_line;
  /// What the interpreter must know of the CPU and cannot ask it, in a form of the architecture's own.
  __u64 processor_facts;
};
