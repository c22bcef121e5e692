#include "ingest/record/run_writer.h"

#include <malloc.h>

#include "base/clocks.h"
#include "base/log.h"
#include "storage/sqlite/stored_code.h"

namespace cfgprof {

RunWriter::RunWriter(const std::string& path, Result<SqliteWriter> opened, WriterOptions options,
                     SandboxedAnalyser& analyser, WriteQueue& queue, RunLedger& ledger)
    : run_(std::move(options.run)),
      queue_(queue),
      ledger_(ledger),
      database_(path, opened ? std::optional(std::move(*opened)) : std::nullopt, run_.name, std::move(options.prepare)),
      modules_(analyser),
      code_(analyser, options.overhead, options.ships),
      debug_files_(analyser),
      analysis_(analyser, modules_, run_.program == "cfgprofd"),
      retention_(Timestamp(read_clock(CLOCK_REALTIME)),
                 [this](const std::string& identity) { return modules_.is_open(identity); }),
      jit_backlog_(std::bind_front(&SandboxedAnalyser::parse_jit_file, &analyser),
                   architecture_named(run_.facts.architecture), options.jit_patience, ledger) {
  if (options.stores_lines) lines_.emplace();
  // A lock loses no samples, since the side database takes them.
  if (!opened && opened.error().system_code != EBUSY) note_write_result(Failure(opened.error()));
}

void RunWriter::run() {
  while (true) {
    WriteQueue::Item item = queue_.pop(/*wait=*/!retention_.is_due() && !has_code_to_copy());
    if (std::holds_alternative<WriteQueue::Closed>(item)) break;
    if (const auto* policy = std::get_if<RetentionPolicy>(&item)) {
      retention_.set_policy(*policy);
    } else if (auto* batch = std::get_if<QueuedBatch>(&item)) {
      accept_batch(std::move(*batch));
    } else if (const auto* file = std::get_if<SharedFile>(&item)) {
      modules_.identify(*file);
      queue_code(*file);
      queue_debug_file(*file);
    } else {
      do_background_step();
    }
  }
  jit_backlog_.stop_waiting();
  write_held_batches();
}

void RunWriter::do_background_step() {
  SqliteWriter* const store = database_.for_background_work();
  if (store == nullptr) {
    retention_.skip_pass();
  } else if (retention_.is_due()) {
    retention_.step(store->connection(), /*quiet=*/last_write_failed_);  // that failure has been logged
  } else {
    copy_piece(*store);
  }
}

bool RunWriter::is_debug_file_due() const {
  const std::optional<std::uint64_t> size = debug_files_.next_size();
  return size && code_.gives_way_to(*size);
}

void RunWriter::copy_piece(SqliteWriter& store) {
  if (is_debug_file_due()) {
    code_.charge_for([&] { debug_files_.step(store); });
  } else {
    code_.step(store);
  }
}

void RunWriter::accept_batch(QueuedBatch queued) {
  const Batch& batch = queued.collected.batch;
  retention_.batch_ended(queued.trusted_time);
  modules_.forget_closed_files();
  jit_backlog_.name_or_hold(queued.collected);
  const bool is_written = write_batch(queued);
  if (is_written) {
    written_until_ = batch.window.end;
    code_.renew_budget(batch.totals.profiled_cpu, batch.window.end - batch.window.start);
  }
  ledger_.update([&](RunStatus& status) { status.sources = batch.sources; });
  write_held_batches();  // before readers are told to look
  ledger_.update([&](RunStatus& status) {
    if (database_.is_writable()) status.stored_until = batch.window.end;
  });
  if (is_written) store_code_of(queued.collected);
  queued = {};
  ::malloc_trim(0);  // or the daemon would keep the heap that a large roll-up or binary once needed
}

void RunWriter::write_held_batches() {
  while (std::optional<CollectedBatch> due = jit_backlog_.take_due()) {
    QueuedBatch held{.collected = std::move(*due)};
    held.collected.batch.sources = ledger_.status().sources;
    if (!write_batch(held)) continue;
    if (!written_until_) written_until_ = held.collected.batch.window.end;
    store_code_of(held.collected);
  }
}

bool RunWriter::write_batch(QueuedBatch& queued) {
  Batch& batch = queued.collected.batch;
  for (const auto& file : queued.collected.files) modules_.identify(file);

  const CollectionTotals own_totals = batch.totals;
  const CollectionTotals earlier_losses = ledger_.take_losses();
  batch.totals += earlier_losses;
  const Result<> written = database_.write_to_main_or_side(
      [&](SqliteWriter& store) { return store.transaction([&] { return add_batch(store, queued); }); },
      retention_.max_part_bytes());
  ++sequence_;

  note_write_result(written);
  if (!written) ledger_.drop(own_totals, kStoreFailed, earlier_losses);
  if (written) ledger_.update([&](RunStatus& status) { status.totals += own_totals; });
  return written.has_value();
}

Result<> RunWriter::add_batch(SqliteWriter& store, QueuedBatch& queued) {
  Batch& batch = queued.collected.batch;
  batch.evidence.modules.clear();  // an attempt on the other database may have filled it
  for (const auto& file : queued.collected.files) {
    ASSIGN_OR_RETURN(batch.evidence.modules.emplace_back(), modules_.module_in(store, file));
  }
  RETURN_IF_ERROR(store.add_batch(run_, sequence_, batch));
  if (sequence_ != 0 || !queued.start_up_cpu) return {};
  return store.add_start_up_cost(run_, *queued.start_up_cpu);
}

/// Logs only changes, so that a lasting failure is reported once.
void RunWriter::note_write_result(const Result<>& written) {
  if (!written && !last_write_failed_) log_error("samples are being lost: {}", written.error().message);
  if (last_write_failed_ && database_.is_writable()) log_note("the database can be written again");
  last_write_failed_ = !written;
  ledger_.update([&](RunStatus& status) { status.samples_stored = written && !database_.side().exists(); });
}

void RunWriter::store_code_of(const CollectedBatch& collected) {
  if (lines_) lines_->add(collected);
  // Queue the files again: a daemon that shares the database may have pruned their code while they had no samples.
  for (const auto& file : collected.files) {
    queue_code(file);
    queue_debug_file(file);
  }
  if (!database_.is_writable()) return;
  SqliteWriter& store = *database_.for_background_work();
  while (has_code_to_copy() && !queue_.has_batch()) copy_piece(store);
  analysis_.analyse_batch(store, collected, [this] { return queue_.has_batch(); });
}

void RunWriter::queue_code(const SharedFile& file) {
  const FileOutline* outline = modules_.outline_of(file);
  if (outline == nullptr) return;
  SqliteWriter* const store = database_.for_background_work();
  if (store != nullptr &&
      holds_code(store->connection(), outline->module, outline->code_hash, outline->size).value_or(false)) {
    return;
  }
  code_.add(file, *outline, std::min(retention_.max_part_bytes(), kMaxCodeBytes));
}

void RunWriter::queue_debug_file(const SharedFile& file) {
  const FileOutline* outline = modules_.outline_of(file);
  SqliteWriter* const store = database_.for_background_work();
  // A run that stores lines reads a binary's own DWARF at its end, and keeps only what was sampled.
  if (outline == nullptr || store == nullptr || (lines_ && outline->debug.has_dwarf)) return;
  code_.charge_for([&] { debug_files_.add(*store, file, *outline, retention_.max_part_bytes()); });
}

void RunWriter::finish(const Progress& progress, const std::function<Nanoseconds()>& take_cost) {
  if (!written_until_) return;
  if (!code_.is_empty()) {
    // A failure leaves files in the queue, and `abandon_remaining` reports those.
    std::ignore = database_.write_to_main_or_side([&](SqliteWriter& store) { return code_.copy_all(store, progress); },
                                                  retention_.max_part_bytes());
  }
  const bool lacks_code = code_.abandon_remaining(database_.for_background_work());
  while (debug_files_.next_size() && database_.is_writable()) debug_files_.step(*database_.for_background_work());
  Nanoseconds cost_of_lines{};
  if (lines_ && database_.is_writable() && !lacks_code) {
    cost_of_lines = lines_->store(database_.for_background_work()->connection().path(), progress);
  }
  end_run([&] { return take_cost() + std::exchange(cost_of_lines, {}); });
  if (database_.side().exists()) log_error(database_.side().advice());
  ledger_.update([&](RunStatus& status) {
    status.samples_stored = !last_write_failed_ && !database_.side().exists();
    status.code_stored = !lacks_code;
  });
}

/// Writes a last batch, with no samples and no length, for the losses and the CPU time since the last flush.
void RunWriter::end_run(const std::function<Nanoseconds()>& take_cost) {
  Batch last{.window = {*written_until_, *written_until_},
             .totals = ledger_.take_losses(),
             .sources = ledger_.status().sources};
  const RunDatabase::Write write = [&](SqliteWriter& store) {
    const Nanoseconds cost = take_cost();
    last.totals.added_cpu += cost;
    ledger_.update([&](RunStatus& status) { status.totals.added_cpu += cost; });
    return store.transaction([&]() -> Result<> {
      RETURN_IF_ERROR(store.add_batch(run_, sequence_, last));
      return store.end_run(run_);
    });
  };
  // A batch with no samples does not justify a new side database, which the user would have to merge.
  const Result<> ended = database_.side().exists() ? database_.write_to_main_or_side(write, retention_.max_part_bytes())
                                                   : database_.write_to_main(write);
  if (!ended && !last_write_failed_) {
    log_warning("the samples are stored, but the run is not marked as ended: {}", ended.error().message);
  }
}

}  // namespace cfgprof
