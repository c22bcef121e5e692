#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "base/result.h"
#include "lookahead/trace.h"
#include "perf/kernel.h"

struct bpf_object;
struct ring_buffer;

namespace cfgprof {

/// The look-ahead program, loaded into the kernel. It stays there only while this, or an event that it is attached to,
/// is open: nothing is pinned.
class Tracer {
 public:
  using Visitor = std::function<void(const TraceHeader&, std::span<const TraceBranch>)>;

  /// An error says why it cannot work here, and what would help.
  static Result<std::unique_ptr<Tracer>> load(Visitor visit);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer();

  /// From then on, each of the event's samples is preceded by a trace.
  Result<> attach_to(const PerfEvent& event) const;
  /// Readable when traces pile up.
  [[nodiscard]] int descriptor() const;
  /// Visits the waiting traces; those of one CPU in order.
  void drain();

  // These three take effect at the next `watch_from`.
  void require_permits() { settings_.permits_required = 1; }
  void allow_for_page_table_isolation() { settings_.isolates_page_tables = 1; }
  void lower_time_limit(std::uint64_t nanoseconds);

  /// False if the process may still be there with its old permit, as one in another PID namespace is.
  [[nodiscard]] bool set_permit(pid_t pid, Permit permit) const;
  /// Voids all permits.
  Result<> watch_from(std::uint64_t time);

 private:
  explicit Tracer(Visitor visit) : visit_(std::move(visit)) {}
  Result<> open();

  Visitor visit_;
  TraceSettings settings_{};
  bpf_object* object_ = nullptr;
  ring_buffer* traces_ = nullptr;
};

/// As `cfgprof status` shows it.
std::string_view name_of(TraceEnd end);

}  // namespace cfgprof
