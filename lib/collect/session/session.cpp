#include "collect/session/session.h"

#include <sys/utsname.h>

#include <algorithm>

#include "base/clocks.h"
#include "base/log.h"
#include "collect/perf/attr.h"
#include "collect/sources/interrupt_cost.h"

namespace cfgprof {
namespace {

using namespace std::chrono_literals;

// Each wake-up costs as much as several ticks, but a file can be opened only while something still leads to it. So
// steps come quickly at first, for the sake of short commands, and then settle.
constexpr Nanoseconds kFirstStep = 10ms;
constexpr Nanoseconds kMaxStep = 250ms;
constexpr Nanoseconds kGovernInterval = 1s;
constexpr Nanoseconds kScopeCheckInterval = 2s;

// A batch that grows past these is flushed early, which bounds memory and descriptors.
constexpr std::size_t kMaxRowsOfRecording = 24'000;
constexpr std::size_t kMaxRowsOfDaemon = 200'000;
constexpr std::size_t kMaxFiles = 256;

constexpr std::uint64_t kManyExcluded = 100;

/// On a large machine, small batches would have a daemon write the same rows over and over.
std::size_t max_batch_rows(const CollectOptions& options, std::size_t cpus) {
  return options.supervisor ? std::clamp(cpus * 6'000, kMaxRowsOfRecording, kMaxRowsOfDaemon) : kMaxRowsOfRecording;
}

/// No sample may stay unwritten for longer than the interval, and the writing takes time too.
Nanoseconds flush_period(Nanoseconds interval) {
  constexpr Nanoseconds kTimeToWrite = 2s;
  return interval - std::min(interval / 2, kTimeToWrite);
}

Labels with_host(Labels labels) {
  utsname names{};
  ::uname(&names);
  labels.try_emplace("host", static_cast<const char*>(names.nodename));
  return labels;
}

Timestamp wall_time() { return Timestamp(read_clock(CLOCK_REALTIME)); }

}  // namespace

Result<std::unique_ptr<Session>> Session::start(const Host& host, const CollectOptions& options, Scope scope,
                                                BatchSink& sink) {
  ASSIGN_OR_RETURN(CpuRings rings, CpuRings::open(host.kernel, host.system));
  std::unique_ptr<Session> session(new Session(host, options, std::move(scope), std::move(rings), sink));
  RETURN_IF_ERROR(session->attach(host, options));
  return session;
}

Session::Session(const Host& host, const CollectOptions& options, Scope scope, CpuRings rings, BatchSink& sink)
    : system_(host.system),
      sink_(sink),
      flush_period_(flush_period(options.flush_interval)),
      max_rows_(max_batch_rows(options, rings.cpus().size())),
      notes_programs_(options.notes_programs),
      scope_(std::move(scope)),
      rings_(std::move(rings)),
      processes_(process_hooks()),
      files_(system_, processes_, sink),
      aggregator_(processes_, files_, with_host(options.labels)),
      governor_(options.overhead, options.head_start && !options.command.empty()),
      countdown_keeper_(host.kernel),
      meters_(read_meters()),
      window_start_(wall_time()) {}

Result<> Session::attach(const Host& host, const CollectOptions& options) {
  ASSIGN_OR_RETURN(tracking_, EventSet::open(rings_, scope_, {.attr = [](int /*cpu*/) { return tracking_attr(); }}));
  // Only now that changes are reported can processes be read without missing one.
  for (const pid_t pid : scope_.members()) processes_.get(pid);

  const Nanoseconds interrupt_cost = host.interrupt_cost ? *host.interrupt_cost : measure_interrupt_cost(host.kernel);
  log_debug("an interrupt costs {} ns", interrupt_cost.count());
  const auto first_period = [this](Nanoseconds tick_cost) { return governor_.period(tick_cost); };
  SourceContext context{system_, scope_, rings_, interrupt_cost, first_period, options.event, options.tick_limit};
  if (options.attributed || !options.rules.empty()) {
    const Attribution* attribution = &attribution_.emplace(system_, options.rules);
    if (!options.rules.empty()) context.admits = [attribution](pid_t pid) { return attribution->admits_now(pid); };
  }
  ASSIGN_OR_RETURN(SourceChain chain, SourceChain::open(host.sources, options.source, std::move(context)));
  chain_ = std::make_unique<SourceChain>(std::move(chain));
  chain_->add_countdowns(tracking_.events().size());
  forget_unsampled_time();
  if (scope_.names_only_processes()) {
    ledger_.emplace(system_, rings_.samples_kernel(), [this](pid_t pid) { return owner_of(pid); });
    for (const pid_t pid : scope_.members()) ledger_->add_running(pid);
  }
  if (notes_programs_ && options.command.empty()) {
    for (const pid_t pid : scope_.members()) aggregator_.note_program(source().source_of_counts(), processes_.get(pid));
  }
  if (rings_.samples_kernel()) kernel_share_.emplace(times_of_targets());
  started_ = monotonic_time();
  next_flush_ = started_ + flush_period_;
  sink_.sampling_started(chain_->verdicts());
  return {};
}

ProcessTable::Hooks Session::process_hooks() {
  return {
      .read = [this](pid_t pid) { return system_.read_process(pid); },
      .ended = [this](pid_t pid) { scope_.note_end(pid); },
  };
}

std::vector<int> Session::descriptors() const {
  std::vector<int> descriptors = rings_.descriptors();
  if (const std::optional<int> own = source().descriptor()) descriptors.push_back(*own);
  return descriptors;
}

Nanoseconds Session::step() {
  take_in_records();
  countdown_keeper_.protect_parents();
  const Nanoseconds now = monotonic_time();
  const Nanoseconds age = now - started_;
  const bool flush_due =
      now >= next_flush_ || files_.files_in_batch() >= kMaxFiles || aggregator_.row_count() >= max_rows_;
  const Nanoseconds cost_of_ticks = source().tick_cost() * static_cast<std::int64_t>(usage_.samples);
  if (flush_due || now - meters_.time >= std::min(age / 2, kGovernInterval) ||
      governor_.would_end_head_start(cost_of_ticks)) {
    govern();
  }
  if (flush_due) {
    flush();
    processes_.sweep([this](pid_t pid) { return system_.exists(pid); });
    next_flush_ = now + flush_period_;
  }
  if (now >= next_scope_check_) {
    outdated_ = rings_.cpus_have_changed() || scope_.is_outdated();
    next_scope_check_ = now + kScopeCheckInterval;
  }
  return std::min(std::clamp(age / 2, kFirstStep, kMaxStep), next_flush_ - now);
}

void Session::finish() {
  source().stop();
  tracking_.stop();
  stopped_ = true;
  take_in_records();
  const Nanoseconds period = governor_.period(source().tick_cost());
  const Usage usage = account();
  if (chain_->is_silent(time_open_to_samples(usage), usage.samples, period)) chain_->warn_of_silence();
  flush();
}

void Session::read_rings() {
  const RecordLayout& layout = source().layout();
  const std::size_t corrupt =
      rings_.drain([&](ByteView record) { queue_.push(peek_context(layout, record).time, 0, record); });
  aggregator_.drop(DropReason::Malformed, corrupt);
  source().drain();
}

void Session::take_in_records() {
  // A sample may depend on a mapping that reached another ring just after we read it. But whatever came before the
  // latest record of the first pass is in its ring by the second.
  read_rings();
  const std::uint64_t horizon = queue_.latest();
  read_rings();
  queue_.release_until(horizon, [this](std::uint32_t /*tag*/, ByteView bytes) {
    if (const Result<Record> record = decode_record(source().layout(), bytes)) {
      handle(*record);
    } else {
      aggregator_.drop(DropReason::Malformed);
    }
  });
}

void Session::handle(const Record& record) {
  if (const auto* sample = std::get_if<SampleRecord>(&record)) {
    if (Nanoseconds(sample->context.time) < source_changed_) {
      aggregator_.drop(DropReason::Lost);  // its period is in the unit of a source that has been given up
    } else {
      if (attribution_) aggregator_.set_origin(attribution_->origin_of(*sample, aggregator_.process_of(*sample)));
      note_sample(*sample, source().on_sample(*sample, aggregator_));
    }
    return;
  }
  const auto* exit = std::get_if<ExitRecord>(&record);
  if (exit != nullptr && ledger_) ledger_->note_exit(exit->pid);
  processes_.apply(record);
  source().on_record(record);
  // After an exec, the first mapping is the program's.
  if (const auto* map = std::get_if<MapRecord>(&record); map != nullptr && notes_programs_ && map->executable) {
    const Process& process = processes_.get(map->pid);
    if (process.space->by_end().size() == 1) aggregator_.note_program(source().source_of_counts(), process);
  }
  if (const auto* fork = std::get_if<ForkRecord>(&record); fork != nullptr && scope_.follows(fork->parent_pid)) {
    scope_.follow(fork->pid);
    if (ledger_) ledger_->add_newborn(fork->pid, fork->parent_pid);
    countdown_keeper_.note(*fork);
    chain_->add_countdowns(rings_.cpus().size());
  }
  if (exit != nullptr && scope_.has_processes()) {
    ++usage_.lost_countdowns;
    countdown_keeper_.note(*exit);
  }
  if (const auto* lost = std::get_if<LostRecord>(&record)) {
    if (lost->samples_only) {
      aggregator_.drop(DropReason::Lost, lost->count);
    } else {
      lost_records_ += lost->count;
    }
  }
  if (const auto* throttle = std::get_if<ThrottleRecord>(&record); throttle != nullptr && throttle->throttled) {
    aggregator_.drop(DropReason::Throttled);
  }
}

void Session::note_sample(const SampleRecord& sample, Nanoseconds sampled_cpu) {
  if (sampled_cpu == Nanoseconds::zero()) return;
  ++usage_.samples;
  usage_.sampled_cpu += sampled_cpu;
  if (ledger_) ledger_->note_sample(sample.context.pid, sampled_cpu);
}

Aggregator::Owner Session::owner_of(pid_t pid) {
  const Process& process = processes_.get(pid);
  if (!attribution_) return {.command = process.command};
  return {attribution_->origin_of({.context = {.pid = pid, .tid = pid}}, process), process.command};
}

Session::Meters Session::read_meters() const {
  // A clock on a whole CPU also runs while that is idle.
  const Nanoseconds target_cpu =
      scope_.is_whole_machine() ? system_.busy_time().value_or(0ns) : Nanoseconds(tracking_.read().value);
  return {monotonic_time(), target_cpu, read_clock(CLOCK_PROCESS_CPUTIME_ID) + sink_.helper_cpu_time()};
}

CpuTimes Session::times_of_targets() const { return ledger_ ? ledger_->all() : scope_.times_of_cgroups(); }

Nanoseconds Session::time_open_to_samples(const Usage& usage) const {
  if (rings_.samples_kernel() || !ledger_) return usage.target_cpu;
  return std::chrono::duration_cast<Nanoseconds>(usage.target_cpu * ledger_->user_share());
}

/// While a source opens, the targets of a large machine use seconds of CPU time, which would pass for silence.
void Session::forget_unsampled_time() { meters_.target_cpu = read_meters().target_cpu; }

Usage Session::account() {
  const Meters before = std::exchange(meters_, read_meters());
  meters_.target_cpu = std::max(meters_.target_cpu, before.target_cpu);
  meters_.collector_cpu = std::max(meters_.collector_cpu, before.collector_cpu);
  Usage usage = std::exchange(usage_, {});
  usage.elapsed = meters_.time - before.time;
  usage.target_cpu = meters_.target_cpu - before.target_cpu;
  usage.collector_cpu = meters_.collector_cpu - before.collector_cpu;

  aggregator_.totals().profiled_cpu += usage.target_cpu;
  aggregator_.totals().added_cpu += governor_.account(usage, source().tick_cost());
  own_cpu_ += usage.collector_cpu;
  if (ledger_) ledger_->update(usage.target_cpu, governor_.period(source().tick_cost()));
  return usage;
}

void Session::govern() {
  const Nanoseconds earlier_period = governor_.period(source().tick_cost());
  const Usage usage = account();
  if (short_threads_.check(usage, earlier_period, scope_, rings_)) governor_.expect_no_lost_countdowns();
  const Nanoseconds period = governor_.period(source().tick_cost());
  source().steer(period);
  if (attribution_) attribution_->next_round();
  if (chain_->is_silent(time_open_to_samples(usage), usage.samples, period)) {
    flush();  // while the source can still settle its rows and tell its losses
    if (!chain_->fall_back()) return;
    forget_unsampled_time();
    lost_counted_ = 0;
    source_changed_ = monotonic_time();
  }
}

void Session::count_losses() {
  // The rings' notes count records of every type, and come only once there is room again.
  const std::uint64_t noted = std::exchange(lost_records_, 0);
  const std::optional<std::uint64_t> total = source().lost();
  aggregator_.drop(DropReason::Lost, total ? *total - std::min(*total, lost_counted_) : noted);
  lost_counted_ = std::max(lost_counted_, total.value_or(0));
}

void Session::add_missed_time() {
  if (!ledger_) return;
  const Source counts = source().source_of_counts();
  const auto weight_of = [this](Nanoseconds time) { return source().weight_of(time, ledger_->user_share()); };
  for (const TimeLedger::Missed& missed : ledger_->take(governor_.period(source().tick_cost()), stopped_)) {
    aggregator_.add_counted(counts, missed.owner, ModuleKind::Kernel, weight_of(missed.kernel));
    // A counter's samples are scaled to its total, so they stand for short threads too.
    if (counts.unit != PeriodUnit::Time) continue;
    aggregator_.add_counted(counts, missed.owner, ModuleKind::Unsampled, weight_of(missed.unsampled));
  }
}

void Session::warn_if_all_is_excluded(const CollectionTotals& totals) {
  if (totals.kept != 0) only_excluded_.reset();
  const auto excluded = totals.dropped.find(std::string(name_of(DropReason::Excluded)));
  if (!only_excluded_ || excluded == totals.dropped.end()) return;
  *only_excluded_ += excluded->second;
  if (*only_excluded_ < kManyExcluded) return;
  log_warning(
      "the rules have excluded all {} samples so far, so nothing is stored. Unless the processes that you "
      "want are idle, "
      "compare [include] and [exclude] with `ps -eo comm,unit,cgroup`",
      *only_excluded_);
  only_excluded_.reset();
}

void Session::flush() {
  count_losses();
  add_missed_time();
  CollectedBatch collected{
      .batch = aggregator_.take(), .files = files_.take(), .collector_cpu = std::exchange(own_cpu_, {})};
  warn_if_all_is_excluded(collected.batch.totals);
  source().settle(collected.batch.evidence);
  if (kernel_share_) kernel_share_->settle(collected, times_of_targets());
  for (EvidenceGroup& group : collected.batch.evidence.groups) {
    group.source.covers_kernel = rings_.samples_kernel() || group.source.unit != PeriodUnit::OtherEvents;
  }
  const Timestamp now = wall_time();
  // The clock may have been set back.
  collected.batch.window = {std::min(std::exchange(window_start_, now), now), now};
  collected.batch.sources = chain_->verdicts();
  sink_.submit(std::move(collected));
}

}  // namespace cfgprof
