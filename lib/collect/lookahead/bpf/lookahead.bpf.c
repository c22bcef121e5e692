// The look-ahead BPF program. At each timer tick, with interrupts off, it interprets the interrupted thread's next
// instructions and reports the branches that they take. It only reads the thread. A trace holds only code
// addresses; the thread's data leaves the kernel only as the copy of its stack.
//
// It is built twice. With OLDER_HELPERS it does without bpf_loop and bpf_find_vma, which came in Linux 5.17.

#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
// This needs the types above.
#include <bpf/bpf_helpers.h>

#include "collect/lookahead/architecture.h"
#include "collect/lookahead/bpf/kernel_types.h"
#include "collect/lookahead/bpf/mappings.h"
#include "collect/lookahead/core_speed.h"

INLINE long read_and_time_line(struct Machine* m, void* to, U64 address);
#define READ_LINE read_and_time_line
#define CHECK_PAGE check_page
#include ARCH_INTERPRETER
#include ARCH_TICK

#include "collect/lookahead/bpf/stack_copy.h"
#include "collect/lookahead/system_calls.h"

// NOLINTBEGIN(misc-use-internal-linkage, readability-identifier-naming): libbpf and the kernel go by these names

// The kernel offers its memory-reading helpers only to programs with a GPL-compatible licence.
char kLicense[] SEC("license") = "Dual MIT/GPL";

enum {
  kStepsPerCall = 8,    // the verifier checks each of them, which takes time at start-up
  kStepsPerRound = 64,  // between checks of the deadline
  kMaxRounds = 64,      // docs/benchmarks.md has the measurements behind it
  kWriteSample = 1,
  kRoundsOverlapped = 4,
  // The extra time of a read over a cached one. A read that takes longer than the maximum was probably interrupted.
  kMinSlowLineNanoseconds = 50,
  kMaxSlowLineNanoseconds = 400,
  kCyclesPerNanosecond = 3,
};

/// An interpreter for each CPU. They hold copies of targets' memory, so user space may not read them. BPF_F_MMAPABLE
/// only aligns them.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE | BPF_F_WRONLY);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, (sizeof(struct Machine) + kLineSize - 1) / kLineSize * kLineSize);
} machines SEC(".maps");

/// Likewise a copy of a stack for each CPU, on its way to the ring buffer.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_WRONLY);
  __uint(key_size, sizeof(__u32));
  __uint(value_size, sizeof(struct StackCopy));
} stack_copies SEC(".maps");

/// For each CPU, the part of a trace that its ticks have earned since the last one.
struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, __u64);
} credits SEC(".maps");

/// The identity for which each process may be read. It is attached to the process's main thread, and is freed with it.
struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, __u64);
} permits SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct TraceSettings);
} settings SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
} traces SEC(".maps");

/// Never faults a page in: one that is absent is unreadable.
INLINE long read_target(void* to, U32 size, U64 address) { return bpf_probe_read_user(to, size, (const void*)address); }

/// Times a read from the nearest cache, by reading a line twice. `quick_read` converges to the median of these times.
INLINE void time_quick_read(struct Machine* m, U64 address) {
  read_target(m->code, kLineSize, address & -(U64)kLineSize);
  const U64 start = bpf_ktime_get_ns();
  read_target(m->code, kLineSize, address & -(U64)kLineSize);
  const U64 took = bpf_ktime_get_ns() - start;
  if (took < m->quick_read / 2 || m->quick_read == 0) m->quick_read = took;
  m->quick_read += took > m->quick_read ? 2 : -2;
}

/// Whether the time of a read predicts the thread's own. With page-table isolation, the first read of a page does not,
/// because it misses the TLB. Records that the page has been read.
INLINE int shares_translation(struct Machine* m, U64 address) {
  if (!m->isolates_page_tables) return 1;
  U64* page = &m->timed_pages[within(page_hash(address), kTimedPageSlots)];
  const U64 earlier = *page;
  *page = page_key(m, address);
  return earlier == *page;
}

/// Reads a cache line, and counts a slow read as a stall. It fails past the deadline, since a few reads from main
/// memory take as long as a round of steps.
INLINE long read_and_time_line(struct Machine* m, void* to, U64 address) {
  const U64 start = bpf_ktime_get_ns();
  if (start >= m->deadline || read_target(to, kLineSize, address) != 0) return 1;
  const S64 longer_by = (S64)(bpf_ktime_get_ns() - start - m->quick_read);
  if (shares_translation(m, address) && longer_by > kMinSlowLineNanoseconds) {
    m->line_wait = kCyclesPerNanosecond * (longer_by < kMaxSlowLineNanoseconds ? longer_by : kMaxSlowLineNanoseconds);
  }
  return 0;
}

INLINE U64 mix_hash(U64 hash, U64 value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

/// A hash of all the properties of a process that the collector's exclusion rules depend on.
INLINE U64 identity_of(struct task_struct* task, U64 series) {
  struct task_struct* process = task->group_leader;
  if (!process) return 0;
  U64 hash =
      mix_hash(mix_hash(mix_hash(series, process->start_time), process->self_exec_id), bpf_get_current_cgroup_id());
#pragma unroll
  for (U32 index = 0; index < sizeof process->comm; ++index) hash = mix_hash(hash, (U64)process->comm[index]);
  return hash;
}

INLINE int has_permit(struct task_struct* task, U64 identity) {
  struct task_struct* process = task->group_leader;
  if (!process) return 0;
  const U64* permit = bpf_task_storage_get(&permits, process, NULL, 0);
  return permit && *permit == identity;
}

/// Chooses evenly spaced ticks, so that the number of traces adds no noise of its own.
INLINE int is_chosen(U64 traced_share) {
  const U32 key = 0;
  U64* credit = bpf_map_lookup_elem(&credits, &key);
  if (!credit) return 0;
  const U64 earned = *credit + traced_share;
  *credit = earned % kAllTicks;
  return earned >= kAllTicks;
}

/// kGoingOn if the thread's first instruction is to be read, or else why not.
INLINE U64 check_access(struct Machine* m, const Tick* tick, struct task_struct* task, U64 permit_series) {
  if (permit_series != 0) {
    m->trace.identity = identity_of(task, permit_series);
    if (!has_permit(task, m->trace.identity)) return kEndNotPermitted;
  }
  if (!is_chosen(m->trace.traced_share)) return kEndNotChosen;
  if (checks_tags_later(task)) return kEndTaggedMemory;
  const U64 end = freeze_mappings(m, tick, task);
  return end != kGoingOn ? end : check_page(m, m->trace.first);
}

NOINLINE U64 take_steps(struct Machine* m) {
  NOT_NULL(m);
  LOOP(U64 done = 0; done < kStepsPerCall; ++done) {
    OPAQUE(m);  // otherwise the addresses of its fields would be kept on the stack
    const U64 end = step(m);
    if (UNLIKELY(end != kGoingOn)) return end;
    ++m->trace.steps;
  }
  return kGoingOn;
}

static long run_round(__u32 round, struct Machine** machine) {
  struct Machine* m = *machine;
  LOOP(U32 done = 0; done < kStepsPerRound; done += kStepsPerCall) {
    const U64 end = take_steps(m);
    if (UNLIKELY(end != kGoingOn)) {
      m->trace.end = end == kEndUnreadable && bpf_ktime_get_ns() >= m->deadline ? kEndTime : (U32)end;
      return 1;
    }
  }
  m->trace.last = m->ip;
  if (round % kRoundsOverlapped == kRoundsOverlapped - 1) end_overlap(m);
  if (bpf_ktime_get_ns() < m->deadline) return 0;
  m->trace.end = kEndTime;
  return 1;
}

#ifdef OLDER_HELPERS

/// It holds nothing. Visiting its elements is a loop whose body the verifier checks only once.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, kMaxRounds);
  __type(key, __u32);
  __type(value, __u32);
} rounds SEC(".maps");

static long visit_round(void* map, const __u32* round, void* value, struct Machine** machine) {
  (void)map, (void)value;
  return run_round(*round, machine);
}

INLINE void run_rounds(struct Machine* m) { bpf_for_each_map_elem(&rounds, visit_round, (void*)&m, 0); }

#else

INLINE void run_rounds(struct Machine* m) { bpf_loop(kMaxRounds, run_round, (void*)&m, 0); }

#endif

INLINE void add_kernel_counts(struct Machine* m, struct task_struct* task) {
  m->trace.switches = (U32)(task->nvcsw + task->nivcsw);
  if (!bpf_core_field_exists(task->ioac.syscr)) return;
  m->trace.io_calls = (U32)(task->ioac.syscr + task->ioac.syscw);
  if (m->trace.end == kEndSystemCall) m->trace.io_calls_at_end = io_calls_made_by(system_call_number(m));
}

/// If there is no room, the collector finds a sample without a trace or a stack, and counts that.
INLINE void send(void* data, U64 size, U64 wake_bytes) {
  const U64 wake = bpf_ringbuf_query(&traces, BPF_RB_AVAIL_DATA) >= wake_bytes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
  bpf_ringbuf_output(&traces, data, size, wake);
}

INLINE void send_trace(struct Machine* m, U64 wake_bytes) {
  U64 count = m->trace.branch_count;
  OPAQUE(count);
  if (count <= kMaxTraceBranches)
    send(&m->trace, sizeof(struct TraceHeader) + count * sizeof(struct TraceBranch), wake_bytes);
}

NOINLINE U64 send_stack(U64 ip) {
  const U32 cpu = bpf_get_smp_processor_id();
  const U32 settings_key = 0;
  struct StackCopy* copy = bpf_map_lookup_elem(&stack_copies, &cpu);
  const struct TraceSettings* limits = bpf_map_lookup_elem(&settings, &settings_key);
  if (!copy || !limits || !limits->copies_stacks) return 0;

  struct task_struct* task = bpf_get_current_task_btf();
  copy->header = (struct StackHeader){.kind = kSentStack, .time = bpf_ktime_get_ns(), .first = ip, .cpu = cpu};
  if (!task->mm) return 0;
  const U64 identity = limits->permit_series != 0 ? identity_of(task, limits->permit_series) : 0;
  if (limits->permit_series == 0 || has_permit(task, identity)) {
    copy_stack(copy, task);
  } else {
    copy->header.refused_identity = identity;
  }
  copy->header.nanoseconds = (U32)(bpf_ktime_get_ns() - copy->header.time);
  U64 size = copy->header.size;
  OPAQUE(size);
  if (size <= kMaxStackBytes) send(&copy->header, sizeof(struct StackHeader) + size, limits->wake_bytes);
  return 0;
}

/// For the other sources.
SEC("perf_event")
int copy_stacks(struct bpf_perf_event_data* tick) {
  send_stack(instruction_pointer(tick));
  return kWriteSample;
}

INLINE void trace(const Tick* tick) {
  // The kernel was interrupted: these are not the thread's registers, and any lock may be held.
  if (interrupted_kernel(tick)) return;
  const U32 cpu = bpf_get_smp_processor_id();
  const U32 settings_key = 0;
  struct Machine* m = bpf_map_lookup_elem(&machines, &cpu);
  const struct TraceSettings* limits = bpf_map_lookup_elem(&settings, &settings_key);
  if (!m || !limits) return;
  struct task_struct* task = bpf_get_current_task_btf();
  const U64 ip = instruction_pointer(tick);
  m->trace = (struct TraceHeader){.time = bpf_ktime_get_ns(), .first = ip, .last = ip, .cpu = cpu, .end = kEndLength};
  m->trace.traced_share = (U32)limits->traced_share;
  const U64 refusal = runs_64_bit_code(tick) ? check_access(m, tick, task, limits->permit_series) : kEndNot64Bit;
  if (refusal != kGoingOn) {
    m->trace.end = (U32)refusal;
  } else {
    m->trace.follows_system_call = (U32)follows_system_call(m, tick);
    time_quick_read(m, ip);
    begin_trace(m, start_of(m, tick, task, limits));
    const U64 first_cycle = m->last_cycle;
    put_registers(m, tick);
    m->cycle_counter = counter_at(&limits->counter_line, m->trace.time);
    m->isolates_page_tables = limits->isolates_page_tables;
    m->deadline = m->trace.time + limits->max_nanoseconds;
    run_rounds(m);
    m->trace.chained_cycles = (U32)(m->last_cycle - first_cycle);
    m->trace.lines = (U32)m->next_cell - kFirstLineCell;
    m->trace.timed_nanoseconds = time_simple_instructions();
    add_kernel_counts(m, task);
  }
  m->trace.nanoseconds = (U32)(bpf_ktime_get_ns() - m->trace.time);
  send_trace(m, limits->wake_bytes);
}

SEC("perf_event")
int look_ahead(struct bpf_perf_event_data* tick) {
  // The trace comes first, since it times its reads, and copying would bring the stack into the cache.
  trace(tick);
  send_stack(instruction_pointer(tick));
  return kWriteSample;
}

// NOLINTEND(misc-use-internal-linkage, readability-identifier-naming)
