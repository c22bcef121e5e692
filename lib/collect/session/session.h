#pragma once

#include <memory>
#include <vector>

#include "collect/session/batch_builder.h"
#include "collect/session/rate_controller.h"
#include "collect/session/record_reader.h"
#include "collect/session/scope_tracker.h"
#include "collect/session/time_accounting.h"

namespace cfgprof {

/// The sampling of one scope on one set of CPUs, from the kernel's rings to the sink. It passes records to its parts,
/// and calls them when their work is due. It never blocks: its owner waits, and calls `step`.
class Session {
 public:
  /// `host` and `sink` must outlive the session.
  static Result<std::unique_ptr<Session>> start(const Host& host, const CollectOptions& options, Scope scope,
                                                BatchSink& sink);
  /// Finishes an outdated session, and starts one that continues with its scope and with what is left of its budget.
  static Result<std::unique_ptr<Session>> restart(std::unique_ptr<Session> outdated, Host& host,
                                                  const CollectOptions& options, BatchSink& sink);

  /// Call `step` when one of these is readable. They may change at each step.
  [[nodiscard]] std::vector<int> descriptors() const;
  /// Reads waiting records, and adjusts the rate and flushes when those are due. Returns the time until the next step.
  Nanoseconds step();
  /// Stops sampling and submits the last batch.
  void finish();

  /// Whether a CPU or a cgroup has come or gone, so that the events must be opened again by `restart`.
  [[nodiscard]] bool is_outdated() const { return targets_.is_outdated(); }

 private:
  static Result<std::unique_ptr<Session>> open(const Host& host, const CollectOptions& options, Scope scope,
                                               const Governor& governor, BatchSink& sink);
  Session(const Host& host, const CollectOptions& options, Scope scope, const Governor& governor, CpuRings rings,
          BatchSink& sink);
  Result<> attach(const Host& host, const CollectOptions& options);

  void read_records();
  void dispatch(const Record& record);
  Usage account_for_time();
  void adjust_rate();
  void flush(bool is_last);

  BatchSink& sink_;
  CpuRings rings_;
  ScopeTracker targets_;
  BatchBuilder batch_;
  RecordReader reader_;
  TimeAccounting time_;
  RateController rate_;
  Nanoseconds started_{};
};

}  // namespace cfgprof
