#include "base/process/child_process.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <string_view>
#include <tuple>

#include "base/clocks.h"

namespace cfgprof {
namespace {

using std::chrono::milliseconds;

constexpr int kChannelDescriptor = 3;
// A dying process closes its descriptors a moment before its exit status can be read.
constexpr milliseconds kMaxWaitForExitStatus{500};
constexpr milliseconds kWaitingSlice{10};

Channel::Deadline deadline_after(milliseconds limit) { return Channel::Deadline::clock::now() + limit; }

}  // namespace

void run_if_started_as_child(const char* argv0, std::initializer_list<ChildRole> roles) {
  for (const ChildRole& role : roles) {
    if (argv0 == nullptr || std::string_view(argv0) != role.name) continue;
    ::prctl(PR_SET_NAME, role.name);  // or `ps` and profiles would call it "exe"
    Channel parent(FileDescriptor(kChannelDescriptor), role.max_message_bytes);
    const Result<> ran = role.run(parent);
    if (!ran) std::ignore = parent.send_reply(Failure(ran.error()));
    ::_exit(ran ? 0 : 1);  // exit handlers may need system calls that the child has given up
  }
}

Result<ChildProcess> ChildProcess::start(const ChildRole& role, const std::string& executable) {
  ASSIGN_OR_RETURN(SocketPair sockets, make_socket_pair());
  const bool inherits = role.inherits_environment_and_stderr;
  ASSIGN_OR_RETURN(Subprocess process,
                   Subprocess::start({.arguments = {role.name},
                                      .program = executable,
                                      .descriptors = {-1, -1, inherits ? STDERR_FILENO : -1, sockets.child_end.get()},
                                      .inherit_environment = inherits}));
  return ChildProcess(role.name, std::move(process), Channel(std::move(sockets.parent_end), role.max_message_bytes));
}

Result<Bytes> ChildProcess::call(ByteView request, Patience patience, int file,
                                 const std::function<void()>& while_waiting) {
  const std::chrono::nanoseconds cpu_at_start = cpu_time_;
  Channel::Deadline deadline = deadline_after(patience.limit);
  RETURN_IF_ERROR(send(request, patience.limit, file));
  while (while_waiting) {
    while_waiting();
    if (Channel::Deadline::clock::now() >= deadline || channel_.is_readable(deadline_after(kWaitingSlice))) break;
  }
  for (int renewal = 0; renewal < patience.renewals && !channel_.is_readable(deadline); ++renewal) {
    const std::chrono::nanoseconds before = cpu_time_;
    if (measure_cpu_time() == before || cpu_time_ - cpu_at_start >= patience.limit / 2) break;
    deadline = deadline_after(patience.limit);
  }
  return receive(std::chrono::ceil<milliseconds>(deadline - Channel::Deadline::clock::now()));
}

Result<> ChildProcess::send(ByteView request, milliseconds limit, int file) {
  const Result<> sent = channel_.send_request(request, file, deadline_after(limit));
  // If the child has ended, `receive` reports its last error or its exit status.
  if (sent || sent.error().system_code == EPIPE) return {};
  return give_up(sent.error());
}

Result<Bytes> ChildProcess::receive(milliseconds limit) {
  Result<Channel::Message> reply = channel_.receive_reply(deadline_after(limit));
  measure_cpu_time();  // now, since `give_up` may reap the child, whose clock is then gone
  if (!reply) return give_up(reply.error());
  if (reply->is_error) return fail("{}", as_text(reply->body));
  return std::move(reply->body);
}

void ChildProcess::finish(milliseconds limit) {
  channel_.stop_sending();
  process_.wait(limit);
}

bool ChildProcess::is_usable() { return !gave_up_ && !process_.wait(milliseconds(0)); }

std::chrono::nanoseconds ChildProcess::measure_cpu_time() {
  if (clockid_t clock{}; ::clock_getcpuclockid(pid(), &clock) == 0) cpu_time_ = std::max(cpu_time_, read_clock(clock));
  return cpu_time_;
}

Failure ChildProcess::give_up(Error cause) {
  gave_up_ = true;
  const std::optional<int> status = cause.system_code == EPIPE ? process_.wait(kMaxWaitForExitStatus) : std::nullopt;
  if (status) cause = {fmt::format("it ended with status {}", *status)};
  return Failure(Error{fmt::format("{} gave no answer: {}", name_, cause.message),
                       cause.system_code == ETIMEDOUT ? ETIMEDOUT : 0});
}

}  // namespace cfgprof
