#include "base/process/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "base/text_fields.h"

namespace cfgprof {
namespace {

/// The descriptors that would survive an exec: those that this process inherited itself. glibc can close a whole range
/// for a child only since 2.34.
Result<std::vector<int>> inheritable_descriptors() {
  std::error_code unreadable;
  std::vector<int> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", unreadable)) {
    const int descriptor = parse_number<int>(entry.path().filename().native()).value_or(-1);
    if (::fcntl(descriptor, F_GETFD) == 0) found.push_back(descriptor);
  }
  if (unreadable) return fail("cannot start a program, since /proc/self/fd is not readable; mount /proc");
  return found;
}

int spawn(const Subprocess::Options& options, const std::vector<FileDescriptor>& staged,
          const std::vector<int>& inheritable, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  int number = 0;
  for (const FileDescriptor& descriptor : staged) {
    if (descriptor.is_open()) {
      ::posix_spawn_file_actions_adddup2(&actions, descriptor.get(), number++);
    } else {
      ::posix_spawn_file_actions_addopen(&actions, number++, "/dev/null", O_RDWR, 0);
    }
  }
  for (const int descriptor : inheritable) {
    if (descriptor >= number) ::posix_spawn_file_actions_addclose(&actions, descriptor);
  }

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<char*> arguments;
  arguments.reserve(options.arguments.size() + 1);
  for (const std::string& argument : options.arguments) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  std::array<char*, 1> no_environment{nullptr};
  const char* program = options.program.empty() ? arguments.front() : options.program.c_str();
  const int code = ::posix_spawnp(&pid, program, &actions, &attributes, arguments.data(),
                                  options.inherit_environment ? environ : no_environment.data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  return code;
}

}  // namespace

Result<Subprocess> Subprocess::start(const Options& options) {
  // Copy the descriptors to numbers above the child's first, so that no dup2 overwrites one that is still to be moved.
  const auto first_spare = static_cast<int>(options.descriptors.size());
  std::vector<FileDescriptor> staged;
  for (const int descriptor : options.descriptors) {
    staged.emplace_back(descriptor < 0 ? -1 : ::fcntl(descriptor, F_DUPFD_CLOEXEC, first_spare));
    if (descriptor >= 0 && !staged.back().is_open()) return fail_errno("cannot run {}", options.arguments.front());
  }
  ASSIGN_OR_RETURN(const std::vector<int> inheritable, inheritable_descriptors());
  pid_t pid = 0;
  if (const int code = spawn(options, staged, inheritable, pid); code != 0) {
    return fail_with_code(code, "cannot run " + options.arguments.front());
  }
  FileDescriptor handle(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
  if (!handle.is_open()) {
    const Failure failure = fail_errno("cannot watch {}", options.arguments.front());
    ::kill(pid, SIGKILL);
    ::waitpid(pid, nullptr, 0);
    return failure;
  }
  return Subprocess(pid, std::move(handle));
}

Subprocess& Subprocess::operator=(Subprocess&& other) noexcept {
  Subprocess replaced(std::move(*this));
  pid_ = other.pid_;
  handle_ = std::move(other.handle_);
  status_ = other.status_;
  return *this;
}

Subprocess::~Subprocess() {
  if (!handle_.is_open()) return;
  signal(SIGKILL);
  // A child that has changed its user may not accept our signals, so the wait is bounded.
  wait(std::chrono::seconds(5));
}

void Subprocess::signal(int number) const {
  if (handle_.is_open()) ::kill(pid_, number);
}

std::optional<int> Subprocess::wait(std::chrono::milliseconds limit) {
  if (!handle_.is_open()) return status_;
  pollfd exited{.fd = handle_.get(), .events = POLLIN};
  if (TEMP_FAILURE_RETRY(::poll(&exited, 1, static_cast<int>(limit.count()))) <= 0) return std::nullopt;
  int wait_status = 0;
  ::waitpid(pid_, &wait_status, 0);
  handle_.close();
  status_ = shell_status(wait_status);
  return status_;
}

Result<ProgramOutput> run_program(const std::vector<std::string>& arguments, std::string_view input,
                                  std::chrono::milliseconds limit) {
  // Files in memory, unlike pipes, never make either side wait for the other.
  ASSIGN_OR_RETURN(const FileDescriptor in, make_memory_file("stdin"));
  ASSIGN_OR_RETURN(const FileDescriptor out, make_memory_file("stdout"));
  ASSIGN_OR_RETURN(const FileDescriptor err, make_memory_file("stderr"));
  RETURN_IF_ERROR(write_all(in.get(), input));
  ::lseek(in.get(), 0, SEEK_SET);

  ASSIGN_OR_RETURN(Subprocess child,
                   Subprocess::start({.arguments = arguments, .descriptors = {in.get(), out.get(), err.get()}}));
  const std::optional<int> status = child.wait(limit);
  if (!status) {
    return Failure(Error{
        fmt::format("{} did not finish within {:g} s", arguments.front(), std::chrono::duration<double>(limit).count()),
        ETIMEDOUT});
  }
  ProgramOutput output{.status = *status};
  ASSIGN_OR_RETURN(output.out, read_file(path_of_descriptor(out)));
  ASSIGN_OR_RETURN(output.err, read_file(path_of_descriptor(err)));
  return output;
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace cfgprof
