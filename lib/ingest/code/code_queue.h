#pragma once

#include <functional>
#include <list>
#include <memory>
#include <set>

#include "base/progress.h"
#include "ingest/code/code_archive.h"
#include "ingest/code/sandboxed_analyser.h"

namespace cfgprof {

/// The queue of sampled files whose code is not stored yet. It copies them a piece at a time, smallest file first,
/// within a share of the overhead budget. The files stay open meanwhile, so deleting or replacing one loses nothing.
class CodeQueue {
 public:
  /// `overhead` is the run's whole budget, as a share of the CPU time profiled. `ships` says whether the run's samples
  /// are shipped, in which case their code must be too.
  CodeQueue(SandboxedAnalyser& analyser, double overhead, bool ships = false)
      : analyser_(analyser), overhead_(overhead), ships_(ships) {}

  /// Does nothing if the same code is queued, or the file was abandoned. Abandons a file with over `max_bytes` to copy.
  void add(const SharedFile& file, const FileOutline& outline, std::uint64_t max_bytes = kMaxCodeBytes);
  /// Call it for each stored batch. It also unblocks the copies that the database refused.
  void renew_budget(Nanoseconds profiled_cpu, Nanoseconds elapsed);

  [[nodiscard]] bool is_empty() const { return jobs_.empty(); }
  /// Whether there is a step to take that the budget allows.
  [[nodiscard]] bool is_due() const;
  /// Copies one piece, which takes a few milliseconds, or hashes a changed file again.
  void step(SqliteWriter& store);

  /// Whether it is the turn of another copy, of so many bytes, that shares the budget through `charge_for`.
  [[nodiscard]] bool gives_way_to(std::uint64_t bytes) const;
  /// Runs `work`, and takes its CPU time and the analyser's from the budget.
  void charge_for(const std::function<void()>& work);

  /// Copies all that it can, ignoring the budget. Fails only if the database is locked.
  Result<> copy_all(SqliteWriter& store, const Progress& progress);
  /// Empties the queue, logs its files as not stored, and deletes their partial copies from `store`, which may be null.
  /// Returns true if any code went unstored, here or because the queue was full.
  bool abandon_remaining(SqliteWriter* store);

 private:
  /// Copying -> Finished  the last piece is stored
  /// Copying -> Blocked   the database refuses a piece
  /// Blocked -> Copying   the next batch is stored, or the run ends
  /// Copying -> Changed   the file's ctime has moved (as it also does on deletion), or stored pieces were pruned
  /// Changed -> Copying   the file still has the same hash, and the copy restarts
  /// Changed -> Finished  it has another hash, or has restarted too often, and is abandoned
  enum class State : std::uint8_t { Copying, Changed, Blocked, Finished };

  struct Job {
    SharedFile file;
    CodeCopy copy;
    State state = State::Copying;
    int restarts = 0;
    int failures = 0;
    Error last_error{};
  };
  using Jobs = std::list<Job>;

  [[nodiscard]] std::uint64_t bytes_left() const;
  [[nodiscard]] Jobs::const_iterator next_due() const;
  void advance(Job& job, SqliteWriter& store);
  void copy_piece(Job& job, SqliteWriter& store) const;
  void hash_again(Job& job, SqliteWriter& store);
  void abandon(Job& job, SqliteWriter& store, std::string_view why);

  SandboxedAnalyser& analyser_;
  double overhead_;
  bool ships_;
  Jobs jobs_;  // smallest first
  std::set<std::weak_ptr<const MappedFile>, std::owner_less<>> abandoned_;
  Nanoseconds budget_{};  // CPU time; negative once overspent
  bool overflowed_ = false;
};

}  // namespace cfgprof
