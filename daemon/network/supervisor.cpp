#include "daemon/network/supervisor.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/clocks.h"
#include "base/log.h"
#include "base/process/subprocess.h"
#include "base/text_fields.h"
#include "daemon/network/child.h"

namespace cfgprof {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kBeat{1};
// Counted in beats, so that a machine or cgroup that was frozen does not look like a hang.
constexpr int kMaxMissedBeats = 15;
constexpr std::chrono::seconds kTimeToEnd{5};
constexpr Nanoseconds kMaxPause = 60s;

/// A process's own, and that of the children that it has waited for.
Nanoseconds cpu_time_with_children(pid_t pid) {
  constexpr std::size_t kFirstTime = 11;  // of four, counted from the field after the name
  const std::string text = read_file(fmt::format("/proc/{}/stat", pid)).value_or("");
  const std::vector<std::string_view> fields = split_fields(std::string_view(text).substr(text.rfind(')') + 1));
  std::int64_t ticks = 0;
  for (std::size_t i = kFirstTime; i < std::min(kFirstTime + 4, fields.size()); ++i) {
    ticks += parse_number<std::int64_t>(fields[i]).value_or(0);
  }
  return ticks * (Nanoseconds(1s) / ::sysconf(_SC_CLK_TCK));
}

/// One life of the child. Its first message is its settings, and it answers each that follows with one byte.
class Child {
 public:
  static Result<Child> start(ByteView settings) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      return fail_errno("cannot make a socket");
    }
    FileDescriptor ours(ends[0]);
    const FileDescriptor theirs(ends[1]);
    ASSIGN_OR_RETURN(Subprocess process, Subprocess::start({.arguments = {kNetworkChild},
                                                            .program = "/proc/self/exe",
                                                            .descriptors = {-1, -1, STDERR_FILENO, theirs.get()}}));
    Child child(std::move(process), std::move(ours));
    child.send(settings);
    return child;
  }

  /// Fails if the child has ended or hangs. The content of its answers is never looked at.
  Result<> beat(ByteView state) {
    if (const std::optional<int> status = process_.wait(0ms)) return fail("it ended with status {}", *status);
    char answer = 0;
    missed_beats_ = ::recv(socket_.get(), &answer, 1, MSG_DONTWAIT) > 0 ? 0 : missed_beats_ + 1;
    if (missed_beats_ > kMaxMissedBeats) return fail("it gave no answer for {} s", kMaxMissedBeats * kBeat.count());
    send(state);
    return {};
  }

  /// What it has used since the last call.
  Nanoseconds take_cpu_time() {
    const Nanoseconds before = std::exchange(cpu_time_, std::max(cpu_time_, cpu_time_with_children(process_.pid())));
    return cpu_time_ - before;
  }

  void ask_to_end() {
    ::shutdown(socket_.get(), SHUT_WR);
    process_.wait(kTimeToEnd);
  }

 private:
  Child(Subprocess process, FileDescriptor socket) : process_(std::move(process)), socket_(std::move(socket)) {}
  void send(ByteView message) const {
    ::send(socket_.get(), message.data(), message.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  }

  Subprocess process_;
  FileDescriptor socket_;
  int missed_beats_ = 0;
  Nanoseconds cpu_time_{};
};

/// The lives of children with the same settings. The pause between them doubles while they are short.
class Succession {
 public:
  explicit Succession(Bytes settings) : settings_(std::move(settings)) {}

  [[nodiscard]] const Bytes& settings() const { return settings_; }

  void beat(ByteView state) {
    if (settings_.empty() || monotonic_time() < start_at_) return;
    const Result<> alive = start_and_beat(state);
    if (alive) return;
    child_.reset();
    const bool lived_long = monotonic_time() - start_at_ > kMaxPause;
    pause_ = lived_long ? 1s : std::clamp<Nanoseconds>(2 * pause_, 1s, kMaxPause);
    start_at_ = monotonic_time() + pause_;
    log_warning("{} is started again in {} s, and sampling goes on: {}", kNetworkChild, pause_ / 1s,
                alive.error().message);
  }

  Nanoseconds take_cpu_time() { return child_ ? child_->take_cpu_time() : Nanoseconds(); }

  void end() {
    if (child_) child_->ask_to_end();
    child_.reset();
  }

 private:
  Result<> start_and_beat(ByteView state) {
    if (!child_) {
      ASSIGN_OR_RETURN(child_, Child::start(settings_));
    }
    return child_->beat(state);
  }

  Bytes settings_;
  std::optional<Child> child_;
  Nanoseconds start_at_ = monotonic_time();
  Nanoseconds pause_{};
};

}  // namespace

NetworkSupervisor::~NetworkSupervisor() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void NetworkSupervisor::configure(const NetworkSettings& settings) {
  const std::scoped_lock lock(mutex_);
  wanted_ = settings.needs_child() ? encode(settings) : Bytes();
  if (!wanted_.empty() && !thread_.joinable()) thread_ = std::thread([this] { work(); });
  changed_.notify_one();
}

void NetworkSupervisor::publish(CollectorState state) {
  const std::scoped_lock lock(mutex_);
  state_ = std::move(state);
}

void NetworkSupervisor::work() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    Succession children(wanted_);
    do {
      const Bytes state = encode(state_);
      lock.unlock();
      cpu_time_ = cpu_time() + children.take_cpu_time();
      children.beat(state);
      lock.lock();
    } while (!changed_.wait_for(lock, kBeat, [&] { return stopping_ || wanted_ != children.settings(); }));
    lock.unlock();
    children.end();
    lock.lock();
  }
}

}  // namespace cfgprof
