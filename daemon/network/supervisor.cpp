#include "daemon/network/supervisor.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/clocks.h"
#include "base/log.h"
#include "collect/process/system_files.h"
#include "daemon/network/child.h"

namespace cfgprof {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kHeartbeatInterval{1};
// Counted in heartbeats, not in time, so that a machine or cgroup that was frozen does not look like a hang.
constexpr int kMaxMissedHeartbeats = 15;
constexpr std::chrono::seconds kMaxTimeToExit{5};
constexpr Nanoseconds kMaxRestartDelay = 60s;

/// The CPU time of a process, and of the children that it has waited for.
Nanoseconds cpu_time_with_children(pid_t pid) {
  const ProcessStat stat = SystemFiles("").read_stat(pid).value_or(ProcessStat{});
  return stat.own.total() + stat.children.total();
}

/// Keeps a network child with fixed settings running. While children keep failing, the delay before a restart doubles.
class RestartingChild {
 public:
  /// With empty settings it starts none.
  explicit RestartingChild(Bytes settings) : settings_(std::move(settings)) {}

  [[nodiscard]] const Bytes& settings() const { return settings_; }

  /// Sends the child the collector's state, and replaces a child that has ended or hangs.
  void heartbeat(ByteView state) {
    if (settings_.empty() || monotonic_time() < start_at_) return;
    const Result<> alive = child_ ? check_and_send(state) : start(state);
    if (alive) return;
    child_.reset();
    const bool lived_long = monotonic_time() - start_at_ > kMaxRestartDelay;
    restart_delay_ = lived_long ? 1s : std::clamp<Nanoseconds>(2 * restart_delay_, 1s, kMaxRestartDelay);
    start_at_ = monotonic_time() + restart_delay_;
    log_warning("{}. Sampling goes on, and {} is started again in {} s", alive.error().message, kNetworkChild.name,
                restart_delay_ / 1s);
  }

  /// The CPU time that the child and its profile readers have used since the last call.
  Nanoseconds take_cpu_time() {
    if (!child_) return {};
    const Nanoseconds before = std::exchange(cpu_time_, std::max(cpu_time_, cpu_time_with_children(child_->pid())));
    return cpu_time_ - before;
  }

  void stop() {
    if (child_) child_->finish(kMaxTimeToExit);
    child_.reset();
  }

 private:
  Result<> start(ByteView state) {
    ASSIGN_OR_RETURN(child_, ChildProcess::start(kNetworkChild));
    missed_heartbeats_ = 0;
    cpu_time_ = {};
    RETURN_IF_ERROR(child_->send(settings_, kHeartbeatInterval));
    return child_->send(state, kHeartbeatInterval);
  }

  /// Sends a state only once the last has been answered, so the socket never fills and this thread does not block.
  Result<> check_and_send(ByteView state) {
    if (!child_->can_receive()) {
      if (++missed_heartbeats_ <= kMaxMissedHeartbeats) return {};
      return fail("{} gave no answer for {} s", kNetworkChild.name, kMaxMissedHeartbeats * kHeartbeatInterval.count());
    }
    missed_heartbeats_ = 0;
    RETURN_IF_ERROR(child_->receive(kHeartbeatInterval));
    return child_->send(state, kHeartbeatInterval);
  }

  Bytes settings_;
  Nanoseconds start_at_ = monotonic_time();
  Nanoseconds restart_delay_{};
  std::optional<ChildProcess> child_;
  int missed_heartbeats_ = 0;
  Nanoseconds cpu_time_{};  // of the present child
};

}  // namespace

void NetworkSupervisor::configure(const NetworkSettings& settings) {
  const std::scoped_lock lock(mutex_);
  encoded_settings_ = settings.listen || settings.ships() ? encode(settings) : Bytes();
  if (!encoded_settings_.empty() && !thread_.joinable())
    thread_ = std::jthread(std::bind_front(&NetworkSupervisor::supervise, this));
  changed_.notify_one();
}

void NetworkSupervisor::publish(CollectorState state) {
  const std::scoped_lock lock(mutex_);
  state_ = std::move(state);
}

void NetworkSupervisor::supervise(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    RestartingChild child(encoded_settings_);
    do {
      const Bytes state = encode(state_);
      lock.unlock();
      cpu_time_ = cpu_time() + child.take_cpu_time();
      child.heartbeat(state);
      lock.lock();
      changed_.wait_for(lock, stop, kHeartbeatInterval, [&] { return encoded_settings_ != child.settings(); });
    } while (!stop.stop_requested() && encoded_settings_ == child.settings());
    lock.unlock();
    child.stop();
    lock.lock();
  }
}

}  // namespace cfgprof
