#include "base/process/confinement.h"

#include <seccomp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <optional>

#include "base/confinement/privileges.h"

namespace cfgprof {
namespace {

void limit_resources() {
  const rlimit none{0, 0};
  ::setrlimit(RLIMIT_CORE, &none);
#ifndef CFGPROF_SANITIZED  // sanitizers reserve terabytes
  const rlimit memory{kConfinedMemoryBytes, kConfinedMemoryBytes};
  ::setrlimit(RLIMIT_DATA, &memory);  // refused only if the limit is lower already
#endif
}

Result<> filter_system_calls() {
  constexpr std::array kAllowed{
      SCMP_SYS(brk),          SCMP_SYS(clock_gettime), SCMP_SYS(close),           SCMP_SYS(exit),
      SCMP_SYS(exit_group),   SCMP_SYS(fcntl),         SCMP_SYS(fstat),           SCMP_SYS(futex),
      SCMP_SYS(getpid),       SCMP_SYS(gettid),        SCMP_SYS(lseek),           SCMP_SYS(madvise),
      SCMP_SYS(mmap),         SCMP_SYS(mprotect),      SCMP_SYS(mremap),          SCMP_SYS(munmap),
      SCMP_SYS(newfstatat),   SCMP_SYS(poll),          SCMP_SYS(ppoll),           SCMP_SYS(pread64),
      SCMP_SYS(read),         SCMP_SYS(recvmsg),       SCMP_SYS(restart_syscall), SCMP_SYS(rt_sigprocmask),
      SCMP_SYS(rt_sigreturn), SCMP_SYS(sendmsg)};
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(::seccomp_init(SCMP_ACT_ERRNO(EPERM)),
                                                                 seccomp_release);
  if (!filter) return fail("cannot make a system call filter");
  for (const int call : kAllowed) ::seccomp_rule_add(filter.get(), SCMP_ACT_ALLOW, call, 0);
#ifdef CFGPROF_SANITIZED  // UBSan tries an address by writing it to a pipe
  for (const int call : {SCMP_SYS(pipe2), SCMP_SYS(write)}) ::seccomp_rule_add(filter.get(), SCMP_ACT_ALLOW, call, 0);
#endif
  if (const int code = ::seccomp_load(filter.get()); code != 0)
    return fail_with_code(-code, "cannot filter system calls");
  return {};
}

}  // namespace

Result<> confine_this_process() {
  ::setsid();  // Ctrl-C is for the parent, which still needs us for its last flush
  // The parent holds what we hold, and must be able to stop us. Where the user stays, the filter alone keeps files out
  // of reach.
  RETURN_IF_ERROR(drop_privileges({.user = is_root_who_stops_any_process() ? std::optional(kNobody) : std::nullopt}));
  limit_resources();
  return filter_system_calls();
}

}  // namespace cfgprof
