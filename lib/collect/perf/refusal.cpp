#include "collect/perf/refusal.h"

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

}  // namespace

Error explain_refusal(Error error, EventTarget target, std::optional<int> paranoid) {
  const std::string remedy = advice(error.system_code, target, paranoid);
  error.message =
      fmt::format("cannot sample {} ({}){}{}", subject_of(target), error.message, remedy.empty() ? "" : ". ", remedy);
  return error;
}

}  // namespace cfgprof
