#include "base/confinement/privileges.h"

#include <grp.h>
#include <linux/securebits.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <memory>
#include <type_traits>
#include <vector>

namespace cfgprof {
namespace {

using CapabilitySets = std::unique_ptr<std::remove_pointer_t<cap_t>, decltype(&cap_free)>;

const uid_t kStartingUser = ::geteuid();

bool holds_capability(cap_value_t capability) {
  const CapabilitySets held(::cap_get_proc(), cap_free);
  cap_flag_value_t value = CAP_CLEAR;
  ::cap_get_flag(held.get(), capability, CAP_EFFECTIVE, &value);
  return value == CAP_SET;
}

/// Afterwards uid 0 gets no capabilities at exec, and neither a change of user nor access(2) clears any.
bool decouple_capabilities_from_uid() {
  constexpr unsigned kBits =
      SECBIT_NOROOT | SECBIT_NOROOT_LOCKED | SECBIT_NO_SETUID_FIXUP | SECBIT_NO_SETUID_FIXUP_LOCKED;
  return ::cap_set_secbits(::cap_get_secbits() | kBits) == 0;
}

bool change_user(const User& user) {
  int parent_death_signal = 0;  // the kernel clears it when the user changes
  ::prctl(PR_GET_PDEATHSIG, &parent_death_signal);
  const std::vector<gid_t> groups = user.id == kNobody.id ? std::vector<gid_t>() : groups_of(user);
  const bool changed = ::setgroups(groups.size(), groups.data()) == 0 &&
                       ::setresgid(user.group, user.group, user.group) == 0 &&
                       ::setresuid(user.id, user.id, user.id) == 0;
  ::prctl(PR_SET_PDEATHSIG, parent_death_signal);
  return changed;
}

}  // namespace

Result<> drop_privileges(const KeptPrivileges& kept) {
  const bool reads = kept.reading_any_file && holds_capability(CAP_DAC_READ_SEARCH);
  const bool binds = kept.low_ports && holds_capability(CAP_NET_BIND_SERVICE);
  // Unless they are decoupled, changing the user would clear the capabilities that are to be kept.
  const bool may_change_user = decouple_capabilities_from_uid() || (!reads && !binds);
  const bool changed = may_change_user && kept.user && kept.user->id != ::geteuid() && holds_capability(CAP_SETUID) &&
                       change_user(*kept.user);

  const CapabilitySets sets(::cap_init(), cap_free);
  const auto keep = [&](cap_value_t capability, cap_flag_t set) {
    ::cap_set_flag(sets.get(), set, 1, &capability, CAP_SET);
  };
  for (const cap_flag_t set : {CAP_PERMITTED, CAP_EFFECTIVE}) {
    if (reads) keep(CAP_DAC_READ_SEARCH, set);
    if (binds) keep(CAP_NET_BIND_SERVICE, set);
  }
  // Programs that this process runs inherit the capability, since they may be installed where only root can read. It
  // also keeps the new user's other processes from tracing them.
  if (reads && changed) keep(CAP_DAC_READ_SEARCH, CAP_INHERITABLE);
  if (::cap_set_proc(sets.get()) != 0) return fail_errno("cannot drop capabilities");
  if (reads && changed) ::cap_set_ambient(CAP_DAC_READ_SEARCH, CAP_SET);

  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return fail_errno("cannot give up privileges");
  ::prctl(PR_SET_DUMPABLE, 0);
  return {};
}

bool is_root_who_reads_any_file() { return ::geteuid() == 0 && holds_capability(CAP_DAC_READ_SEARCH); }

bool is_root_who_stops_any_process() { return ::geteuid() == 0 && holds_capability(CAP_KILL); }

uid_t starting_user() { return kStartingUser; }

}  // namespace cfgprof
