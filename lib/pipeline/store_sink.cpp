#include "pipeline/store_sink.h"

#include <spdlog/spdlog.h>

#include <csignal>

namespace cfgprof {
namespace {

constexpr std::size_t kMaxWaitingBatches = 4;

CollectionTotals as_lost(CollectionTotals totals, const char* reason) {
  if (totals.kept != 0) totals.dropped[reason] += std::exchange(totals.kept, 0);
  return totals;
}

}  // namespace

StoreSink::StoreSink(SqliteWriter store, RunName run, std::string program)
    : store_(std::move(store)), run_(std::move(run)), keeper_(store_, std::move(program)) {
  // Signals are for the collecting thread. A thread starts with its creator's mask.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::thread([this] { work(); });
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

StoreSink::~StoreSink() { stop(); }

void StoreSink::sampling_started(const std::vector<SourceVerdict>& sources) {
  for (const SourceVerdict& source : sources) {
    if (source.usable && started_) started_(source.kind);
  }
}

void StoreSink::file_sampled(std::shared_ptr<const MappedFile> file) {
  const std::scoped_lock lock(mutex_);
  new_files_.push_back(std::move(file));
  changed_.notify_one();
}

void StoreSink::submit(CollectedBatch batch) {
  const std::scoped_lock lock(mutex_);
  if (batches_.size() == kMaxWaitingBatches) {
    unwritten_ += as_lost(batches_.front().batch.totals, "store-too-slow");
    batches_.pop_front();
  }
  batches_.push_back(std::move(batch));
  changed_.notify_one();
}

void StoreSink::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return stopping_ || !batches_.empty() || !new_files_.empty(); });
    if (!batches_.empty()) {
      CollectedBatch collected = std::move(batches_.front());
      batches_.pop_front();
      collected.batch.totals += std::exchange(unwritten_, {});
      lock.unlock();
      write(std::move(collected));
    } else if (!new_files_.empty()) {
      const auto file = std::move(new_files_.front());
      new_files_.pop_front();
      lock.unlock();
      keeper_.keep(file);
    } else {
      break;
    }
    lock.lock();
  }
  if (!outcome_.last_write) return;
  if (const Result<> ended = store_.end_run(run_); !ended) {
    spdlog::warn("the samples are stored, but the run is not marked as ended: {}", ended.error().message);
  }
}

void StoreSink::write(CollectedBatch collected) {
  Batch& batch = collected.batch;
  keeper_.forget_closed_files();
  for (const auto& file : collected.files) batch.evidence.modules.push_back(keeper_.keep(file));

  const Result<bool> added = store_.add_batch(run_, sequence_++, batch);
  outcome_.sources = batch.sources;
  if (!added) {
    if (outcome_.last_write) spdlog::error("samples are being lost: {}", added.error().message);
    outcome_.last_write = Failure(added.error());
    const std::scoped_lock lock(mutex_);
    unwritten_ += as_lost(batch.totals, "store-failed");
    return;
  }
  if (!outcome_.last_write) spdlog::info("the database can be written again");
  outcome_.last_write = {};
  outcome_.totals += batch.totals;
  keeper_.analyse_sampled(collected, [this] {
    const std::scoped_lock lock(mutex_);
    return !batches_.empty();
  });
}

void StoreSink::stop() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    changed_.notify_one();
  }
  thread_.join();
}

StoreSink::Outcome StoreSink::finish() {
  stop();
  outcome_.totals += std::exchange(unwritten_, {});
  return outcome_;
}

}  // namespace cfgprof
