#include "pipeline/store_sink.h"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "collect/clocks.h"
#include "store/start_up_cost.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxWaitingBatches = 4;
// Once a lock has outlasted the usual patience, waiting as long for each batch would only hold up a stop.
constexpr std::chrono::milliseconds kShortPatience{100};

CollectionTotals as_lost(CollectionTotals totals, const char* reason) {
  if (totals.kept != 0) totals.dropped[reason] += std::exchange(totals.kept, 0);
  return totals;
}

void report_loss(const Error& cause) { spdlog::error("samples are being lost: {}", cause.message); }

/// Or one huge binary would push out all the past.
std::uint64_t most_code_bytes(const RetentionPolicy& policy) { return policy.max_bytes / 3; }

}  // namespace

StoreSink::OpenStore::OpenStore(SqliteWriter opened, std::string program)
    : writer(std::move(opened)),
      keeper(writer, std::move(program)),
      retention(writer.connection(), [this](const std::string& identity) { return keeper.holds(identity); }) {}

StoreSink::StoreSink(std::string database, RunName run, std::string program)
    : clock_(Timestamp(read_clock(CLOCK_REALTIME)), read_clock(CLOCK_BOOTTIME)),
      database_(std::move(database)),
      run_(std::move(run)),
      program_(std::move(program)) {}

StoreSink::StoreSink(SqliteWriter store, RunName run, std::string program)
    : StoreSink(store.connection().path(), std::move(run), std::move(program)) {
  store_ = std::make_unique<OpenStore>(std::move(store), program_);
  start();
}

StoreSink::StoreSink(std::string database, const Error& trouble, RunName run, std::string program)
    : StoreSink(std::move(database), std::move(run), std::move(program)) {
  report_loss(trouble);
  outcome_.last_write = Failure(trouble);
  start();
}

void StoreSink::start() {
  // Signals are for the collecting thread. A thread starts with its creator's mask.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::thread([this] { work(); });
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

StoreSink::~StoreSink() { stop(); }

void StoreSink::retain(const RetentionPolicy& policy) {
  const std::scoped_lock lock(mutex_);
  policy_ = policy;
  if (store_) store_->keeper.limit_code(most_code_bytes(policy));
  untidy_ = true;
  changed_.notify_one();
}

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
  if (const auto jump = clock_.check(batch.batch.window, read_clock(CLOCK_BOOTTIME))) {
    spdlog::warn("the clock jumped {} by {} s; samples are stored under the new time{}",
                 jump->count() > 0 ? "forward" : "back",
                 std::chrono::round<std::chrono::seconds>(std::chrono::abs(*jump)).count(),
                 policy_ ? ", and for an hour none are deleted for their age" : "");
  }
  if (batches_.empty()) too_slow_ = false;
  if (batches_.size() == kMaxWaitingBatches) {
    if (!std::exchange(too_slow_, true)) spdlog::warn("samples are being dropped: storing them has fallen behind");
    unwritten_ += as_lost(batches_.front().batch.totals, kStoreTooSlow);
    batches_.pop_front();
  }
  batches_.push_back(std::move(batch));
  changed_.notify_one();
}

Nanoseconds StoreSink::helper_cpu_time() const {
  const std::scoped_lock lock(mutex_);
  return store_ ? store_->keeper.helper_cpu_time() : Nanoseconds();
}

void StoreSink::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return stopping_ || untidy_ || !batches_.empty() || !new_files_.empty(); });
    if (!batches_.empty()) {
      CollectedBatch collected = std::move(batches_.front());
      batches_.pop_front();
      being_written_ = std::exchange(unwritten_, {});
      collected.batch.totals += being_written_;
      untidy_ = policy_.has_value();
      lock.unlock();
      write(std::move(collected));
    } else if (!new_files_.empty()) {
      const auto file = std::move(new_files_.front());
      new_files_.pop_front();
      lock.unlock();
      if (outcome_.last_write) store_->keeper.keep(file);  // else with its batch
    } else if (!stopping_ && policy_) {
      const RetentionPolicy policy = *policy_;
      const std::optional<Timestamp> now = clock_.trusted_time();
      untidy_ = false;
      lock.unlock();
      const bool more = store_ && tidy(policy, now);
      lock.lock();
      untidy_ = untidy_ || more;
      continue;
    } else {
      break;
    }
    lock.lock();
  }
  if (!outcome_.last_write) return;
  if (const Result<> ended = store_->writer.end_run(run_); !ended) {
    spdlog::warn("the samples are stored, but the run is not marked as ended: {}", ended.error().message);
  }
}

/// True if there is more to do.
bool StoreSink::tidy(const RetentionPolicy& policy, std::optional<Timestamp> now) {
  store_->writer.connection().set_patience(kShortPatience);
  const Result<Retention::Progress> progress = store_->retention.step(policy, now);
  if (outcome_.last_write) store_->writer.connection().set_patience(Connection::kUsualPatience);
  if (progress == Retention::Progress::More) return true;
  // A lock, and whatever stops batches too, is reported when a batch is lost.
  if (!outcome_.last_write || (!progress && progress.error().system_code == EBUSY)) return false;

  std::string trouble;
  if (!progress) trouble = "old samples cannot be rolled up or deleted: " + progress.error().message;
  if (progress == Retention::Progress::OverSize) {
    trouble = fmt::format("{} exceeds its size limit of {} bytes, and holds nothing more that may be deleted",
                          store_->writer.connection().path(), policy.max_bytes);
  }
  if (!trouble.empty() && trouble != retention_trouble_) spdlog::warn("{}", trouble);
  retention_trouble_ = std::move(trouble);
  return false;
}

Result<> StoreSink::open_late() {
  // Opening would wait out a lock with the usual patience.
  RETURN_IF_ERROR(Connection::open(database_, Connection::Access::Write).and_then([](Connection trial) {
    trial.set_patience(kShortPatience);
    return trial.run("PRAGMA user_version");
  }));
  ASSIGN_OR_RETURN(SqliteWriter writer, SqliteWriter::open(database_));
  const std::scoped_lock lock(mutex_);
  store_ = std::make_unique<OpenStore>(std::move(writer), program_);
  if (policy_) store_->keeper.limit_code(most_code_bytes(*policy_));
  return {};
}

Result<> StoreSink::store(CollectedBatch& collected) {
  if (!store_) RETURN_IF_ERROR(open_late());
  store_->keeper.forget_closed_files();
  // A lock is waited for here, once, and not for each file.
  RETURN_IF_ERROR(store_->writer.transaction([] { return Result<>(); }));
  if (preparation_) RETURN_IF_ERROR(preparation_());
  preparation_ = nullptr;
  for (const auto& file : collected.files) collected.batch.evidence.modules.push_back(store_->keeper.keep(file));
  return store_->writer.transaction([&]() -> Result<> {
    RETURN_IF_ERROR(store_->writer.add_batch(run_, sequence_, collected.batch));
    if (sequence_ != 0) return {};
    return store_start_up_cost(store_->writer.connection(), run_.name, collected.collector_cpu);
  });
}

void StoreSink::write(CollectedBatch collected) {
  const Batch& batch = collected.batch;
  const Result<> added = store(collected);
  ++sequence_;
  if (store_) store_->writer.connection().set_patience(added ? Connection::kUsualPatience : kShortPatience);
  if (!added && outcome_.last_write) report_loss(added.error());
  if (added && !outcome_.last_write) spdlog::info("the database can be written again");
  {
    const std::scoped_lock lock(mutex_);
    outcome_.sources = batch.sources;
    outcome_.last_write = added;
    being_written_ = {};
    if (!added) {
      unwritten_ += as_lost(batch.totals, kStoreFailed);
      return;
    }
    outcome_.totals += batch.totals;
    outcome_.stored_until = batch.window.end;
  }
  store_->keeper.analyse_sampled(collected, [this] {
    const std::scoped_lock lock(mutex_);
    return !batches_.empty();
  });
  ::malloc_trim(0);  // what a large roll-up or binary took would otherwise stay with the daemon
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

StoreSink::Outcome StoreSink::so_far() const {
  const std::scoped_lock lock(mutex_);
  Outcome outcome = outcome_;
  outcome.totals += unwritten_;
  outcome.totals += being_written_;
  return outcome;
}

StoreSink::Outcome StoreSink::finish() {
  stop();
  return so_far();
}

}  // namespace cfgprof
