#include "collect/session/surroundings.h"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "base/log.h"
#include "collect/perf/attr.h"
#include "collect/process/cgroup_paths.h"

namespace cfgprof {
namespace {

constexpr std::string_view kHowToGrant = "(Kubernetes: securityContext.capabilities.add; Docker: --cap-add)";

/// The kernel's numbers. Older headers lack the last two.
enum class Capability : std::uint8_t {
  DacOverride = 1,
  DacReadSearch = 2,
  SysPtrace = 19,
  SysAdmin = 21,
  Perfmon = 38,
  CheckpointRestore = 40
};

/// This process's effective user and capabilities.
class Credentials {
 public:
  explicit Credentials(const SystemFiles& system) {
    const std::string status = read_file(system.proc_path("self/status")).value_or("");
    for (const std::string_view line : split_fields(status, "\n")) {
      const std::vector<std::string_view> fields = split_fields(line, " \t");
      if (fields.size() > 2 && fields[0] == "Uid:") is_root_ = fields[2] == "0";
      if (fields.size() > 1 && fields[0] == "CapEff:")
        held_ = parse_number<std::uint64_t>(fields[1], 16).value_or(held_);
    }
  }

  [[nodiscard]] bool is_root() const { return is_root_; }
  [[nodiscard]] bool holds(Capability capability) const { return (held_ >> static_cast<int>(capability) & 1) != 0; }

 private:
  bool is_root_ = false;
  std::uint64_t held_ = ~std::uint64_t{0};
};

bool may_sample_cpus(const Host& host) {
  const std::vector<int> cpus = host.system.online_cpus().value_or(std::vector<int>());
  if (cpus.empty()) return true;
  const auto event = host.kernel.open(idle_attr(), {EventTarget::Kind::Machine}, cpus.front());
  return event || (event.error().system_code != EACCES && event.error().system_code != EPERM);
}

/// Other users are advised to become root, when the first event is refused.
Error explain_refusal_to_root(const SystemFiles& system, const Credentials& own) {
  constexpr int kNeedsSysAdmin = 3;  // on the kernels of Debian and Ubuntu
  const int paranoid = system.perf_event_paranoid().value_or(0);
  if (paranoid >= kNeedsSysAdmin && !own.holds(Capability::SysAdmin)) {
    return {fmt::format(
        "cannot sample without CAP_SYS_ADMIN, since kernel.perf_event_paranoid is {}. Grant it {}, or set that sysctl "
        "to 2 on the host and grant CAP_PERFMON",
        paranoid, kHowToGrant)};
  }
  if (!own.holds(Capability::Perfmon) && !own.holds(Capability::SysAdmin)) {
    return {
        fmt::format("cannot sample without CAP_PERFMON, or CAP_SYS_ADMIN before Linux 5.8. Grant it {}", kHowToGrant)};
  }
  return {
      "cannot sample, since a seccomp filter, a security module or a user namespace refuses perf_event_open. Allow it "
      "(Kubernetes: seccompProfile.type: Unconfined; Docker: --security-opt seccomp=unconfined)"};
}

void warn_of_unreadable_processes(const SystemFiles& system, const Credentials& own) {
  std::vector<std::string_view> missing;
  if (!own.holds(Capability::SysPtrace)) missing.emplace_back("CAP_SYS_PTRACE");
  if (!own.holds(Capability::DacReadSearch) && !own.holds(Capability::DacOverride)) {
    missing.emplace_back("CAP_DAC_READ_SEARCH");
  }
  if (!own.holds(Capability::CheckpointRestore) && !own.holds(Capability::SysAdmin)) {
    missing.emplace_back("CAP_CHECKPOINT_RESTORE");
  }
  if (!missing.empty()) {
    log_warning("the code of some processes cannot be read without {}. Grant {} {}", fmt::join(missing, " and "),
                missing.size() == 1 ? "it" : "them", kHowToGrant);
    return;
  }
  const Result<FileDescriptor> maps = open_file(system.proc_path(1, "maps"), O_RDONLY);
  if (!maps && maps.error().system_code == EACCES) {
    log_warning(
        "the code of other processes cannot be read, since a security module refuses /proc/1/maps. Allow it "
        "(Kubernetes: appArmorProfile.type: Unconfined, or seLinuxOptions.type: spc_t; Docker: --security-opt "
        "apparmor=unconfined)");
  }
}

bool has_own_pid_namespace(const SystemFiles& system) {
  constexpr std::string_view kInitial = "pid:[4026531836]";  // the same on every machine
  std::error_code unreadable;
  return std::filesystem::read_symlink(system.proc_path("self/ns/pid"), unreadable) != kInitial && !unreadable;
}

Result<> check_cgroup_paths(const SystemFiles& system, const ProcessRules& rules) {
  constexpr std::string_view kCause =
      "this cgroup namespace hides the paths of other processes' cgroups. Mount the host's /sys/fs/cgroup read-only at "
      "/sys/fs/cgroup (Kubernetes: a hostPath volume; Docker: --cgroupns host does too)";
  if (!CgroupPaths(system).are_hidden()) return {};
  if (rules.include.needs_cgroup() || rules.exclude.needs_cgroup()) {
    return fail("the rules cannot be kept, since {}", kCause);
  }
  log_warning("samples will have no unit, container or pod, since {}", kCause);
  return {};
}

}  // namespace

Result<> check_surroundings(const Host& host, const CollectOptions& options) {
  const bool is_whole_machine = options.pids.empty() && options.cgroups.empty();
  const bool samples_others = is_whole_machine || !options.cgroups.empty();
  const Credentials own(host.system);
  if (samples_others && !may_sample_cpus(host)) {
    if (own.is_root()) return Failure(explain_refusal_to_root(host.system, own));
    return check_cgroup_paths(host.system, options.rules);
  }
  RETURN_IF_ERROR(check_cgroup_paths(host.system, options.rules));
  if (is_whole_machine && has_own_pid_namespace(host.system)) {
    log_warning(
        "only this container's processes are profiled, since it has a pid namespace of its own. Give it the host's "
        "(Kubernetes: hostPID: true; Docker: --pid host)");
  }
  if (samples_others) warn_of_unreadable_processes(host.system, own);
  return {};
}

}  // namespace cfgprof
