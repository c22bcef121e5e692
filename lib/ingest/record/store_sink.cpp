#include "ingest/record/store_sink.h"

#include <malloc.h>

#include <csignal>

#include "base/clocks.h"
#include "base/log.h"
#include "storage/sqlite/start_up_cost.h"
#include "storage/sqlite/stored_code.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxWaitingBatches = 32;
constexpr std::size_t kMaxWaitingRows = 600'000;
// Once a lock has outlasted the usual patience, waiting as long for each batch would only hold up a stop.
constexpr std::chrono::milliseconds kShortPatience{100};

CollectionTotals as_lost(CollectionTotals totals, const char* reason) {
  if (totals.kept != 0) totals.dropped[reason] += std::exchange(totals.kept, 0);
  return totals;
}

bool is_full(const std::deque<CollectedBatch>& waiting) {
  std::size_t rows = 0;
  for (const CollectedBatch& each : waiting) {
    for (const EvidenceGroup& group : each.batch.evidence.groups) {
      rows += group.ticks.size() + group.ranges.size() + group.branches.size();
    }
  }
  return waiting.size() >= kMaxWaitingBatches || rows > kMaxWaitingRows;
}

void report_loss(const Error& cause) { log_error("samples are being lost: {}", cause.message); }

/// Caps a binary, and the side database, at a third of the size limit, so that neither can evict all samples.
std::uint64_t max_part_bytes(const std::optional<RetentionPolicy>& policy) {
  return policy ? policy->max_bytes / 3 : UINT64_MAX;
}

}  // namespace

StoreSink::OpenStore::OpenStore(SqliteWriter opened, const ModuleKeeper& keeper)
    : writer(std::move(opened)),
      retention(writer.connection(), [&keeper](const std::string& identity) { return keeper.holds(identity); }) {}

StoreSink::StoreSink(const std::string& database, SinkOptions options)
    : clock_(Timestamp(read_clock(CLOCK_REALTIME)), read_clock(CLOCK_BOOTTIME)),
      options_(std::move(options)),
      analyser_(options_.analyser),
      database_(database),
      side_(database, options_.run.name),
      code_(analyser_, options_.overhead, options_.ships) {}

StoreSink::StoreSink(SqliteWriter store, SinkOptions options)
    : StoreSink(store.connection().path(), std::move(options)) {
  store_ = std::make_unique<OpenStore>(std::move(store), keeper_);
  writable_ = true;
  start();
}

StoreSink::StoreSink(const std::string& database, const Error& trouble, SinkOptions options)
    : StoreSink(database, std::move(options)) {
  if (trouble.system_code != EBUSY) {
    report_loss(trouble);
    outcome_.last_write = Failure(trouble);
  }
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
  untidy_ = true;
  changed_.notify_one();
}

void StoreSink::sampling_started(const std::vector<SourceVerdict>& sources) {
  {
    const std::scoped_lock lock(mutex_);
    if (!start_up_cpu_) start_up_cpu_ = options_.meter.total(children_cpu_time());
  }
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
    log_warning("the clock jumped {} by {} s; samples are stored under the new time{}",
                jump->count() > 0 ? "forward" : "back",
                std::chrono::round<std::chrono::seconds>(std::chrono::abs(*jump)).count(),
                policy_ ? ", and for an hour none are deleted for their age" : "");
  }
  // The collector's own count leaves out what came before its session, and between two.
  batch.batch.totals.added_cpu += options_.meter.take(children_cpu_time()) - batch.collector_cpu;
  if (batches_.empty()) too_slow_ = false;
  if (is_full(batches_)) {
    if (!std::exchange(too_slow_, true)) log_warning("samples are being dropped: storing them has fallen behind");
    unwritten_ += as_lost(batches_.front().batch.totals, kStoreTooSlow);
    batches_.pop_front();
  }
  batches_.push_back(std::move(batch));
  changed_.notify_one();
}

Nanoseconds StoreSink::helper_cpu_time() const { return analyser_.cpu_time(); }

Nanoseconds StoreSink::children_cpu_time() const {
  return analyser_.cpu_time() + (options_.other_cpu_time ? options_.other_cpu_time() : Nanoseconds());
}

bool StoreSink::batch_waits() const {
  const std::scoped_lock lock(mutex_);
  return !batches_.empty();
}

void StoreSink::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock,
                  [this] { return stopping_ || untidy_ || !batches_.empty() || !new_files_.empty() || code_is_due(); });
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
      keeper_.identify(file);
      queue_code(file);
    } else if (stopping_) {
      break;
    } else if (untidy_ && policy_) {
      const RetentionPolicy policy = *policy_;
      const std::optional<Timestamp> now = clock_.trusted_time();
      untidy_ = false;
      lock.unlock();
      const bool more = store_ && tidy(policy, now);
      lock.lock();
      untidy_ = untidy_ || more;
      continue;
    } else {
      lock.unlock();
      copy_code();
    }
    lock.lock();
  }
}

void StoreSink::queue_code(const ModuleKeeper::File& file) {
  const FileOutline* outline = keeper_.outline_of(file);
  if (outline == nullptr) return;
  if (store_) {
    Connection& database = store_->writer.connection();
    if (holds_code(database, outline->module, outline->code_hash, outline->size).value_or(false)) return;
  }
  std::unique_lock lock(mutex_);
  const std::uint64_t max_bytes = std::min(max_part_bytes(policy_), kMaxCodeBytes);
  lock.unlock();
  code_.add(file, *outline, max_bytes);
}

void StoreSink::copy_code() {
  store_->writer.connection().set_patience(kShortPatience);
  code_.step(store_->writer);
}

/// True if there is more to do.
bool StoreSink::tidy(const RetentionPolicy& policy, std::optional<Timestamp> now) {
  store_->writer.connection().set_patience(kShortPatience);
  const Result<Retention::Progress> progress = store_->retention.step(policy, now);
  if (progress == Retention::Progress::More) return true;
  // A lock, and whatever stops batches too, is reported when a batch is lost.
  if (!outcome_.last_write || (!progress && progress.error().system_code == EBUSY)) return false;

  std::string trouble;
  if (!progress) trouble = "old samples cannot be rolled up or deleted: " + progress.error().message;
  if (progress == Retention::Progress::OverSize) {
    trouble = fmt::format("{} exceeds its size limit of {} bytes, and holds nothing more that may be deleted",
                          store_->writer.connection().path(), policy.max_bytes);
  }
  if (!trouble.empty() && trouble != retention_trouble_) log_warning(trouble);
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
  store_ = std::make_unique<OpenStore>(std::move(writer), keeper_);
  return {};
}

Result<> StoreSink::write_to_database(const Write& write) {
  const bool was_writable = std::exchange(writable_, false);
  if (!store_) RETURN_IF_ERROR(open_late());
  store_->writer.connection().set_patience(was_writable ? Connection::kUsualPatience : kShortPatience);
  // A lock is waited for here, once, and not in each of the steps below.
  RETURN_IF_ERROR(store_->writer.transaction([] { return Result<>(); }));
  store_->writer.connection().set_patience(Connection::kUsualPatience);
  if (preparation_) RETURN_IF_ERROR(preparation_());
  preparation_ = nullptr;
  if (side_.exists() && side_.merge_back()) log_note("the database is free again, and has what was kept beside it");
  RETURN_IF_ERROR(write(store_->writer));
  writable_ = true;
  if (!std::exchange(orphans_merged_, true)) side_.merge_orphans();
  return {};
}

Result<> StoreSink::write_here_or_aside(const Write& write) {
  Result<> written = write_to_database(write);
  if (written || written.error().system_code != EBUSY) return written;
  const bool is_first = !side_.exists();
  const Result<SqliteWriter*> side = side_.writer();
  if (!side) return fail("{}, and {}", written.error().message, side.error().message);
  if (is_first)
    log_warning("the database {} is locked by another program; writing {} meanwhile", database_, side_.path());
  ASSIGN_OR_RETURN(const Connection::FileState file, (*side)->connection().file_state());
  std::unique_lock lock(mutex_);
  if (file.bytes > max_part_bytes(policy_)) return written;
  lock.unlock();
  return write(**side);
}

void StoreSink::write(CollectedBatch collected) {
  Batch& batch = collected.batch;
  keeper_.forget_closed_files();
  for (const auto& file : collected.files) keeper_.identify(file);
  std::unique_lock lock(mutex_);
  const std::optional<Nanoseconds> start_up = sequence_ == 0 ? start_up_cpu_ : std::nullopt;
  lock.unlock();
  const Result<> added = write_here_or_aside([&](SqliteWriter& store) {
    return store.transaction([&]() -> Result<> {
      batch.evidence.modules.clear();
      for (const auto& file : collected.files) {
        ASSIGN_OR_RETURN(batch.evidence.modules.emplace_back(), keeper_.claim(store, file));
      }
      RETURN_IF_ERROR(store.add_batch(options_.run, sequence_, batch));
      return start_up ? store_start_up_cost(store.connection(), options_.run.name, *start_up) : Result<>();
    });
  });
  ++sequence_;
  if (!added && outcome_.last_write) report_loss(added.error());
  if (writable_ && !outcome_.last_write) log_note("the database can be written again");

  lock.lock();
  outcome_.sources = batch.sources;
  outcome_.last_write = added;
  outcome_.set_aside = side_.exists();
  being_written_ = {};
  if (!added) {
    unwritten_ += as_lost(batch.totals, kStoreFailed);
    return;
  }
  outcome_.totals += batch.totals;
  if (writable_) outcome_.stored_until = batch.window.end;
  lock.unlock();
  written_until_ = batch.window.end;

  // Until a build has samples, a daemon that shares the database may prune its code. From now on it is safe.
  for (const auto& file : collected.files) queue_code(file);
  code_.earn(batch.totals.profiled_cpu, batch.window.end - batch.window.start);
  while (code_is_due() && !batch_waits()) copy_code();
  if (writable_) keeper_.analyse_sampled(store_->writer, collected, [this] { return batch_waits(); });
  ::malloc_trim(0);  // what a large roll-up or binary took would otherwise stay with the daemon
}

/// A last batch, with no samples and no length, holds the cost of all that has followed the last flush.
void StoreSink::end_run() {
  Batch last{.window = {*written_until_, *written_until_}, .totals = unwritten_, .sources = outcome_.sources};
  const Write write = [&](SqliteWriter& store) {
    last.totals.added_cpu += options_.meter.take(children_cpu_time());
    return store.transaction([&]() -> Result<> {
      RETURN_IF_ERROR(store.add_batch(options_.run, sequence_, last));
      return store.end_run(options_.run);
    });
  };
  const Result<> ended = side_.exists() ? write_here_or_aside(write) : write_to_database(write);
  if (!ended && outcome_.last_write) {
    log_warning("the samples are stored, but the run is not marked as ended: {}", ended.error().message);
  }
  const std::scoped_lock lock(mutex_);
  unwritten_ = {};
  outcome_.totals += last.totals;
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

StoreSink::Outcome StoreSink::finish(const Progress& progress) {
  stop();
  if (std::exchange(finished_, true) || !written_until_) return so_far();
  // What it leaves, `give_up` reports.
  if (!code_.is_empty())
    std::ignore = write_here_or_aside([&](SqliteWriter& store) { return code_.finish(store, progress); });
  if (store_) store_->writer.connection().set_patience(kShortPatience);
  const bool lacks_code = code_.give_up(store_ ? &store_->writer : nullptr);
  end_run();
  if (side_.exists()) log_error(side_.advice());
  {
    const std::scoped_lock lock(mutex_);
    outcome_.set_aside = side_.exists();
    outcome_.lacks_code = lacks_code;
  }
  return so_far();
}

}  // namespace cfgprof
