#include "base/confinement/seccomp_filters.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdint>
#include <initializer_list>
#include <memory>

namespace cfgprof {
namespace {

/// Builds a seccomp filter that takes one action on the listed system calls, and another on the rest.
class CallFilter {
 public:
  CallFilter(std::uint32_t default_action, std::uint32_t listed_action)
      : context_(::seccomp_init(default_action), seccomp_release), listed_action_(listed_action) {}

  void add(std::initializer_list<int> calls) {
    for (const int call : calls) add_if(call, {});
  }
  void add_if(int call, std::initializer_list<scmp_arg_cmp> conditions) {
    if (code_ != 0) return;
    code_ = ::seccomp_rule_add_array(context_.get(), listed_action_, call, static_cast<unsigned>(conditions.size()),
                                     conditions.begin());
  }

  /// Before Linux 5.16, loading a filter otherwise turns off speculative store bypass, which slows parsing down.
  void keep_speculation() { ::seccomp_attr_set(context_.get(), SCMP_FLTATR_CTL_SSB, 1); }

  Result<> load() {
    if (code_ == 0) code_ = ::seccomp_load(context_.get());
    if (code_ != 0) return fail_with_code(-code_, "cannot filter system calls");
    return {};
  }

 private:
  std::unique_ptr<void, decltype(&seccomp_release)> context_;
  std::uint32_t listed_action_;
  int code_ = 0;  // libseccomp's first error, as a negative errno
};

scmp_arg_cmp bits_are(unsigned argument, std::uint32_t mask, std::uint64_t value) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

scmp_arg_cmp int_is(unsigned argument, std::uint64_t value) { return bits_are(argument, UINT32_MAX, value); }

scmp_arg_cmp is_not(unsigned argument, std::uint64_t value) { return {argument, SCMP_CMP_NE, value, 0}; }

// clang-format off
void allow_computing(CallFilter& filter) {
  filter.add({SCMP_SYS(brk), SCMP_SYS(madvise), SCMP_SYS(membarrier), SCMP_SYS(mmap), SCMP_SYS(mprotect),
              SCMP_SYS(mremap), SCMP_SYS(munmap)});
  filter.add({SCMP_SYS(clock_getres), SCMP_SYS(clock_gettime), SCMP_SYS(clock_nanosleep), SCMP_SYS(gettimeofday),
              SCMP_SYS(nanosleep), SCMP_SYS(time)});
  filter.add({SCMP_SYS(getcpu), SCMP_SYS(getegid), SCMP_SYS(geteuid), SCMP_SYS(getgid), SCMP_SYS(getgroups),
              SCMP_SYS(getpid), SCMP_SYS(getrandom), SCMP_SYS(getrusage), SCMP_SYS(gettid), SCMP_SYS(getuid),
              SCMP_SYS(prctl), SCMP_SYS(sched_getaffinity), SCMP_SYS(sysinfo), SCMP_SYS(uname)});
  filter.add_if(SCMP_SYS(prlimit64), {int_is(0, 0)});  // of this process
}

void allow_threads_and_signals(CallFilter& filter) {
  filter.add({SCMP_SYS(exit), SCMP_SYS(exit_group), SCMP_SYS(futex), SCMP_SYS(rseq), SCMP_SYS(sched_yield),
              SCMP_SYS(set_robust_list), SCMP_SYS(wait4)});
  filter.add({SCMP_SYS(restart_syscall), SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn),
              SCMP_SYS(sigaltstack), SCMP_SYS(signalfd4)});
  // clone3 is left out, since a filter cannot see its flags. glibc then falls back to clone.
  filter.add_if(SCMP_SYS(clone), {bits_are(0, CLONE_THREAD, CLONE_THREAD)});
  filter.add_if(SCMP_SYS(tgkill), {int_is(0, ::getpid())});  // for abort()
}

void allow_files(CallFilter& filter) {
  filter.add({SCMP_SYS(access), SCMP_SYS(faccessat), SCMP_SYS(faccessat2), SCMP_SYS(fstat), SCMP_SYS(fstatfs),
              SCMP_SYS(getcwd), SCMP_SYS(getdents64), SCMP_SYS(getxattr), SCMP_SYS(lstat), SCMP_SYS(newfstatat),
              SCMP_SYS(readlink), SCMP_SYS(readlinkat), SCMP_SYS(stat), SCMP_SYS(statfs), SCMP_SYS(statx),
              SCMP_SYS(unlink), SCMP_SYS(unlinkat)});
  filter.add({SCMP_SYS(close), SCMP_SYS(copy_file_range), SCMP_SYS(dup), SCMP_SYS(dup2), SCMP_SYS(dup3),
              SCMP_SYS(fadvise64), SCMP_SYS(fallocate), SCMP_SYS(fdatasync), SCMP_SYS(flock), SCMP_SYS(fsync),
              SCMP_SYS(ftruncate), SCMP_SYS(lseek), SCMP_SYS(pread64), SCMP_SYS(pwrite64), SCMP_SYS(read),
              SCMP_SYS(readv), SCMP_SYS(recvfrom), SCMP_SYS(sendfile), SCMP_SYS(sendto), SCMP_SYS(write),
              SCMP_SYS(writev)});
  filter.add({SCMP_SYS(eventfd2), SCMP_SYS(memfd_create), SCMP_SYS(pipe), SCMP_SYS(pipe2), SCMP_SYS(poll),
              SCMP_SYS(ppoll), SCMP_SYS(pselect6), SCMP_SYS(select)});
  filter.add({SCMP_SYS(recvmsg)});  // for a child's `Channel`
  // Before Linux 6.2 Landlock lets a file that is opened for reading be truncated.
  filter.add_if(SCMP_SYS(openat), {bits_are(2, O_ACCMODE | O_TRUNC, O_RDONLY)});
  for (const int mode : {O_WRONLY, O_RDWR}) filter.add_if(SCMP_SYS(openat), {bits_are(2, O_ACCMODE, mode)});
  // Not F_SETOWN, which sends signals.
  for (const int request : {F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK, F_SETLK, F_SETLKW}) {
    filter.add_if(SCMP_SYS(fcntl), {int_is(1, request)});
  }
  constexpr std::uint32_t kTcgets2 = 0x802c542a;  // glibc 2.42 asks with it; its header clashes with <termios.h>
  for (const auto request : std::initializer_list<std::uint32_t>{TCGETS, kTcgets2, TIOCGWINSZ, FIOCLEX, FIONBIO, FIONREAD}) {
    filter.add_if(SCMP_SYS(ioctl), {int_is(1, request)});
  }
}

/// Includes the calls that Graphviz, llvm-mca and a shell script that wraps either of them make.
void allow_programs(CallFilter& filter) {
  filter.add({SCMP_SYS(close_range), SCMP_SYS(execve), SCMP_SYS(fork), SCMP_SYS(kill), SCMP_SYS(pidfd_open),
              SCMP_SYS(vfork), SCMP_SYS(waitid)});
  filter.add({SCMP_SYS(arch_prctl), SCMP_SYS(chdir), SCMP_SYS(fchdir), SCMP_SYS(getpgrp), SCMP_SYS(getppid),
              SCMP_SYS(getresgid), SCMP_SYS(getresuid), SCMP_SYS(rt_sigsuspend), SCMP_SYS(set_tid_address),
              SCMP_SYS(times), SCMP_SYS(umask)});
  filter.add_if(SCMP_SYS(getpgid), {int_is(0, 0)});  // for Arm, which has no getpgrp
  // Only user namespaces need refusing: creating any other kind requires a capability.
  filter.add_if(SCMP_SYS(clone), {bits_are(0, CLONE_THREAD | CLONE_NEWUSER, 0)});
  // For programs that are linked with musl.
  filter.add_if(SCMP_SYS(open), {bits_are(1, O_ACCMODE | O_TRUNC, O_RDONLY)});
  for (const int mode : {O_WRONLY, O_RDWR}) filter.add_if(SCMP_SYS(open), {bits_are(1, O_ACCMODE, mode)});
}

void allow_network(CallFilter& filter) {
  filter.add({SCMP_SYS(accept), SCMP_SYS(accept4), SCMP_SYS(bind), SCMP_SYS(connect), SCMP_SYS(getpeername),
              SCMP_SYS(getsockname), SCMP_SYS(getsockopt), SCMP_SYS(listen), SCMP_SYS(sendmmsg),
              SCMP_SYS(sendmsg), SCMP_SYS(setsockopt), SCMP_SYS(shutdown)});
  filter.add({SCMP_SYS(epoll_create1), SCMP_SYS(epoll_ctl), SCMP_SYS(epoll_pwait), SCMP_SYS(epoll_wait)});
  for (const int family : {AF_INET, AF_INET6}) filter.add_if(SCMP_SYS(socket), {int_is(0, family)});
  filter.add_if(SCMP_SYS(socket), {int_is(0, AF_NETLINK), int_is(2, NETLINK_ROUTE)});  // for getaddrinfo
  // libcurl wakes itself through a socket pair. A datagram pair is refused, since it could send to any address.
  constexpr std::uint32_t kTypeBits = 0xf;
  filter.add_if(SCMP_SYS(socketpair), {bits_are(1, kTypeBits, SOCK_STREAM)});
}

void allow_file_cache(CallFilter& filter) {
  filter.add({SCMP_SYS(mkdir), SCMP_SYS(mkdirat), SCMP_SYS(rename), SCMP_SYS(renameat), SCMP_SYS(rmdir),
              SCMP_SYS(utimensat)});
}
// clang-format on

}  // namespace

Result<> allow_only_sandbox_calls() {
  CallFilter filter(SCMP_ACT_ERRNO(EPERM), SCMP_ACT_ALLOW);
  filter.add(
      {SCMP_SYS(brk), SCMP_SYS(madvise), SCMP_SYS(mmap), SCMP_SYS(mprotect), SCMP_SYS(mremap), SCMP_SYS(munmap)});
  filter.add({SCMP_SYS(clock_gettime), SCMP_SYS(exit), SCMP_SYS(exit_group), SCMP_SYS(futex), SCMP_SYS(getpid),
              SCMP_SYS(gettid), SCMP_SYS(restart_syscall), SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn)});
  filter.add({SCMP_SYS(close), SCMP_SYS(fcntl), SCMP_SYS(fstat), SCMP_SYS(lseek), SCMP_SYS(newfstatat), SCMP_SYS(poll),
              SCMP_SYS(ppoll), SCMP_SYS(pread64), SCMP_SYS(read), SCMP_SYS(recvmsg), SCMP_SYS(sendto)});
#ifdef CFGPROF_SANITIZED  // UBSan tests an address by writing it to a pipe
  filter.add({SCMP_SYS(pipe2), SCMP_SYS(write)});
#endif
  return filter.load();
}

Result<> allow_only_reader_calls(const ExtraCalls& extra) {
  // With ENOSYS, libraries fall back from a new call to an older one.
  CallFilter filter(SCMP_ACT_ERRNO(ENOSYS), SCMP_ACT_ALLOW);
  filter.keep_speculation();
  allow_computing(filter);
  allow_threads_and_signals(filter);
  allow_files(filter);
  bool runs_programs = extra.programs;
#ifdef CFGPROF_SANITIZED  // LeakSanitizer traces the process from a child, and a report runs a symboliser
  runs_programs = true;
  filter.add({SCMP_SYS(ptrace), SCMP_SYS(getdents), SCMP_SYS(getrlimit), SCMP_SYS(setrlimit)});
#endif
  if (runs_programs) allow_programs(filter);
  if (extra.network) allow_network(filter);
  if (extra.file_cache) allow_file_cache(filter);
  return filter.load();
}

Result<> refuse_calls_on_other_processes() {
  CallFilter filter(SCMP_ACT_ALLOW, SCMP_ACT_ERRNO(EPERM));
  filter.keep_speculation();
  filter.add({SCMP_SYS(bpf), SCMP_SYS(perf_event_open), SCMP_SYS(ptrace), SCMP_SYS(process_vm_readv),
              SCMP_SYS(process_vm_writev), SCMP_SYS(io_uring_setup)});
  filter.add({SCMP_SYS(kill), SCMP_SYS(tkill), SCMP_SYS(pidfd_send_signal), SCMP_SYS(rt_sigqueueinfo),
              SCMP_SYS(rt_tgsigqueueinfo)});
  filter.add_if(SCMP_SYS(tgkill), {is_not(0, ::getpid())});
  filter.add_if(SCMP_SYS(prlimit64), {is_not(0, 0)});  // a process is killed at its limit of CPU time
  // A descriptor's owner is sent a signal when it is ready.
  for (const int request : {F_SETOWN, F_SETOWN_EX}) filter.add_if(SCMP_SYS(fcntl), {int_is(1, request)});
  for (const int request : {FIOSETOWN, SIOCSPGRP}) filter.add_if(SCMP_SYS(ioctl), {int_is(1, request)});
  return filter.load();
}

}  // namespace cfgprof
