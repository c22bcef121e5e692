#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "base/result.h"
#include "collect/lookahead/counter_fit.h"
#include "collect/lookahead/trace.h"
#include "collect/perf/kernel.h"

struct bpf_object;
struct ring_buffer;

namespace cfgprof {

/// The look-ahead program, loaded into the kernel. It stays there only while this, or an event that it is attached to,
/// is open: nothing is pinned.
class Tracer {
 public:
  using Visitor = std::function<void(const TraceHeader&, std::span<const TraceBranch>)>;

  using StackVisitor = std::function<void(const StackHeader&, ByteView)>;

  struct Options {
    bool traces = true;
    bool copies_stacks = false;
    bool runs_in_nmi = false;  // as at a hardware event
    bool requires_permits = false;
    bool isolates_page_tables = false;
    std::optional<std::uint64_t> time_limit;  // of one trace, in nanoseconds; it can only lower the default
  };

  /// An error says why look-ahead cannot work on this machine, and what would help.
  static Result<std::unique_ptr<Tracer>> load(const Options& options, Visitor visit, StackVisitor visit_stack = {});
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer();

  /// From then on, each of the event's samples is preceded by a trace, a stack or both.
  Result<> attach_to(const PerfEvent& event) const;
  /// A descriptor that becomes readable well before the buffer of traces is full.
  [[nodiscard]] int descriptor() const;
  /// Visits the buffered traces and stacks. Those of one CPU come in order. Returns their size in bytes.
  std::size_t drain();
  /// Of one trace, in nanoseconds.
  [[nodiscard]] std::uint64_t time_limit() const { return settings_.max_nanoseconds; }
  /// Sets the share of the ticks in user mode that get a trace, and lets traces go on reading the time. Call it about
  /// once a second.
  void steer(double traced_share);

  /// Lets a process be read for as long as it keeps the identity that one of its traces reported. Zero revokes the
  /// permit. Returns false if the process may still exist with its old permit, as one in another PID namespace does.
  [[nodiscard]] bool set_permit(pid_t pid, std::uint64_t identity) const;
  Result<> revoke_all_permits();

 private:
  Tracer(Visitor visit, StackVisitor visit_stack) : visit_(std::move(visit)), visit_stack_(std::move(visit_stack)) {}
  Result<> open(const Options& options);
  Result<> send_settings() const;
  void visit(const void* sent) const;

  Visitor visit_;
  StackVisitor visit_stack_;
  TraceSettings settings_{};
  CounterFit counter_fit_;
  bpf_object* object_ = nullptr;
  int program_ = -1;
  ring_buffer* traces_ = nullptr;
  std::size_t drained_bytes_ = 0;
};

/// The name that `cfgprof status` shows.
std::string_view name_of(TraceEnd end);
/// A sentence that explains why ticks with this end give no trace.
std::string_view explain_missing_traces(TraceEnd end);

}  // namespace cfgprof
