#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <map>

#include "base/confinement/seccomp_filters.h"
#include "base/process/subprocess.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

/// The errno that `call` gets in a child of this process, or zero.
int error_in_child(const std::function<long()>& call, bool is_filtered) {
  const pid_t child = ::fork();
  if (child == 0) {
    if (is_filtered && !refuse_calls_on_other_processes()) ::_exit(ENOSYS);
    ::_exit(call() == 0 ? 0 : errno);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  return shell_status(status);
}

TEST_CASE("the daemon's children cannot signal another process of their user") {
  // Signal 0 is checked like any other, and delivers nothing.
  pid_t own = ::getpid();
  siginfo_t queued{};
  queued.si_code = SI_QUEUE;
  const auto new_socket = [] { return ::socket(AF_UNIX, SOCK_STREAM, 0); };
  const f_owner_ex owner{F_OWNER_PID, own};
  rlimit limit{};
  const std::map<std::string, std::function<long()>> calls{
      {"kill", [&] { return ::kill(own, 0); }},
      {"tkill", [&] { return ::syscall(SYS_tkill, own, 0); }},
      {"tgkill", [&] { return ::syscall(SYS_tgkill, own, own, 0); }},
      {"sigqueue", [&] { return ::sigqueue(own, 0, {}); }},
      {"tgsigqueue", [&] { return ::syscall(SYS_rt_tgsigqueueinfo, own, own, 0, &queued); }},
      {"pidfd", [&] { return ::syscall(SYS_pidfd_send_signal, ::syscall(SYS_pidfd_open, own, 0), 0, nullptr, 0); }},
      {"prlimit", [&] { return ::prlimit(own, RLIMIT_CPU, nullptr, &limit); }},
      {"F_SETOWN", [&] { return ::fcntl(new_socket(), F_SETOWN, own); }},
      {"F_SETOWN_EX", [&] { return ::fcntl(new_socket(), F_SETOWN_EX, &owner); }},
      {"FIOSETOWN", [&] { return ::ioctl(new_socket(), FIOSETOWN, &own); }},
      {"SIOCSPGRP", [&] { return ::ioctl(new_socket(), SIOCSPGRP, &own); }}};
  for (const auto& call : calls) {
    INFO(call.first);
    CHECK(error_in_child(call.second, /*is_filtered=*/false) == 0);
    CHECK(error_in_child(call.second, /*is_filtered=*/true) == EPERM);
  }
  CHECK(error_in_child([] { return ::raise(SIGURG); }, /*is_filtered=*/true) == 0);
}

}  // namespace
}  // namespace cfgprof::test
