#include <algorithm>
#include <deque>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/log.h"
#include "collect/aggregate/trace_rows.h"
#include "collect/lookahead/tracer.h"
#include "collect/lookahead/weights/core_speeds.h"
#include "collect/lookahead/weights/program_weighers.h"
#include "collect/lookahead/weights/thread_activities.h"
#include "collect/perf/attr.h"
#include "collect/sources/calibration.h"
#include "collect/sources/sample_source.h"

namespace cfgprof {
namespace {

/// A trace and its sample are made in one interrupt. Ticks of one event are further apart than twice this.
constexpr std::uint64_t kSameTickNanoseconds = 450'000;
constexpr double kFirstTraceNanoseconds = 60'000;
constexpr int kUntracedTicksBeforeWarning = 50;
constexpr double kTracesAveraged = 64;
/// A trace also costs the target the caches and predictors that it displaced. docs/benchmarks.md has the measurement.
constexpr double kColdCacheFactor = 1.8;

SystemCallSite system_call_at(const Process& process, std::uint64_t address) {
  const Mapping* mapping = process.space->find(RuntimeAddress{address});
  return static_cast<SystemCallSite>(mapping != nullptr ? raw(mapping->offset_of(RuntimeAddress{address})) : address);
}

class LookaheadSource final : public SampleSource {
 public:
  LookaheadSource(const SourceContext& context, TraceObserver observer)
      : interrupt_cost_(context.interrupt_cost), admits_(context.admits), observer_(std::move(observer)) {}

  Result<> start(const SourceContext& context) {
    Tracer::Options options{.requires_permits = admits_ != nullptr,
                            .isolates_page_tables = context.processor.isolates_page_tables};
    if (context.tick_limit) options.time_limit = context.tick_limit->count();
    const auto keep = [this](const TraceHeader& header, std::span<const TraceBranch> branches) {
      waiting_[header.cpu].push_back({header, {branches.begin(), branches.end()}});
    };
    ASSIGN_OR_RETURN(tracer_, Tracer::load(options, keep));
    system_call_ = measure_system_call(context.rings.kernel());
    const EventPlan plan{.attr = [](int /*cpu*/) { return clock_attr(0); },
                         .prepare = [this](PerfEvent& event) { return tracer_->attach_to(event); }};
    const Nanoseconds period = context.first_period(tick_cost());
    ASSIGN_OR_RETURN(events_, SamplingEvents::open(context.rings, context.scope, plan, period.count()));
    return {};
  }

  [[nodiscard]] const SamplingEvents& events() const override { return *events_; }
  [[nodiscard]] Source source_of_counts() const override { return source_; }

  Nanoseconds on_sample(const SampleRecord& sample, Aggregator& aggregator) override {
    const bool is_user_mode = sample.mode == CpuMode::User;
    std::optional<Trace> trace = is_user_mode ? take_trace(sample) : std::nullopt;
    const std::optional<SampleRecord> accepted = events_->accept(sample, aggregator);
    if (!accepted) return {};
    const Nanoseconds period(accepted->period);
    const TraceHeader header = trace ? trace->header : TraceHeader{};
    if (aggregator.is_excluding()) {
      if (header.steps > 0) withdraw_permit(sample.context.pid);  // under cgroup v1, a move does not void a permit
      aggregator.drop(DropReason::Excluded);
      return period;
    }
    if (!is_user_mode) {
      aggregator.add_sample(source_, *accepted, std::nullopt);
      trace_nanoseconds_ -= trace_nanoseconds_ / kTracesAveraged;  // this tick cost no trace
      return period;
    }
    const auto end = static_cast<TraceEnd>(header.end);
    ++aggregator.totals().trace_ends[std::string(name_of(end))];
    if (end == kEndNotPermitted) grant_permit_if_admitted(sample.context.pid, header.identity);
    // A tick at a system call instruction has no steps, but shows that the call was reached.
    if (trace && (header.steps > 0 || end == kEndSystemCall)) {
      ticks_until_warning_ = 0;
      weigh_and_add(*accepted, *trace, aggregator);
    } else {
      aggregator.add_sample(plain_source_, *accepted, condition_flags_of(sample));
      count_untraced(end);
    }
    if (trace) trace_nanoseconds_ += (header.nanoseconds - trace_nanoseconds_) / kTracesAveraged;
    return period;
  }

  [[nodiscard]] Nanoseconds tick_cost() const override {
    return interrupt_cost_ + Nanoseconds(static_cast<std::int64_t>(kColdCacheFactor * trace_nanoseconds_));
  }
  void steer(Nanoseconds period) override {
    events_->steer(period.count());
    tracer_->follow_clock();
    checked_.clear();
  }
  [[nodiscard]] std::optional<int> descriptor() const override { return tracer_->descriptor(); }
  void drain() override { tracer_->drain(); }

 private:
  void weigh_and_add(const SampleRecord& sample, const Trace& trace, Aggregator& aggregator) {
    const TraceHeader& header = trace.header;
    const Process& process = aggregator.process_of(sample);
    // The clock also ran during the last tick, while the thread did not.
    const auto period = static_cast<double>(sample.period);
    const double lost = std::min(static_cast<double>(interrupt_cost_.count()) + trace_nanoseconds_, period / 2);
    TraceFacts facts{.work = work_counter_.work_of(header, trace.branches),
                     .period = period - lost,
                     .limit_used = header.nanoseconds / static_cast<double>(tracer_->time_limit()),
                     .speed = {speeds_.add(header), system_call_.whole, system_call_.return_window},
                     .io_calls_at_end = static_cast<double>(header.io_calls_at_end),
                     .activity = activities_.since_last_tick(sample.context.tid, header)};
    if (header.follows_system_call != 0)
      facts.returned_from = system_call_at(process, header.first - host_isa().traits().system_call_bytes);
    if (header.end == kEndSystemCall) facts.stopped_at = system_call_at(process, header.last);

    if (observer_) observer_(trace, facts, process);
    add_trace(source_, sample, trace, weighers_.weigh(process.pid, process.command, facts), aggregator);
  }

  /// Finds the trace that was made at this sample. Earlier traces of its CPU are discarded: their samples were lost,
  /// and are counted as such.
  std::optional<Trace> take_trace(const SampleRecord& sample) {
    std::deque<Trace>& traces = waiting_[sample.context.cpu];
    if (traces.empty()) tracer_->drain();
    while (!traces.empty() && traces.front().header.time <= sample.context.time + kSameTickNanoseconds) {
      const TraceHeader& header = traces.front().header;
      const bool is_recent = header.time + header.nanoseconds + kSameTickNanoseconds >= sample.context.time;
      const bool matches = is_recent && RuntimeAddress{header.first} == sample.ip;
      if (!matches && header.time > sample.context.time) break;
      Trace trace = std::move(traces.front());
      traces.pop_front();
      if (matches) return trace;
    }
    return std::nullopt;
  }

  /// Lets the BPF program trace a process if the rules admit it. Checking the rules reads /proc and many ticks of a
  /// process may be waiting, so each is checked once between calls of `steer`.
  void grant_permit_if_admitted(pid_t pid, std::uint64_t identity) {
    if (std::exchange(checked_[pid], identity) == identity || !admits_(pid)) return;
    if (!tracer_->set_permit(pid, identity)) log_debug("cannot give process {} a permit", pid);
  }

  void withdraw_permit(pid_t pid) {
    if (!admits_ || tracer_->set_permit(pid, 0)) return;
    if (const Result<> voided = tracer_->revoke_all_permits(); !voided) log_warning(voided.error().message);
  }

  void count_untraced(TraceEnd end) {
    if (ticks_until_warning_ == 0) return;
    ++untraced_[end];
    if (--ticks_until_warning_ > 0) return;
    const TraceEnd commonest =
        std::ranges::max_element(untraced_, {}, [](const auto& each) { return each.second; })->first;
    log_warning("look-ahead has traced nothing so far, and keeps plain timer samples. {}",
                explain_missing_traces(commonest));
  }

  Source source_{
      .kind = SourceKind::Lookahead, .event = "cpu-clock", .unit = PeriodUnit::Time, .weighting = kWeighting};
  Source plain_source_{.kind = SourceKind::Timer, .event = "cpu-clock", .unit = PeriodUnit::Time};
  Nanoseconds interrupt_cost_;
  std::function<bool(pid_t)> admits_;  // set if there are rules
  TraceObserver observer_;
  std::unordered_map<pid_t, std::uint64_t> checked_;  // by pid, the identity that was checked since the last `steer`
  double trace_nanoseconds_ = kFirstTraceNanoseconds;
  WorkCounter work_counter_;
  ThreadActivities activities_;
  ProgramWeighers weighers_;
  SystemCallTimes system_call_;
  CoreSpeeds speeds_;
  int ticks_until_warning_ = kUntracedTicksBeforeWarning;
  std::map<TraceEnd, int> untraced_;                              // ticks by cause, until the warning
  std::unordered_map<std::uint32_t, std::deque<Trace>> waiting_;  // by CPU, traces whose samples have not been read yet
  std::unique_ptr<Tracer> tracer_;
  std::optional<SamplingEvents> events_;
};

}  // namespace

SourceFactory lookahead_source(TraceObserver observer) {
  const auto open = [observer =
                         std::move(observer)](const SourceContext& context) -> Result<std::unique_ptr<SampleSource>> {
    auto source = std::make_unique<LookaheadSource>(context, observer);
    RETURN_IF_ERROR(source->start(context));
    return source;
  };
  return {SourceKind::Lookahead, open};
}

}  // namespace cfgprof
