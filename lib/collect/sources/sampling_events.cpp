#include "collect/sources/sampling_events.h"

#include <algorithm>
#include <random>

#include "base/clocks.h"
#include "base/log.h"

namespace cfgprof {
namespace {

// Restarting the countdown wastes half a period on average, which is under 2% of this many samples.
constexpr std::uint64_t kMinSamplesBetweenChanges = 32;
constexpr double kMaxPeriodRatio = 1.25;
constexpr std::uint64_t kMinSamplesToReopen = 128;
constexpr std::uint64_t kMaxRoundsOfChoice = 10;

}  // namespace

SamplingEvents::SamplingEvents(const CpuRings& rings, const Scope& scope, EventPlan plan, std::uint64_t period)
    : rings_(&rings),
      scope_(&scope),
      plan_(std::move(plan)),
      layout_(RecordLayout::of(plan_.attr(0))),
      period_(period) {}

Result<SamplingEvents> SamplingEvents::open(const CpuRings& rings, const Scope& scope, EventPlan plan,
                                            std::uint64_t period) {
  SamplingEvents events(rings, scope, std::move(plan), period);
  RETURN_IF_ERROR(events.reopen());
  return events;
}

std::optional<SampleRecord> SamplingEvents::accept(SampleRecord sample, Aggregator& aggregator) {
  if (follows_threads_ && is_duplicate(sample.context)) {
    aggregator.drop(DropReason::Duplicate);
    return std::nullopt;
  }
  sample.period = true_period(sample);
  return sample;
}

std::uint64_t SamplingEvents::true_period(const SampleRecord& sample) {
  const RecordContext& context = sample.context;
  const bool closed = !periods_.contains(context.id);
  auto& periods = closed ? closed_periods_ : periods_;
  const auto found = periods.find(context.id);
  if (found == periods.end()) return sample.period;
  EventPeriod& state = found->second;
  ++state.samples;
  if (context.stream_id == context.id) return context.time < state.changed_at ? state.earlier_period : state.period;
  // An inherited copy keeps the period that it was created with, and its samples state that correctly.
  if (!closed && is_far_off(sample.period)) ++wrong_period_samples_;
  return sample.period;
}

void SamplingEvents::steer(std::uint64_t period) {
  period_ = period;
  ++round_;
  std::erase_if(chosen_, [&](const auto& chosen) { return chosen.second.round + kMaxRoundsOfChoice < round_; });

  // Opening an event costs about as much as a few ticks, so a large set waits for more evidence.
  if (wrong_period_samples_ >= std::max<std::uint64_t>(kMinSamplesToReopen, 8 * periods_.size()) ||
      follows_threads_ != scope_->samples_by_thread()) {
    wrong_period_samples_ = 0;
    const Result<> reopened = reopen();
    if (reopened) return;
    log_debug("cannot reopen the events, so threads keep their old sampling period: " + reopened.error().message);
  }
  for (const auto& event : events_.events()) {
    EventPeriod& state = periods_[event->id()];
    if (state.samples < kMinSamplesBetweenChanges && !is_far_off(state.period)) continue;
    const std::uint64_t next = jittered();
    if (!event->set_period(next)) continue;
    state = {.period = next,
             .earlier_period = state.period,
             .changed_at = static_cast<std::uint64_t>(monotonic_time().count())};
  }
}

EventCounts SamplingEvents::read() const {
  EventCounts sum = closed_counts_;
  sum += events_.read();
  return sum;
}

Result<> SamplingEvents::reopen() {
  const std::uint64_t period = jittered();
  const auto attr_for = [&](int cpu) {
    perf_event_attr attr = plan_.attr(cpu);
    attr.sample_period = period;
    return attr;
  };
  ASSIGN_OR_RETURN(EventSet fresh, EventSet::open(*rings_, *scope_, {attr_for, plan_.prepare}));
  follows_threads_ = scope_->samples_by_thread();
  closed_counts_ = read();
  events_ = std::move(fresh);
  closed_periods_ = std::exchange(periods_, {});
  for (const auto& event : events_.events()) periods_[event->id()] = {.period = period};
  return {};
}

/// Of several events on one thread and CPU, the newest counts. That choice expires, because thread ids are reused.
bool SamplingEvents::is_duplicate(const RecordContext& sample) {
  ChosenEvent& chosen = chosen_[static_cast<std::uint64_t>(sample.tid) << 32 | sample.cpu];
  if (sample.id < chosen.event) return true;
  chosen = {sample.id, round_};
  return false;
}

bool SamplingEvents::is_far_off(std::uint64_t period) const {
  const double ratio = static_cast<double>(period) / static_cast<double>(period_);
  return ratio > kMaxPeriodRatio || ratio < 1 / kMaxPeriodRatio;
}

std::uint64_t SamplingEvents::jittered() const {
  thread_local std::minstd_rand random(std::random_device{}());
  const double unit = std::uniform_real_distribution()(random);
  return static_cast<std::uint64_t>(static_cast<double>(period_) * (1 + kJitter * (2 * unit - 1)));
}

}  // namespace cfgprof
