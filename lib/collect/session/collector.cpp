#include "collect/session/collector.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "base/clocks.h"
#include "base/log.h"
#include "base/process/signal_watch.h"
#include "collect/process/cgroup.h"
#include "collect/process/held_command.h"
#include "collect/session/session.h"
#include "collect/session/source_trial.h"
#include "collect/session/surroundings.h"

namespace cfgprof {
namespace {

/// Each thread takes two descriptors on each CPU, which soon exceeds the usual soft limit.
void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

/// The collector's poll loop: sleeps until a ring has records, a signal arrives or the watched processes end.
class Waiter {
 public:
  /// The run is over once all of `processes` have ended. Signals are passed on to `command`, if there is one, and
  /// otherwise end the run.
  Waiter(WatchedProcesses processes, SignalWatch& signals, std::optional<pid_t> command)
      : processes_(std::move(processes)), signals_(signals), command_(command) {}

  [[nodiscard]] bool over() const { return over_; }

  void wait(const std::vector<int>& descriptors, std::optional<Nanoseconds> limit) {
    std::vector<pollfd> polled;
    polled.reserve(processes_.size() + descriptors.size() + 1);
    for (const auto& [pid, handle] : processes_) polled.push_back({.fd = handle.get(), .events = POLLIN});
    for (const int descriptor : descriptors) polled.push_back({.fd = descriptor, .events = POLLIN});
    polled.push_back({.fd = signals_.descriptor().get(), .events = POLLIN});
    const auto timeout = limit ? std::chrono::ceil<std::chrono::milliseconds>(*limit).count() : -1;
    if (::poll(polled.data(), polled.size(), static_cast<int>(timeout)) <= 0) return;

    if (polled.back().revents != 0) take_signals();
    for (const pollfd& each : polled) {
      const auto is_it = [&](const auto& process) { return process.second.get() == each.fd; };
      if (each.revents != 0 && std::erase_if(processes_, is_it) != 0 && processes_.empty()) over_ = true;
    }
  }

 private:
  void take_signals() {
    while (const std::optional<SignalWatch::Signal> signal = signals_.next()) {
      if (!command_) {
        over_ = true;
      } else if (!signal->from_terminal) {
        ::kill(*command_, signal->number);
      }
    }
  }

  WatchedProcesses processes_;  // those that have not ended
  SignalWatch& signals_;
  std::optional<pid_t> command_;
  bool over_ = false;
};

Result<> run(std::unique_ptr<Session> session, Waiter& waiter, Host& host, const CollectOptions& options,
             BatchSink& sink) {
  const Nanoseconds start = monotonic_time();
  while (!waiter.over()) {
    if (session->is_outdated()) {
      ASSIGN_OR_RETURN(session, Session::restart(std::move(session), host, options, sink));
    }
    const Nanoseconds pause = session->step();
    const Nanoseconds left = options.duration.value_or(Nanoseconds::max()) - (monotonic_time() - start);
    if (left <= Nanoseconds::zero()) break;
    std::vector<int> descriptors = session->descriptors();
    if (options.supervisor) descriptors.push_back(options.supervisor->descriptor);
    waiter.wait(descriptors, std::min(pause, left));
    if (options.supervisor && !options.supervisor->keep_running()) break;
  }
  session->finish();
  return {};
}

Result<std::unique_ptr<Session>> start_session(const Host& host, const CollectOptions& options,
                                               const std::vector<pid_t>& pids, const std::vector<std::string>& cgroups,
                                               BatchSink& sink) {
  const MissingCgroup missing = options.awaits_cgroups ? MissingCgroup::Await : MissingCgroup::Refuse;
  ASSIGN_OR_RETURN(Scope scope, Scope::of(host.system, pids, cgroups, missing));
  return Session::start(host, options, std::move(scope), sink);
}

/// Samples the command through a new cgroup, which is left in `cgroup` only on success.
Result<std::unique_ptr<Session>> start_in_cgroup(const Host& host, const CollectOptions& options, pid_t command,
                                                 std::optional<TransientCgroup>& cgroup, BatchSink& sink) {
  ASSIGN_OR_RETURN(const CgroupTree tree, CgroupTree::find(host.system));
  ASSIGN_OR_RETURN(TransientCgroup fresh, TransientCgroup::create(host.system, tree.own()));
  ASSIGN_OR_RETURN(std::unique_ptr<Session> session, start_session(host, options, {}, {fresh.folder()}, sink));
  RETURN_IF_ERROR(fresh.admit(command));
  cgroup.emplace(std::move(fresh));
  return session;
}

Result<int> collect_command(Host& host, const CollectOptions& options, SignalWatch& signals, BatchSink& sink) {
  ASSIGN_OR_RETURN(const auto command, HeldCommand::start(options.command, signals.earlier_mask()));
  raise_descriptor_limit();  // after the fork, so that the command keeps its own
  ASSIGN_OR_RETURN(WatchedProcesses watched, watch_processes({command->pid()}));
  Waiter waiter(std::move(watched), signals, command->pid());

  std::optional<TransientCgroup> cgroup;
  Result<std::unique_ptr<Session>> session = start_in_cgroup(host, options, command->pid(), cgroup, sink);
  if (!session) {
    log_debug("sampling by thread, not by cgroup: " + session.error().message);
    session = start_session(host, options, {command->pid()}, {}, sink);
  }
  // Callers take a system code to be exec's, and the kernel refuses sampling with some of the same ones.
  if (!session) return Failure(Error{session.error().message});
  RETURN_IF_ERROR(command->release());
  if (const Result<> ran = run(std::move(*session), waiter, host, options, sink); !ran)
    log_warning(ran.error().message);
  while (!waiter.over()) waiter.wait({}, std::nullopt);
  return command->wait();
}

Result<int> collect_running(Host& host, const CollectOptions& options, SignalWatch& signals, BatchSink& sink) {
  raise_descriptor_limit();
  ASSIGN_OR_RETURN(WatchedProcesses watched, watch_processes(options.pids));
  if (!options.cgroups.empty()) watched.clear();  // a cgroup can always gain new processes
  Waiter waiter(std::move(watched), signals, std::nullopt);
  Result<std::unique_ptr<Session>> session = start_session(host, options, options.pids, options.cgroups, sink);
  if (!session) return Failure(Error{session.error().message});
  RETURN_IF_ERROR(run(std::move(*session), waiter, host, options, sink));
  return 0;
}

std::vector<int> signals_to_watch(const CollectOptions& options) {
  // A command may outlive the terminal's other signals too, and then so must we.
  if (!options.command.empty()) return {SIGINT, SIGTERM, SIGQUIT, SIGHUP};
  if (options.supervisor) return {};
  // SIGHUP, as when ssh is cut off, also ends the run cleanly, unless nohup has had it ignored.
  struct sigaction on_hang_up{};
  ::sigaction(SIGHUP, nullptr, &on_hang_up);
  if (on_hang_up.sa_handler == SIG_IGN) return {SIGINT, SIGTERM};
  return {SIGINT, SIGTERM, SIGHUP};
}

}  // namespace

Result<WatchedProcesses> watch_processes(const std::vector<pid_t>& pids) {
  WatchedProcesses handles;
  for (const pid_t pid : pids) {
    FileDescriptor handle(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
    if (!handle.is_open()) {
      if (errno == ESRCH || pid <= 0) return fail("there is no process {}", pid);
      if (errno == EINVAL || errno == ENOENT)
        return fail("{} is a thread. Name its process, the Tgid in /proc/{}/status", pid, pid);
      return fail_errno("cannot watch process {}", pid);
    }
    handles[pid] = std::move(handle);
  }
  return handles;
}

std::vector<pid_t> living(const WatchedProcesses& processes) {
  std::vector<pid_t> pids;
  for (const auto& [pid, handle] : processes) {
    pollfd ended{.fd = handle.get(), .events = POLLIN};
    if (::poll(&ended, 1, 0) <= 0) pids.push_back(pid);
  }
  return pids;
}

Result<int> collect(const Host& host, const CollectOptions& options, BatchSink& sink) {
  const bool has_command = !options.command.empty();
  if (has_command && !(options.pids.empty() && options.cgroups.empty())) {
    return fail("name either a command, or pids and cgroups");
  }
  if (!(options.overhead > 0) || options.flush_interval <= Nanoseconds::zero()) {
    return fail("the overhead and the flush interval must be above zero");
  }
  if (options.supervisor) RETURN_IF_ERROR(check_surroundings(host, options));
  SignalWatch signals(signals_to_watch(options));
  if (!signals.descriptor().is_open()) return fail_errno("cannot watch for signals");
  Host tried = without_silent_sources(host, options);
  return has_command ? collect_command(tried, options, signals, sink) : collect_running(tried, options, signals, sink);
}

}  // namespace cfgprof
