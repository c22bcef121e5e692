#include "collect/session/batch_builder.h"

#include <sys/utsname.h>

#include <algorithm>
#include <utility>

#include "base/clocks.h"
#include "base/log.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxRowsOfRecording = 24'000;
constexpr std::size_t kMaxRowsOfDaemon = 200'000;
constexpr std::size_t kMaxFiles = 256;

/// On a large machine, small batches would have a daemon write the same rows over and over.
std::size_t max_batch_rows(const CollectOptions& options, std::size_t cpus) {
  return options.supervisor ? std::clamp(cpus * 6'000, kMaxRowsOfRecording, kMaxRowsOfDaemon) : kMaxRowsOfRecording;
}

/// No sample may stay unwritten for longer than the interval, and the writing takes time too.
Nanoseconds flush_period(Nanoseconds interval) {
  constexpr Nanoseconds kTimeToWrite = std::chrono::seconds(2);
  return interval - std::min(interval / 2, kTimeToWrite);
}

Labels with_host(Labels labels) {
  utsname names{};
  ::uname(&names);
  labels.try_emplace("host", static_cast<const char*>(names.nodename));
  return labels;
}

}  // namespace

BatchBuilder::BatchBuilder(const SystemFiles& system, const CollectOptions& options, ProcessTable& processes,
                           std::size_t cpus, BatchSink& sink)
    : processes_(processes),
      files_(system, processes, sink),
      aggregator_(processes, std::bind_front(&FileTable::module_of, &files_), with_host(options.labels)),
      copies_(system, processes, [this](pid_t pid) { return !attribution_ || attribution_->admits_now(pid); }),
      adds_programs_(options.stores_programs),
      max_rows_(max_batch_rows(options, cpus)),
      flush_period_(flush_period(options.flush_interval)),
      window_start_(read_clock(CLOCK_REALTIME)) {
  aggregator_.set_jit_locator(std::bind_front(&FileTable::locate_jit, &files_));
  if (options.labels_cgroups || !options.rules.empty()) {
    attribution_.emplace(system, options.rules, with_host(options.labels).at("host"));
  }
}

void BatchBuilder::unwind_with(Unwinder& unwinder, std::function<void()> while_waiting) {
  unwinder.prepare();
  aggregator_.unwind_with(
      {&unwinder, {std::bind_front(&FileTable::file_of, &files_), std::move(while_waiting)}, &host_isa()});
}

Nanoseconds BatchBuilder::add_sample(const SampleRecord& sample, SampleSource& source) {
  if (attribution_) aggregator_.set_origin(attribution_->origin_of(sample, aggregator_.process_of(sample)));
  if (!aggregator_.is_excluding()) copies_.on_sample(sample);
  return source.on_sample(sample, aggregator_);
}

void BatchBuilder::add_program(pid_t pid, const SampleSource& source) {
  if (adds_programs_) aggregator_.add_program(source.source_of_counts(), processes_.get(pid));
}

void BatchBuilder::on_map(const MapRecord& map, const SampleSource& source) {
  // After an exec, the first executable mapping is the program's.
  if (map.executable && processes_.get(map.pid).space->by_end().size() == 1) add_program(map.pid, source);
}

Aggregator::Owner BatchBuilder::owner_of(pid_t pid) {
  const Process& process = processes_.get(pid);
  if (!attribution_) return {.command = process.command};
  return {attribution_->origin_of({.context = {.pid = pid, .tid = pid}}, process), process.command};
}

std::function<bool(pid_t)> BatchBuilder::rule_check() {
  if (!attribution_ || !attribution_->has_rules()) return nullptr;
  return [&attribution = *attribution_](pid_t pid) { return attribution.admits_now(pid); };
}

void BatchBuilder::unwind_if_due(Nanoseconds now) {
  // Waking the unwinder, with cold caches, costs as much as unwinding dozens of stacks. So they wait until the queue is
  // full or the batch ends, unless a process may take its files with it.
  constexpr Nanoseconds kMinInterval = std::chrono::milliseconds(200);
  if (now < next_unwinding_ || !aggregator_.waiting_stacks().is_urgent()) return;
  next_unwinding_ = now + kMinInterval;
  aggregator_.unwind_waiting();
}

void BatchBuilder::expire_missing_names() {
  if (attribution_) attribution_->expire_missing_names();
}

void BatchBuilder::expire_cached_cgroups() {
  if (attribution_) attribution_->next_round();
}

bool BatchBuilder::is_due(Nanoseconds now) const {
  return now >= next_flush_ || files_.files_in_batch() >= kMaxFiles || aggregator_.row_count() >= max_rows_;
}

CollectedBatch BatchBuilder::take() {
  CollectedBatch collected{.batch = aggregator_.take(), .files = files_.take()};
  if (attribution_) attribution_->add_late_names(collected.batch.evidence);
  warn_if_all_is_excluded(collected.batch.totals);
  const Timestamp now(read_clock(CLOCK_REALTIME));
  // The clock may have been set back.
  collected.batch.window = {std::min(std::exchange(window_start_, now), now), now};
  return collected;
}

void BatchBuilder::warn_if_all_is_excluded(const CollectionTotals& totals) {
  constexpr std::uint64_t kMinExcludedToWarn = 100;
  if (totals.kept != 0) excluded_so_far_.reset();
  const auto excluded = totals.dropped.find(std::string(name_of(DropReason::Excluded)));
  if (!excluded_so_far_ || excluded == totals.dropped.end()) return;
  *excluded_so_far_ += excluded->second;
  if (*excluded_so_far_ < kMinExcludedToWarn) return;
  log_warning(
      "the rules have excluded all {} samples so far, so nothing is stored. Unless the processes that you want are "
      "idle, compare [include] and [exclude] with `ps -eo comm,unit,cgroup`",
      *excluded_so_far_);
  excluded_so_far_.reset();
}

}  // namespace cfgprof
