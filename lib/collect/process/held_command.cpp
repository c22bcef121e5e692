#include "collect/process/held_command.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process/subprocess.h"

namespace cfgprof {
namespace {

constexpr int kNotRun = 127;

/// The parent has other threads, so nothing here may allocate or lock.
[[noreturn]] void run_child(int channel, char* const* arguments, const sigset_t& mask,
                            const struct sigaction& child_action) {
  char go = 0;
  if (TEMP_FAILURE_RETRY(::read(channel, &go, 1)) != 1) ::_exit(kNotRun);
  ::sigaction(SIGCHLD, &child_action, nullptr);
  ::pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  ::execvp(arguments[0], arguments);
  const int code = errno;
  ::send(channel, &code, sizeof code, MSG_NOSIGNAL);
  ::_exit(kNotRun);
}

}  // namespace

Result<std::unique_ptr<HeldCommand>> HeldCommand::start(const std::vector<std::string>& arguments,
                                                        const sigset_t& signal_mask) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) pointers.push_back(const_cast<char*>(argument.c_str()));
  pointers.push_back(nullptr);

  ASSIGN_OR_RETURN(SocketPair sockets, make_socket_pair());
  std::unique_ptr<HeldCommand> command(new HeldCommand);
  command->name_ = arguments.front();
  command->channel_ = std::move(sockets.parent_end);
  // Were SIGCHLD ignored, the kernel would discard the exit status.
  const struct sigaction default_action{};
  ::sigaction(SIGCHLD, &default_action, &command->earlier_child_action_);

  command->pid_ = ::fork();
  if (command->pid_ < 0) return fail_errno("cannot start {}", command->name_);
  if (command->pid_ == 0) {
    command->channel_.close();
    run_child(sockets.child_end.get(), pointers.data(), signal_mask, command->earlier_child_action_);
  }
  return command;
}

HeldCommand::~HeldCommand() {
  if (pid_ > 0 && !running_) {
    ::kill(pid_, SIGKILL);
    wait();
  }
  ::sigaction(SIGCHLD, &earlier_child_action_, nullptr);
}

Result<> HeldCommand::release() {
  const char go = 1;
  ::send(channel_.get(), &go, 1, MSG_NOSIGNAL);
  // A successful exec closes the other end.
  int code = 0;
  if (TEMP_FAILURE_RETRY(::read(channel_.get(), &code, sizeof code)) == sizeof code) {
    return fail_with_code(code, "cannot run " + name_);
  }
  channel_.close();
  running_ = true;
  return {};
}

int HeldCommand::wait() {
  int status = 0;
  const pid_t pid = std::exchange(pid_, -1);
  TEMP_FAILURE_RETRY(::waitpid(pid, &status, 0));
  return shell_status(status);
}

}  // namespace cfgprof
