#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "base/log.h"
#include "collect/aggregate/trace_rows.h"
#include "collect/lookahead/jump_predictor.h"
#include "collect/lookahead/tracer.h"
#include "collect/lookahead/weights/core_speeds.h"
#include "collect/lookahead/weights/program_weighers.h"
#include "collect/lookahead/weights/thread_activities.h"
#include "collect/perf/attr.h"
#include "collect/sources/calibration.h"
#include "collect/sources/sample_source.h"
#include "collect/sources/tick_program.h"

namespace cfgprof {
namespace {

constexpr double kFirstTraceNanoseconds = 60'000;
constexpr int kUntracedTicksBeforeWarning = 50;
constexpr double kTracesAveraged = 64;
/// A trace also costs the target the caches and predictors that it displaced. docs/benchmarks.md has the measurement.
constexpr double kColdCacheFactor = 1.6;
/// Where ticks are so dear that fewer traces would be affordable, time gets fewer samples instead.
constexpr double kMinTracedShare = 0.25;
constexpr std::size_t kMaxUntraceablePlaces = 4096;

SystemCallSite system_call_at(const Process& process, std::uint64_t address) {
  const Mapping* mapping = process.space->find(RuntimeAddress{address});
  return static_cast<SystemCallSite>(mapping != nullptr ? raw(mapping->offset_of(RuntimeAddress{address})) : address);
}

class LookaheadSource final : public SampleSource {
 public:
  LookaheadSource(const SourceContext& context, TraceObserver observer)
      : interrupt_cost_(context.interrupt_cost),
        affordable_tick_cost_(context.affordable_tick_cost),
        observer_(std::move(observer)) {
    source_.has_stacks = plain_source_.has_stacks = context.wants_stacks;
  }

  Result<> start(const SourceContext& context) {
    Tracer::Options options{.copies_stacks = context.wants_stacks,
                            .isolates_page_tables = context.processor.isolates_page_tables};
    if (context.tick_limit) options.time_limit = context.tick_limit->count();
    ASSIGN_OR_RETURN(program_, TickProgram::load(options, context.admits));
    system_call_ = measure_system_call(context.rings.kernel());
    choose_traced_share();
    const perf_event_attr attr = context.wants_stacks ? with_stacks(clock_attr(0), 0) : clock_attr(0);
    const EventPlan plan{.attr = [attr](int /*cpu*/) { return attr; },
                         .prepare = [this](PerfEvent& event) { return program_->tracer().attach_to(event); }};
    const Nanoseconds period = context.first_period(tick_cost());
    ASSIGN_OR_RETURN(events_, SamplingEvents::open(context.rings, context.scope, plan, period.count()));
    return {};
  }

  [[nodiscard]] const SamplingEvents& events() const override { return *events_; }
  [[nodiscard]] Source source_of_counts() const override { return source_; }

  Nanoseconds on_sample(const SampleRecord& sample, Aggregator& aggregator) override {
    SampleRecord completed = sample;
    const std::optional<Trace> trace = program_->complete(completed, aggregator.is_excluding());
    const std::optional<SampleRecord> accepted = events_->accept(completed, aggregator);
    if (!accepted) return {};
    const bool is_user_mode = sample.mode == CpuMode::User && !aggregator.is_excluding();
    user_share_ += ((is_user_mode ? 1 : 0) - user_share_) / kTracesAveraged;
    if (!is_user_mode) {
      aggregator.add_sample(source_, *accepted, std::nullopt);
    } else if (trace && trace->header.end == kEndNotChosen) {
      add_unchosen(*accepted, aggregator);
    } else {
      add_chosen(*accepted, trace, aggregator);
    }
    return Nanoseconds(accepted->period);
  }

  [[nodiscard]] Nanoseconds tick_cost() const override {
    return plain_tick_cost() + Nanoseconds(static_cast<std::int64_t>(traced_share_ * cost_of_tracing_all()));
  }

  void steer(Nanoseconds period) override {
    events_->steer(period.count());
    program_->next_round();
  }

  void balance_ticks() override { choose_traced_share(); }

  [[nodiscard]] std::optional<int> descriptor() const override { return program_->tracer().descriptor(); }
  std::size_t drain() override { return program_->tracer().drain(); }

 private:
  [[nodiscard]] Nanoseconds plain_tick_cost() const { return interrupt_cost_ + program_->copy_cost(); }
  /// In nanoseconds for each tick.
  [[nodiscard]] double cost_of_tracing_all() const { return kColdCacheFactor * trace_nanoseconds_ * user_share_; }

  /// A tick with no trace is several times cheaper. So only as many get one as still leaves enough samples of time.
  void choose_traced_share() {
    if (affordable_tick_cost_) {
      const auto spare = static_cast<double>((affordable_tick_cost_() - plain_tick_cost()).count());
      traced_share_ = std::clamp(spare / std::max(cost_of_tracing_all(), 1.0), kMinTracedShare, 1.0);
    }
    program_->tracer().steer(traced_share_);
  }

  /// The traces of other ticks stand for its time, except where traces fail.
  void add_unchosen(const SampleRecord& sample, Aggregator& aggregator) {
    if (untraceable_.contains(sample.ip)) {
      aggregator.add_sample(plain_source_, sample, condition_flags_of(sample));
    } else {
      aggregator.add_sample(source_, sample, condition_flags_of(sample), 0);
    }
  }

  void add_chosen(const SampleRecord& sample, const std::optional<Trace>& trace, Aggregator& aggregator) {
    const TraceHeader header = trace ? trace->header : TraceHeader{};
    const auto end = static_cast<TraceEnd>(header.end);
    ++aggregator.totals().trace_ends[std::string(name_of(end))];
    // A tick at a system call instruction has no steps, but shows that the call was reached.
    if (trace && (header.steps > 0 || end == kEndSystemCall)) {
      ticks_until_warning_ = 0;
      untraceable_.erase(sample.ip);
      weigh_and_add(sample, *trace, aggregator);
    } else {
      if (untraceable_.size() >= kMaxUntraceablePlaces) untraceable_.clear();
      if (end != kEndNotPermitted) untraceable_.insert(sample.ip);
      aggregator.add_sample(plain_source_, sample, condition_flags_of(sample));
      count_untraced(end);
    }
    if (trace) trace_nanoseconds_ += (header.nanoseconds - trace_nanoseconds_) / kTracesAveraged;
  }

  void weigh_and_add(const SampleRecord& sample, const Trace& trace, Aggregator& aggregator) {
    const TraceHeader& header = trace.header;
    const Process& process = aggregator.process_of(sample);
    const double ticks = double{kAllTicks} / header.traced_share;  // that this trace stands for
    // The clock also ran during those ticks, while the thread did not.
    const double period = static_cast<double>(sample.period) * ticks;
    const double lost = std::min(
        (static_cast<double>(plain_tick_cost().count()) * ticks) + (trace_nanoseconds_ * user_share_), period / 2);
    TraceFacts facts{.work = work_counter_.work_of(header, trace.branches),
                     .period = period - lost,
                     .limit_used = header.nanoseconds / static_cast<double>(program_->tracer().time_limit()),
                     .speed = {speeds_.add(header), system_call_.whole, system_call_.return_window},
                     .io_calls_at_end = static_cast<double>(header.io_calls_at_end),
                     .activity = activities_.since_last_tick(sample.context.tid, header)};
    if (header.follows_system_call != 0)
      facts.returned_from = system_call_at(process, header.first - host_isa().traits().system_call_bytes);
    if (header.end == kEndSystemCall) facts.stopped_at = system_call_at(process, header.last);

    if (observer_) observer_(trace, facts, process);
    add_trace(source_, sample, trace, weighers_.weigh(process.pid, process.command, facts),
              predictor_.mispredictions_in(std::hash<std::string>()(process.command), header, trace.branches),
              aggregator);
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

  Source source_{.kind = SourceKind::Lookahead,
                 .event = "cpu-clock",
                 .unit = PeriodUnit::Time,
                 .reports_mispredictions = true,
                 .weighting = kWeighting};
  Source plain_source_{.kind = SourceKind::Timer, .event = "cpu-clock", .unit = PeriodUnit::Time};
  Nanoseconds interrupt_cost_;
  std::function<Nanoseconds()> affordable_tick_cost_;
  TraceObserver observer_;
  double user_share_ = 1;    // of recent ticks; only those in user mode can be traced
  double traced_share_ = 1;  // of those
  double trace_nanoseconds_ = kFirstTraceNanoseconds;
  WorkCounter work_counter_;
  JumpPredictor predictor_;
  ThreadActivities activities_;
  ProgramWeighers weighers_;
  SystemCallTimes system_call_;
  CoreSpeeds speeds_;
  int ticks_until_warning_ = kUntracedTicksBeforeWarning;
  std::map<TraceEnd, int> untraced_;                // ticks by cause, until the warning
  std::unordered_set<RuntimeAddress> untraceable_;  // where the last trace had no steps
  std::unique_ptr<TickProgram> program_;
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
