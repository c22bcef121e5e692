#include "base/files/deferred_step.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <string>
#include <tuple>
#include <utility>

namespace cfgprof {
namespace {

constexpr char kStepSucceeded = '+';
constexpr char kStepFailed = '-';  // its message follows

[[noreturn]] void run_step_when_told(const DeferredStep::Step& step, int socket) {
  std::uint8_t choice = DeferredStep::kAbandon;
  std::ignore = ::read(socket, &choice, 1);
  const Result<> result = step(choice);
  std::ignore = write_all(socket, result ? std::string(1, kStepSucceeded) : kStepFailed + result.error().message);
  ::_exit(0);
}

}  // namespace

Result<DeferredStep> DeferredStep::prepare(const Step& step) {
  ASSIGN_OR_RETURN(SocketPair sockets, make_socket_pair());

  // The child blocks all signals: Ctrl-C reaches it too, and it must survive that to clean up.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t child = ::fork();
  if (child == 0) {
    sockets.parent_end.close();
    run_step_when_told(step, sockets.child_end.get());
  }
  const int code = errno;
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (child < 0) return fail_with_code(code, "cannot start a process");

  DeferredStep deferred;
  deferred.child_ = child;
  deferred.socket_ = std::move(sockets.parent_end);
  return deferred;
}

DeferredStep& DeferredStep::operator=(DeferredStep&& other) noexcept {
  const DeferredStep replaced(std::move(*this));
  child_ = other.child_;
  socket_ = std::move(other.socket_);
  return *this;
}

DeferredStep::~DeferredStep() { std::ignore = take(kAbandon); }

Result<> DeferredStep::take(std::uint8_t choice) {
  if (!socket_.is_open()) return {};
  const FileDescriptor socket = std::move(socket_);
  ::send(socket.get(), &choice, 1, MSG_NOSIGNAL);
  std::string answer;
  std::array<char, 256> part{};
  for (ssize_t got = 0; (got = TEMP_FAILURE_RETRY(::read(socket.get(), part.data(), part.size()))) > 0;) {
    answer.append(part.data(), got);
  }
  TEMP_FAILURE_RETRY(::waitpid(child_, nullptr, 0));
  if (answer.starts_with(kStepSucceeded)) return {};
  return answer.empty() ? fail("the child process that moves or removes this command's files was killed")
                        : fail("{}", answer.substr(1));
}

}  // namespace cfgprof
