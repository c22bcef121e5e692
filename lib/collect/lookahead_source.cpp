#include "collect/lookahead_source.h"

#include <unistd.h>

#include <deque>
#include <ranges>
#include <utility>

#include "collect/clocks.h"
#include "collect/core_speed.h"
#include "collect/log.h"
#include "collect/read_permits.h"
#include "collect/read_processor.h"
#include "collect/sampling_events.h"
#include "collect/trace_duration.h"
#include "collect/trace_rows.h"
#include "lookahead/tracer.h"
#include "perf/attr.h"

namespace cfgprof {
namespace {

/// A trace and its sample are made in one interrupt. Ticks of one event are further apart than twice this.
constexpr std::uint64_t kSameTickNanoseconds = 450'000;
constexpr double kFirstTraceNanoseconds = 60'000;
constexpr int kMostReviewedAtStart = 16;
constexpr double kTracesAveraged = 64;
/// The target then pays for the caches and predictors that a trace took. docs/lookahead.md has the measurement.
constexpr double kAftermath = 1.8;

constexpr const char* kNothingTraced =
    "look-ahead has traced nothing so far, and keeps plain timer samples. The targets may have device memory mapped, "
    "or "
    "be other users' processes, which take CAP_SYS_PTRACE; `cfgprof status` counts the reasons";

std::uint64_t now() { return static_cast<std::uint64_t>(monotonic_time().count()); }

perf_event_attr lookahead_attr(int /*cpu*/) {
  perf_event_attr attr = clock_attr(0);
  attr.mmap_data = 1;  // for ReadPermits
  return attr;
}

class LookaheadSource final : public SampleSource {
 public:
  explicit LookaheadSource(const SourceContext& context)
      : interrupt_cost_(context.interrupt_cost),
        admits_(context.admits),
        permits_(context.system, {.set_permit = [this](pid_t pid, std::uint64_t time) { set_permit(pid, time); },
                                  .void_all = [this] { void_permits(); }}) {}

  Result<> start(const SourceContext& context) {
    ASSIGN_OR_RETURN(tracer_, Tracer::load([this](const TraceHeader& header, std::span<const TraceBranch> branches) {
                       waiting_[header.cpu].push_back({header, {branches.begin(), branches.end()}});
                     }));
    if (admits_) tracer_->require_permits();
    if (read_processor(context.system).isolates_page_tables) tracer_->allow_for_page_table_isolation();
    if (context.tick_limit) tracer_->lower_time_limit(context.tick_limit->count());
    const EventPlan plan{.attr = lookahead_attr,
                         .prepare = [this](PerfEvent& event) { return tracer_->attach_to(event); }};
    const Nanoseconds period = context.first_period(tick_cost());
    ASSIGN_OR_RETURN(events_, SamplingEvents::open(context.rings, context.scope, plan, period.count()));
    RETURN_IF_ERROR(tracer_->watch_from(now()));
    // Any other process is reviewed once its first tick has been seen, but a short recording is over by then.
    std::vector<pid_t> members = context.scope.members();
    // A recorded command joins its cgroup only once that is sampled.
    if (members.empty()) members = context.system.children_of(::getpid(), ::gettid());
    for (const pid_t member : members | std::views::take(kMostReviewedAtStart)) permits_.review(member);
    return {};
  }

  [[nodiscard]] const RecordLayout& layout() const override { return layout_; }

  Nanoseconds on_sample(const SampleRecord& sample, Aggregator& aggregator) override {
    const bool is_user_mode = sample.mode == CpuMode::User;
    std::optional<Trace> trace = is_user_mode ? take_trace(sample) : std::nullopt;
    const std::optional<std::uint64_t> period = events_->accept(sample);
    if (!period) {
      aggregator.drop(DropReason::Duplicate);
      return {};
    }
    SampleRecord weighed = sample;
    weighed.period = *period;
    const TraceHeader header = trace ? trace->header : TraceHeader{};
    if (aggregator.is_excluding()) {
      if (header.steps > 0) set_permit(sample.context.pid, 0);  // a move under cgroup v1 leaves a permit good
      aggregator.drop(DropReason::Excluded);
      return Nanoseconds(*period);
    }
    if (!is_user_mode) {
      aggregator.add_sample(source_, weighed, std::nullopt);
      return Nanoseconds(*period);
    }
    identity_ = header.identity;
    ++aggregator.totals().trace_ends[std::string(name_of(static_cast<TraceEnd>(header.end)))];
    permits_.on_tick(sample.context.pid, header.end != kEndNotPermitted);
    if (trace && header.steps > 0) {
      traced_ = true;
      ticks_until_warning_ = 0;
      add_trace(source_, weighed, *trace, duration_.nanoseconds(header, trace->branches, speed_.nanoseconds()),
                aggregator);
    } else {
      aggregator.add_sample(plain_source_, weighed, x86_condition_flags(sample));
      if (ticks_until_warning_ > 0 && --ticks_until_warning_ == 0) log_warning(kNothingTraced);
    }
    if (trace) trace_nanoseconds_ += (header.nanoseconds - trace_nanoseconds_) / kTracesAveraged;
    return Nanoseconds(*period);
  }

  void on_record(const Record& record) override { permits_.on_record(record); }

  [[nodiscard]] Nanoseconds tick_cost() const override {
    return interrupt_cost_ + Nanoseconds(static_cast<std::int64_t>(kAftermath * trace_nanoseconds_));
  }
  void steer(Nanoseconds period) override {
    events_->steer(period.count());
    permits_.next_round();
    if (std::exchange(traced_, false)) speed_.measure();
  }
  void stop() override { events_->stop(); }
  [[nodiscard]] std::optional<std::uint64_t> lost() const override { return events_->read().lost; }
  [[nodiscard]] std::optional<int> descriptor() const override { return tracer_->descriptor(); }
  void drain() override { tracer_->drain(); }

 private:
  /// Earlier traces of the CPU have lost their samples, which is counted elsewhere.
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

  void set_permit(pid_t pid, std::uint64_t checked_at) {
    if (checked_at != 0 && admits_ && !admits_(pid)) checked_at = 0;
    if (!tracer_->set_permit(pid, {checked_at, identity_}) && checked_at == 0) void_permits();
  }

  void void_permits() {
    if (const Result<> voided = tracer_->watch_from(now()); !voided) log_warning(voided.error().message);
  }

  Source source_{.kind = SourceKind::Lookahead, .event = "cpu-clock", .unit = PeriodUnit::Time};
  Source plain_source_{.kind = SourceKind::Timer, .event = "cpu-clock", .unit = PeriodUnit::Time};
  RecordLayout layout_ = RecordLayout::of(lookahead_attr(0));
  Nanoseconds interrupt_cost_;
  std::function<bool(pid_t)> admits_;  // set if there are rules
  std::uint64_t identity_ = 0;         // of the tick at hand, which a permit is then good for
  double trace_nanoseconds_ = kFirstTraceNanoseconds;
  TraceDuration duration_;
  CoreSpeed speed_;
  bool traced_ = false;  // since the speed was last measured
  int ticks_until_warning_ = 200;
  ReadPermits permits_;
  std::unordered_map<std::uint32_t, std::deque<Trace>> waiting_;  // by CPU
  std::unique_ptr<Tracer> tracer_;
  std::optional<SamplingEvents> events_;
};

Result<std::unique_ptr<SampleSource>> open_lookahead(const SourceContext& context) {
  auto source = std::make_unique<LookaheadSource>(context);
  RETURN_IF_ERROR(source->start(context));
  return source;
}

}  // namespace

SourceFactory lookahead_source() { return {SourceKind::Lookahead, open_lookahead}; }

}  // namespace cfgprof
