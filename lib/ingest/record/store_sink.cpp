#include "ingest/record/store_sink.h"

#include <csignal>

#include "base/log.h"

namespace cfgprof {

StoreSink::StoreSink(const std::string& path, Result<SqliteWriter> opened, SinkOptions options)
    : other_cpu_time_(std::move(options.other_cpu_time)),
      cpu_at_start_(options.cpu_at_start),
      unwinder_(options.analyser),
      analyser_(options.analyser),
      writer_(path, std::move(opened), std::move(options.writer), analyser_, queue_, ledger_) {
  // Signals must go to the collector thread. A new thread inherits its creator's signal mask.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  writer_thread_ = std::thread([this] { writer_.run(); });
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void StoreSink::start_retention(const RetentionPolicy& policy) {
  has_retention_ = true;
  queue_.push(policy);
}

void StoreSink::sampling_started(const std::vector<SourceVerdict>& sources) {
  if (!start_up_cpu_) start_up_cpu_ = cpu_time();
  for (const SourceVerdict& source : sources) {
    if (source.usable && on_start_) on_start_(source.kind, sources);
  }
}

void StoreSink::submit(CollectedBatch batch) {
  if (const auto jump = clock_.check(batch.batch.window, read_clock(CLOCK_BOOTTIME))) {
    log_warning("the clock jumped {} by {} s; samples are stored under the new time{}",
                jump->count() > 0 ? "forward" : "back",
                std::chrono::round<std::chrono::seconds>(std::chrono::abs(*jump)).count(),
                has_retention_ ? ", and for an hour none are deleted for their age" : "");
  }
  batch.batch.totals.added_cpu += take_cpu_time();
  queue_.push(QueuedBatch{std::move(batch), clock_.trusted_time(), start_up_cpu_});
}

Nanoseconds StoreSink::cpu_time() const {
  const Nanoseconds children = helper_cpu_time() + (other_cpu_time_ ? other_cpu_time_() : Nanoseconds());
  return read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_at_start_ + children;
}

Nanoseconds StoreSink::take_cpu_time() {
  const Nanoseconds before = std::exchange(cpu_taken_, cpu_time());
  return cpu_taken_ - before;
}

void StoreSink::stop_writer() {
  queue_.close();
  if (writer_thread_.joinable()) writer_thread_.join();
}

RunStatus StoreSink::finish(const Progress& progress) {
  if (writer_thread_.joinable()) {
    stop_writer();
    writer_.finish(progress, [this] { return take_cpu_time(); });
  }
  return status();
}

}  // namespace cfgprof
