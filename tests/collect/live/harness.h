#pragma once

#include <functional>
#include <map>

#include "base/process/subprocess.h"
#include "collect/session/collector.h"

namespace cfgprof::test {

/// The sources that every live test runs with.
inline const std::vector<SourceKind> kLiveSources{SourceKind::Timer, SourceKind::Lookahead};

/// Root samples a command through a cgroup, and an ordinary user thread by thread.
enum class User : std::uint8_t { Root, Ordinary };
bool can_sample_as(User user);

/// What a collection found.
struct Findings {
  std::string error;
  int status = 0;
  std::uint64_t kept = 0;
  std::uint64_t dropped = 0;
  std::map<std::string, double> weights;  // by the build marker in the sampled file, or "other" or "unreachable"
  std::map<std::string, double> traced;   // likewise, but only of samples that gave a trace
  NamedCounts trace_ends;

  /// Also of "[kernel]" and "[unsampled]".
  [[nodiscard]] double seconds(const std::string& build) const;
  /// Of the time that was sampled in user mode.
  [[nodiscard]] double share(const std::string& build) const;
  /// Of all samples, those in the build that gave a trace.
  [[nodiscard]] double traced_share(const std::string& build) const;
};

/// The collector, in a child process.
class Collection {
 public:
  /// `prepare` runs in the child, as that user. With pids or cgroups, this returns once sampling has begun.
  Collection(User user, CollectOptions options, const std::function<void()>& prepare = {});
  Collection(const Collection&) = delete;
  Collection& operator=(const Collection&) = delete;
  ~Collection();

  void stop() const;
  /// Waits for the end.
  Findings findings();

 private:
  pid_t pid_ = -1;
  FileDescriptor report_;
};

/// A program to sample, which the test controls through its standard streams.
class Target {
 public:
  /// Returns once it has written its first byte.
  Target(User user, std::vector<std::string> command);

  [[nodiscard]] pid_t pid() const { return process_->pid(); }
  void resume() const;
  /// Waits until it comes to its next `wait`.
  void await_byte() const;
  /// Ends its input and waits for it.
  ProgramOutput finish();

 private:
  FileDescriptor input_;
  FileDescriptor output_;
  std::optional<Subprocess> process_;
};

/// Polls for up to a minute.
bool eventually(const std::function<bool()>& condition);

}  // namespace cfgprof::test
