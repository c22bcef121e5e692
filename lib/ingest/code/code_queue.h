#pragma once

#include <list>
#include <memory>
#include <set>

#include "base/progress.h"
#include "ingest/code/code_archive.h"
#include "ingest/code/sandboxed_analyser.h"

namespace cfgprof {

/// The sampled files whose code has yet to be stored. It copies them a piece at a time, smallest first, with a share of
/// the overhead budget. It keeps them open meanwhile, so deleting or replacing one loses nothing.
class CodeQueue {
 public:
  using File = std::shared_ptr<const MappedFile>;

  /// With more waiting, the budget no longer applies. That bounds the descriptors held, and the time to finish.
  static constexpr std::size_t kMaxPacedFiles = 128;
  static constexpr std::uint64_t kMaxPacedBytes = std::uint64_t{1} << 30;

  /// `overhead` is the whole budget, as a share of the CPU time profiled. `ships` says whether the run's samples
  /// are shipped, so that its code must follow them.
  CodeQueue(SandboxedAnalyser& analyser, double overhead, bool ships = false)
      : analyser_(analyser), overhead_(overhead), ships_(ships) {}

  /// Does nothing if that code waits already, or the file has been given up. So has one with over `max_bytes` to copy.
  void add(const File& file, const FileOutline& outline, std::uint64_t max_bytes = kMaxCodeBytes);
  /// For each stored batch. It renews the allowance, and lets the copies that failed try again.
  void earn(Nanoseconds profiled_cpu, Nanoseconds elapsed);

  [[nodiscard]] bool is_empty() const { return jobs_.empty(); }
  [[nodiscard]] bool is_due() const;
  /// Takes a few milliseconds, unless a file must be hashed again.
  void step(SqliteWriter& store);

  /// Copies all that it can, whatever the budget. Fails only if the database is locked.
  Result<> finish(SqliteWriter& store, const Progress& progress);
  /// Empties the queue, with an error message. True if that, or a full queue, has left code unstored.
  /// `store`, if there is one, is rid of the unfinished copies.
  bool give_up(SqliteWriter* store);

 private:
  enum class State : std::uint8_t {
    Copying,
    Changed,  // the file's change time has moved, as it also does on deletion; it must be hashed again
    Blocked,  // the database refused; `earn` unblocks it
    Over,     // stored or given up
  };

  struct Job {
    File file;
    CodeCopy copy;
    State state = State::Copying;
    int restarts = 0;
    int failures = 0;
    Error trouble{};  // the last failure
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
  Jobs jobs_;  // by size
  std::set<std::weak_ptr<const MappedFile>, std::owner_less<>> abandoned_;
  Nanoseconds allowance_{};
  bool overflowed_ = false;
};

}  // namespace cfgprof
