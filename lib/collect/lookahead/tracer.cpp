#include "collect/lookahead/tracer.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <system_error>

#include "base/files/file.h"
#include "base/log.h"
#include "collect/lookahead/architecture.h"
#include "collect/lookahead/kernel_features.h"
#include "collect/lookahead/kernel_safety.h"
#include "embedded.h"
#include ARCH_HOST

namespace cfgprof {
namespace {

// Of one trace; docs/benchmarks.md has the measurements behind it. The time is checked every few steps, so a tick ends
// within 100 microseconds.
constexpr std::uint64_t kMaxNanoseconds = 80'000;

constexpr std::uint32_t kRingBytesPerCpu = 512 << 10;
constexpr std::uint32_t kMaxRingBytes = 16 << 20;

/// Counts present CPUs, because a virtual machine may list a hundred more as possible. A CPU that is hot-plugged later
/// gets no traces.
Result<std::uint32_t> count_present_cpus() {
  ASSIGN_OR_RETURN(const std::string list, read_file("/sys/devices/system/cpu/present"));
  std::uint32_t last = 0;
  std::from_chars(list.data() + (list.find_last_of(",-") + 1), list.data() + list.size(), last);
  return last + 1;
}

Failure explain_load_failure(int code) {
  if (code == EPERM || code == ENOSYS) {
    return fail(
        "loading a BPF program is not permitted. Run as root, or grant CAP_BPF and CAP_PERFMON; in a container, "
        "allow the bpf system call too");
  }
  if (read_file("/proc/sys/net/core/bpf_jit_enable").value_or("").starts_with('0')) {
    return fail("the kernel's BPF compiler is turned off. Turn it on: sudo sysctl net.core.bpf_jit_enable=1");
  }
  return fail("this kernel does not accept the BPF program ({}). Use --source timer, or a newer cfgprof",
              std::generic_category().message(code));
}

}  // namespace

Result<std::unique_ptr<Tracer>> Tracer::load(const Options& options, Visitor visit, StackVisitor visit_stack) {
  std::unique_ptr<Tracer> tracer(new Tracer(std::move(visit), std::move(visit_stack)));
  RETURN_IF_ERROR(tracer->open(options));
  return tracer;
}

Tracer::~Tracer() {
  ring_buffer__free(traces_);
  bpf_object__close(object_);
}

Result<> Tracer::open(const Options& options) {
  ASSIGN_OR_RETURN(const HelperSet helpers, choose_helpers_for_running_kernel());
  if (options.runs_in_nmi) RETURN_IF_ERROR(check_kernel_is_safe_in_nmi(KernelBuild::running()));
  counter_fit_.add(CounterReading::now());  // loading takes long enough to tell the rate
  libbpf_set_print(nullptr);
  const std::string_view bytes =
      helpers == HelperSet::Current ? embedded::lookahead_object() : embedded::older_lookahead_object();
  object_ = bpf_object__open_mem(bytes.data(), bytes.size(), nullptr);
  if (object_ == nullptr) return fail_errno("cannot open the BPF program");
  ASSIGN_OR_RETURN(const std::uint32_t cpus, count_present_cpus());
  // Deep stacks fill the ring many times faster than traces do, and must last until the collector gets a CPU.
  const std::uint32_t growth = options.copies_stacks ? 2 : 1;
  const std::uint32_t ring_bytes = std::min(std::bit_ceil(cpus * kRingBytesPerCpu * growth), kMaxRingBytes);
  bpf_map* ring = bpf_object__find_map_by_name(object_, "traces");
  bpf_map__set_max_entries(ring, ring_bytes);
  bpf_map__set_max_entries(bpf_object__find_map_by_name(object_, "machines"), options.traces ? cpus : 1);
  bpf_map__set_max_entries(bpf_object__find_map_by_name(object_, "stack_copies"), options.copies_stacks ? cpus : 1);
  bpf_program* wanted = bpf_object__find_program_by_name(object_, options.traces ? "look_ahead" : "copy_stacks");
  for (bpf_program* each = nullptr; (each = bpf_object__next_program(object_, each)) != nullptr;) {
    bpf_program__set_autoload(each, each == wanted);
  }
  if (const int error = bpf_object__load(object_); error != 0) return explain_load_failure(-error);
  program_ = bpf_program__fd(wanted);

  const auto on_trace = [](void* self, void* data, std::size_t size) {
    static_cast<Tracer*>(self)->visit(data);
    static_cast<Tracer*>(self)->drained_bytes_ += size;
    return 0;
  };
  traces_ = ring_buffer__new(bpf_map__fd(ring), on_trace, this, nullptr);
  if (traces_ == nullptr) return fail_errno("cannot map the buffer for traces");
  counter_fit_.add(CounterReading::now());
  settings_ = {.max_nanoseconds = std::min(options.time_limit.value_or(kMaxNanoseconds), kMaxNanoseconds),
               .traced_share = kAllTicks,
               .copies_stacks = options.copies_stacks ? 1U : 0U,
               .permit_series = options.requires_permits ? 1U : 0U,
               .isolates_page_tables = options.isolates_page_tables ? 1U : 0U,
               .wake_bytes = ring_bytes / 2 / growth,
               .counter_line = counter_fit_.line(),
               .processor_facts = read_processor_facts()};
  return send_settings();
}

void Tracer::visit(const void* sent) const {
  if (*static_cast<const std::uint64_t*>(sent) == kSentStack) {
    const auto* header = static_cast<const StackHeader*>(sent);
    visit_stack_(*header, {reinterpret_cast<const std::uint8_t*>(header + 1), header->size});
  } else {
    const auto* header = static_cast<const TraceHeader*>(sent);
    visit_(*header, {reinterpret_cast<const TraceBranch*>(header + 1), header->branch_count});
  }
}

Result<> Tracer::attach_to(const PerfEvent& event) const {
  if (::ioctl(event.descriptor(), PERF_EVENT_IOC_SET_BPF, program_) != 0)
    return fail_errno("cannot attach the BPF program");
  return {};
}

int Tracer::descriptor() const { return ring_buffer__epoll_fd(traces_); }

std::size_t Tracer::drain() {
  drained_bytes_ = 0;
  ring_buffer__consume(traces_);
  return drained_bytes_;
}

void Tracer::steer(double traced_share) {
  settings_.traced_share = static_cast<std::uint64_t>(traced_share * double{kAllTicks});
  counter_fit_.add(CounterReading::now());
  settings_.counter_line = counter_fit_.line();
  if (const Result<> sent = send_settings(); !sent) log_debug("{}", sent.error().message);
}

bool Tracer::set_permit(pid_t pid, std::uint64_t identity) const {
  const FileDescriptor process(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  if (!process.is_open()) return errno == ESRCH || errno == ENOENT;
  const int key = process.get();
  const int error = -bpf_map_update_elem(bpf_object__find_map_fd_by_name(object_, "permits"), &key, &identity, BPF_ANY);
  return error == 0 || error == ENOENT;
}

Result<> Tracer::revoke_all_permits() {
  ++settings_.permit_series;
  return send_settings();
}

Result<> Tracer::send_settings() const {
  const std::uint32_t settings_key = 0;
  if (bpf_map_update_elem(bpf_object__find_map_fd_by_name(object_, "settings"), &settings_key, &settings_, BPF_ANY) !=
      0) {
    return fail_errno("cannot configure the BPF program");
  }
  return {};
}

std::string_view name_of(TraceEnd end) {
  constexpr std::array<std::string_view, kEndNotChosen + 1> kNames = {"lost",
                                                                      "length",
                                                                      "time",
                                                                      "buffers-full",
                                                                      "system-call",
                                                                      "unsupported",
                                                                      "unknown-condition",
                                                                      "unknown-target",
                                                                      "unknown-address",
                                                                      "unreadable",
                                                                      "fault",
                                                                      "code-written",
                                                                      "device-memory",
                                                                      "mappings-unknown",
                                                                      "mappings-busy",
                                                                      "not-permitted",
                                                                      "not-64-bit",
                                                                      "tagged-memory",
                                                                      "not-chosen"};
  return kNames.at(end);
}

std::string_view explain_missing_traces(TraceEnd end) {
  switch (end) {
    case kEndNot64Bit:
      return "The targets run 32-bit code, and it interprets only 64-bit code";
    case kEndTaggedMemory:
      return "The targets check memory tags asynchronously (MTE), and a read of their memory could make them crash";
    case kEndDeviceMemory:
      return "The targets keep reaching device memory, which it never reads";
    case kEndMappingsBusy:
      return "The targets' other threads keep changing their mappings, and it never waits for them";
    case kEndMappingsUnknown:
      return "This kernel keeps a process's mappings in a way that it does not know, so it reads no memory";
    case kEndNotPermitted:
      return "The targets could not be checked against the rules in time";
    default:
      return "Each trace was lost, or ended at its first instruction";
  }
}

}  // namespace cfgprof
