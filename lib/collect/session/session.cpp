#include "collect/session/session.h"

#include <unistd.h>

#include <algorithm>

#include "base/clocks.h"
#include "collect/lookahead/kernel_features.h"
#include "collect/lookahead/kernel_safety.h"

namespace cfgprof {
namespace {

// Each wake-up costs as much as several ticks, but a mapped file can be opened only while its process or its path
// lasts. So steps are frequent at first, for the sake of short commands, and then slow down.
constexpr Nanoseconds kMinStep = std::chrono::milliseconds(10);
constexpr Nanoseconds kMaxStep = std::chrono::milliseconds(250);
constexpr Nanoseconds kMaxAdjustmentInterval = std::chrono::seconds(1);
/// What a stack costs the collector and its unwinder, until it is stored. docs/benchmarks.md has the measurement.
constexpr Nanoseconds kUnwindingCost = std::chrono::microseconds(15);

bool wants_stacks(const CollectOptions& options, BatchSink& sink) {
  return options.stacks && sink.unwinder() != nullptr;
}

CpuRings::EventCopies event_copies(const Host& host, const CollectOptions& options, BatchSink& sink) {
  if (!wants_stacks(options, sink) || !options.rules.empty()) return CpuRings::EventCopies::Never;
  const bool may_use_hardware = !host.processor.pmus.empty() && options.source != SourceKind::Lookahead;
  const bool does_without_bpf = options.source == SourceKind::Timer || !choose_helpers_for_running_kernel() ||
                                (may_use_hardware && !check_kernel_is_safe_in_nmi(KernelBuild::running()));
  return does_without_bpf ? CpuRings::EventCopies::Always : CpuRings::EventCopies::IfUnprivileged;
}

}  // namespace

Result<std::unique_ptr<Session>> Session::start(const Host& host, const CollectOptions& options, Scope scope,
                                                BatchSink& sink) {
  const Governor governor(options.overhead, options.head_start && !options.command.empty(),
                          wants_stacks(options, sink) ? kUnwindingCost : Nanoseconds{});
  return open(host, options, std::move(scope), governor, sink);
}

Result<std::unique_ptr<Session>> Session::restart(std::unique_ptr<Session> outdated, Host& host,
                                                  const CollectOptions& options, BatchSink& sink) {
  // A CPU may be half way through coming or going, so this can take a few tries.
  constexpr int kMaxTries = 5;
  constexpr useconds_t kPause = 200'000;
  outdated->finish();
  const Governor governor = outdated->rate_.governor();
  Scope scope = outdated->targets_.scope();
  scope.renew();
  outdated.reset();
  for (int tries = 1;; ++tries) {
    host.processor = read_processor(host.system);  // each PMU lists only its CPUs that are online
    Result<std::unique_ptr<Session>> fresh = open(host, options, scope, governor, sink);
    if (fresh) return fresh;
    if (tries == kMaxTries)
      return fail("sampling ended when a CPU or a cgroup came or went: {}", fresh.error().message);
    ::usleep(kPause);
  }
}

Result<std::unique_ptr<Session>> Session::open(const Host& host, const CollectOptions& options, Scope scope,
                                               const Governor& governor, BatchSink& sink) {
  ASSIGN_OR_RETURN(CpuRings rings, CpuRings::open(host.kernel, host.system, event_copies(host, options, sink)));
  std::unique_ptr<Session> session(new Session(host, options, std::move(scope), governor, std::move(rings), sink));
  RETURN_IF_ERROR(session->attach(host, options));
  return session;
}

Session::Session(const Host& host, const CollectOptions& options, Scope scope, const Governor& governor, CpuRings rings,
                 BatchSink& sink)
    : sink_(sink),
      rings_(std::move(rings)),
      targets_(host, std::move(scope), rings_),
      batch_(host.system, options, targets_.processes(), rings_.cpus().size(), sink),
      reader_(rings_, batch_.aggregator()),
      time_(host.system, targets_, rings_.samples_kernel(), batch_, sink),
      rate_(governor, targets_.scope(), rings_) {}

Result<> Session::attach(const Host& host, const CollectOptions& options) {
  const bool has_stacks = wants_stacks(options, sink_);
  if (has_stacks) batch_.unwind_with(*sink_.unwinder(), [this] { reader_.set_aside(rate_.source()); });
  ASSIGN_OR_RETURN(const std::vector<pid_t> running, targets_.attach());
  if (rings_.samples_kernel()) batch_.name_kernel_functions(host.system, targets_.scope().is_whole_machine());
  RETURN_IF_ERROR(rate_.open_source(host, options, has_stacks, batch_.rule_check()));
  rate_.chain().add_countdowns(targets_.event_count());
  time_.start(running);
  started_ = monotonic_time();
  batch_.schedule_flush(started_);
  if (options.command.empty()) {
    for (const pid_t pid : running) batch_.add_program(pid, rate_.source());
  }
  sink_.sampling_started(rate_.chain().verdicts());
  return {};
}

std::vector<int> Session::descriptors() const {
  std::vector<int> descriptors = rings_.descriptors();
  if (const std::optional<int> own = rate_.source().descriptor()) descriptors.push_back(*own);
  return descriptors;
}

Nanoseconds Session::step() {
  read_records();
  const Nanoseconds now = monotonic_time();
  const Nanoseconds age = now - started_;
  targets_.step(now);
  batch_.unwind_if_due(now);
  const bool flush_due = batch_.is_due(now);
  if (flush_due || now - time_.last_measured() >= std::min(age / 2, kMaxAdjustmentInterval) ||
      rate_.would_end_head_start(time_.unmeasured_samples())) {
    adjust_rate();
  }
  if (flush_due) {
    flush(false);
    targets_.forget_ended_processes();
    batch_.schedule_flush(now);
  }
  return std::min(std::clamp(age / 2, kMinStep, kMaxStep), batch_.next_flush() - now);
}

void Session::finish() {
  rate_.source().events().stop();
  targets_.stop();
  read_records();
  const Usage usage = account_for_time();
  if (rate_.is_silent(time_.sampleable_time(usage), usage.samples)) rate_.chain().warn_of_silence();
  flush(true);
}

void Session::read_records() {
  batch_.expire_missing_names();
  reader_.read(rate_.source(), [this](const Record& record) { dispatch(record); });
}

void Session::dispatch(const Record& record) {
  if (const auto* sample = std::get_if<SampleRecord>(&record)) {
    time_.on_sample(sample->context.pid, batch_.add_sample(*sample, rate_.source()));
    return;
  }
  if (const auto* symbol = std::get_if<KernelSymbolRecord>(&record)) batch_.aggregator().kernel_names().apply(*symbol);
  // An exit is accounted for while its process is still known, and a fork once its child is.
  if (const auto* exit = std::get_if<ExitRecord>(&record)) time_.on_exit(*exit);
  targets_.on_record(record);
  if (const auto* map = std::get_if<MapRecord>(&record)) batch_.on_map(*map, rate_.source());
  if (const auto* fork = std::get_if<ForkRecord>(&record);
      fork != nullptr && targets_.scope().follows(fork->parent_pid)) {
    time_.on_fork(*fork);
    rate_.chain().add_countdowns(rings_.cpus().size());
  }
}

Usage Session::account_for_time() {
  const Usage usage = time_.measure();
  const Nanoseconds added_cpu = rate_.charge(usage);
  time_.add_to_totals(usage, added_cpu, rate_.period());
  return usage;
}

void Session::adjust_rate() {
  const Usage usage = account_for_time();
  rate_.steer(usage);
  batch_.expire_cached_cgroups();
  if (!rate_.is_silent(time_.sampleable_time(usage), usage.samples)) return;
  flush(false);  // while the silent source can still correct its weights and report its losses
  if (!rate_.chain().fall_back()) return;
  time_.skip_target_time();
  reader_.on_source_change();
}

void Session::flush(bool is_last) {
  SampleSource& source = rate_.source();
  reader_.count_lost_samples(source);
  time_.add_missed_time(source.source_of_counts(), rate_.period(), is_last);
  CollectedBatch collected = batch_.take();
  source.correct_weights(collected.batch.evidence);
  time_.complete(collected);
  collected.batch.sources = rate_.chain().verdicts();
  sink_.submit(std::move(collected));
}

}  // namespace cfgprof
