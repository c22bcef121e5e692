#include "collect/perf/refusal.h"

#include <algorithm>

namespace cfgprof {
namespace {

// From this value of kernel.perf_event_paranoid on, Debian's kernels refuse all events without CAP_SYS_ADMIN.
constexpr int kForbidsAll = 3;

std::string subject_of(EventTarget target) {
  if (target.kind == EventTarget::Kind::Cgroup) return "a cgroup";
  if (target.kind == EventTarget::Kind::Machine) return "the whole machine";
  return target.handle == 0 ? "any process" : fmt::format("process {}", target.handle);
}

std::string permission_advice(EventTarget target, std::optional<int> paranoid) {
  const std::string setting =
      "kernel.perf_event_paranoid is " + (paranoid ? std::to_string(*paranoid) : std::string("unreadable"));
  if (paranoid >= kForbidsAll) {
    return setting +
           ", which forbids all sampling without CAP_SYS_ADMIN. Run as root (sudo), or let users sample their own "
           "processes: sudo sysctl kernel.perf_event_paranoid=2";
  }
  if (target.kind != EventTarget::Kind::Thread) {
    return setting + ", and above 0 this needs CAP_PERFMON. Run as root (sudo), or name a command or a pid of your own";
  }
  if (target.handle != 0) {
    return setting +
           ", but a process that is another user's, or is set-user-ID, needs CAP_PERFMON at any value. Run as root "
           "(sudo), or as the process's owner";
  }
  return setting +
         ", so the likely cause is a seccomp filter or a security module, as in a container. Allow perf_event_open "
         "there (Docker: --cap-add PERFMON; systemd: SystemCallFilter=perf_event_open)";
}

std::string advice(int code, EventTarget target, std::optional<int> paranoid) {
  switch (code) {
    case EACCES:
    case EPERM:
      return permission_advice(target, paranoid);
    case ENOSYS:
      return "This kernel or sandbox has no perf events. Use a kernel built with CONFIG_PERF_EVENTS, and allow "
             "perf_event_open in any seccomp filter";
    case EMFILE:
      return "Each thread takes two descriptors for each CPU. Raise the hard limit (ulimit -Hn), or sample its cgroup";
    default:
      return {};
  }
}

constexpr std::string_view kBareMetal = "Branch records nearly always need a bare-metal machine";

std::string_view where_to_get_branch_records(const Processor& processor) {
  if (processor.is_virtual) return kBareMetal;
  if (processor.is_zen3()) {
    return "On Zen 3 they need a CPU with BRS (EPYC 7003), and Linux 5.19 or later built with "
           "CONFIG_PERF_EVENTS_AMD_BRS";
  }
  if (processor.vendor == Processor::Vendor::Amd) return "They need Zen 4 or later, and Linux 6.1 or later";
  if (processor.vendor == Processor::Vendor::Intel) return "A kernel that is newer than the CPU should offer its LBR";
  return "On Arm they need bare metal, a core with BRBE, and Linux 6.17 or later built with CONFIG_ARM64_BRBE";
}

std::string explain_unsupported(const Processor& processor, const Source& source) {
  if (source.kind == SourceKind::Hardware) {
    if (std::ranges::count(processor.pmus, 0U, &CorePmu::branch_depth) != 0) {
      return fmt::format("the CPU has performance counters, but the kernel offers no branch records. {}",
                         where_to_get_branch_records(processor));
    }
    if (processor.is_zen3() && source.unit != PeriodUnit::TakenBranches) {
      return fmt::format("Zen 3 records branches (BRS) only while it samples taken branches, not {}. Leave out --event",
                         source.event);
    }
  }
  return fmt::format(
      "the kernel cannot sample {}{} on this CPU. Name another event with --event, or use --source timer", source.event,
      source.kind == SourceKind::Hardware ? " with branch records" : "");
}

}  // namespace

Error explain_refusal(Error error, EventTarget target, std::optional<int> paranoid) {
  const std::string remedy = advice(error.system_code, target, paranoid);
  error.message =
      fmt::format("cannot sample {} ({}){}{}", subject_of(target), error.message, remedy.empty() ? "" : ". ", remedy);
  return error;
}

std::string explain_missing_pmu(const Processor& processor, SourceKind kind) {
  if (!processor.is_virtual) {
    return "the kernel offers no performance counters. In a virtual machine the hypervisor must pass them on; "
           "otherwise the kernel may be older than the CPU";
  }
  return fmt::format(
      "this virtual machine has no performance counters. {}",
      kind == SourceKind::Hardware ? kBareMetal : "Turn on its virtual PMU, or pick an instance type that has one");
}

Error explain_pmu_refusal(Error error, const Processor& processor, const Source& source) {
  switch (error.system_code) {
    case ENOENT:
    case ENODEV:
    case EINVAL:
    case EOPNOTSUPP:
      error.message = explain_unsupported(processor, source);
      break;
    case EBUSY:
      error.message = "another tool, such as a tracer that uses Intel PT, holds the hardware. End it and try again";
      break;
    default:
      break;
  }
  return error;
}

}  // namespace cfgprof
