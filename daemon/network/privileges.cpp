#include "network/privileges.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <memory>

#include "base/confinement.h"
#include "base/file.h"

namespace cfgprof {
namespace {

/// It also sets no_new_privs, without which root would get its capabilities back at exec.
Result<> refuse_calls(std::initializer_list<int> calls) {
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(::seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
  if (!filter) return fail("cannot make a system call filter");
  for (const int call : calls) ::seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(EPERM), call, 0);
  const int code = ::seccomp_load(filter.get());
  if (code != 0) return fail_with_code(-code, "cannot filter system calls");
  return {};
}

}  // namespace

Result<> become_unprivileged(const char* name) {
  ::setsid();  // Ctrl-C is for the collector, whose last flush is still to be shipped
  ::prctl(PR_SET_NAME, name);
  if (const auto score = open_file("/proc/self/oom_score_adj", O_WRONLY)) std::ignore = write_all(score->get(), "500");
  const std::unique_ptr<std::remove_pointer_t<cap_t>, decltype(&cap_free)> none(::cap_init(), cap_free);
  if (::cap_set_proc(none.get()) != 0) return fail_errno("cannot drop capabilities");
  ::prctl(PR_SET_DUMPABLE, 0);
  return refuse_calls({SCMP_SYS(bpf), SCMP_SYS(perf_event_open), SCMP_SYS(ptrace), SCMP_SYS(process_vm_readv),
                       SCMP_SYS(process_vm_writev), SCMP_SYS(io_uring_setup)});
}

Result<> become_offline() {
#ifndef CFGPROF_SANITIZED  // sanitizers reserve terabytes
  const rlimit memory{kConfinedMemoryBytes, kConfinedMemoryBytes};
  ::setrlimit(RLIMIT_DATA, &memory);  // refused only if the limit is lower already
#endif
  return refuse_calls({SCMP_SYS(socket), SCMP_SYS(execve), SCMP_SYS(execveat), SCMP_SYS(kill), SCMP_SYS(tkill),
                       SCMP_SYS(tgkill), SCMP_SYS(rt_sigqueueinfo), SCMP_SYS(rt_tgsigqueueinfo),
                       SCMP_SYS(pidfd_send_signal)});
}

}  // namespace cfgprof
