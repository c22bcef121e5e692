#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "collect/aggregate/aggregator.h"
#include "collect/sources/event_set.h"

namespace cfgprof {

/// The perf events that drive a source, with a period that can be changed. Periods are in the event's own unit.
///
/// It works around three behaviours of the kernel. A new period restarts the countdown, so it is given only to events
/// that have ticked often enough for that loss to be small. A new period does not reach inherited copies, so when those
/// run at a wrong period all events are reopened. And a clock event's samples go on stating the period that it was
/// opened with.
class SamplingEvents {
 public:
  /// Each event's period differs from the requested one by up to this share, at random.
  static constexpr double kJitter = 0.1;

  static Result<SamplingEvents> open(const CpuRings& rings, const Scope& scope, EventPlan plan, std::uint64_t period);

  /// The sample with the period that really led up to it. If another event samples the same thread, the sample is
  /// counted as a duplicate and nothing is returned.
  std::optional<SampleRecord> accept(SampleRecord sample, Aggregator& aggregator);
  /// Call it regularly, even with the same period: it also renews the jitter.
  void steer(std::uint64_t period);
  void stop() const { events_.stop(); }

  [[nodiscard]] const RecordLayout& layout() const { return layout_; }
  /// Totals since `open`.
  [[nodiscard]] EventCounts read() const;

 private:
  struct EventPeriod {
    std::uint64_t period = 0;
    std::uint64_t earlier_period = 0;
    std::uint64_t changed_at = 0;
    std::uint64_t samples = 0;  // since the change
  };
  /// Which of several events on one thread and CPU has its samples kept.
  struct ChosenEvent {
    std::uint64_t event = 0;
    std::uint64_t round = 0;  // of its last sample
  };

  SamplingEvents(const CpuRings& rings, const Scope& scope, EventPlan plan, std::uint64_t period);
  Result<> reopen();
  std::uint64_t true_period(const SampleRecord& sample);
  bool is_duplicate(const RecordContext& sample);
  [[nodiscard]] bool is_far_off(std::uint64_t period) const;
  [[nodiscard]] std::uint64_t jittered() const;

  const CpuRings* rings_;
  const Scope* scope_;
  EventPlan plan_;
  RecordLayout layout_;
  std::uint64_t period_;
  bool follows_threads_ = false;  // as the scope did when the events were opened
  EventSet events_;
  EventCounts closed_counts_;
  std::unordered_map<std::uint64_t, EventPeriod> periods_;         // by event id
  std::unordered_map<std::uint64_t, EventPeriod> closed_periods_;  // their events are closed, but samples may be queued
  std::unordered_map<std::uint64_t, ChosenEvent> chosen_;          // by thread and CPU
  std::uint64_t round_ = 0;                                        // counts the calls of `steer`
  std::uint64_t wrong_period_samples_ = 0;
};

}  // namespace cfgprof
