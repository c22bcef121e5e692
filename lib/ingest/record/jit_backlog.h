#pragma once

#include <list>

#include "ingest/import/batch_spool.h"
#include "ingest/jit/live_jits.h"
#include "ingest/record/run_ledger.h"

namespace cfgprof {

/// How long rows may wait for the names of their JIT code.
struct JitPatience {
  Nanoseconds max_wait = std::chrono::minutes(10);
  std::size_t max_rows_in_memory = 10'000;
  bool spools = true;  // whether further rows wait in temporary files, or not at all
  /// Whether a held batch's window grows until it comes out, for readers that ask only for what is new.
  bool stretches_windows = false;
};

/// Names the JIT code in a collector's batches. Runtimes often write names late, so a group that may yet get better
/// ones is held back, whole, and comes out later as a batch of its own, with its count of samples.
class JitBacklog {
 public:
  JitBacklog(JitParser parser, Architecture architecture, JitPatience patience, RunLedger& ledger)
      : jits_(std::move(parser), architecture), patience_(patience), ledger_(ledger) {}

  /// Afterwards the batch has no rows in the placeholders of processes.
  void name_or_hold(CollectedBatch& collected);
  /// The oldest held batch that has its names, or can wait no longer.
  std::optional<CollectedBatch> take_due();
  /// Makes all of them due.
  void stop_waiting();

 private:
  struct Held {
    CollectedBatch collected;
    std::optional<BatchSpool> spool;  // if set, it has the batch, and `collected` keeps only the window and totals
    std::set<std::shared_ptr<const JitProcess>> awaited;
    Nanoseconds deadline{};
    std::size_t rows_in_memory = 0;
  };

  void hold(Held held, const CollectedBatch& from);
  void keep_within_limits();
  bool is_due(const Held& held);

  LiveJits jits_;
  JitPatience patience_;
  RunLedger& ledger_;
  Timestamp latest_end_;  // of all batches
  std::list<Held> held_;  // oldest first
};

}  // namespace cfgprof
