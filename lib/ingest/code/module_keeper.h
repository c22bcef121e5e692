#pragma once

#include <functional>
#include <map>
#include <memory>

#include "ingest/code/sandboxed_analyser.h"
#include "storage/sqlite/sqlite_writer.h"

namespace cfgprof {

/// Turns the files that a collector sampled into modules, and stores the CFGs and static estimates of their sampled
/// functions. None of this is needed to keep the samples, so its failures only warn.
class ModuleKeeper {
 public:
  using File = std::shared_ptr<const MappedFile>;

  explicit ModuleKeeper(SandboxedAnalyser& analyser) : analyser_(analyser) {}

  /// Hashes the file at the first call. One that was too slow is tried again at the next calls, since what was read of
  /// it is cached by then. After two such in half a minute, new files get little time and slow ones none, so that they
  /// cannot hold up the batches.
  void identify(const File& file);
  /// Null unless the file has been identified.
  [[nodiscard]] const FileOutline* outline_of(const File& file) const;
  /// The module that the file's samples belong to in this store. It is provisional unless the file has been identified.
  Result<Module> claim(SqliteWriter& store, const File& file);
  /// For a batch that has been stored, and those of its files whose code is. Hottest functions come first, within an
  /// allowance that grows with the CPU time profiled, and only until `must_yield`. Readers compute the rest.
  void analyse_sampled(SqliteWriter& store, const CollectedBatch& collected, const std::function<bool()>& must_yield);
  void forget_closed_files();
  /// Whether an open file is of the module with this identity.
  [[nodiscard]] bool holds(const std::string& identity) const;

 private:
  enum class State : std::uint8_t { New, TooSlow, Unreadable, Identified };

  struct Entry {
    State state = State::New;
    Module module;
    FileOutline outline;
    int timeouts = 0;
    bool analysable = false;
    std::map<FileOffset, FileOffset> analysed;  // disjoint ranges, as start and end

    [[nodiscard]] bool has_analysed(FileOffset offset) const;
    void mark_analysed(FileRange range);
  };

  Entry& entry_of(const File& file);
  void analyse(SqliteWriter& store, const MappedFile& file, Entry& entry, std::span<const FileOffset> offsets);

  SandboxedAnalyser& analyser_;
  std::map<std::weak_ptr<const MappedFile>, Entry, std::owner_less<>> entries_;
  Nanoseconds allowance_ = std::chrono::milliseconds(40);
  Nanoseconds last_timeout_ends_{};  // when it stops counting, by the monotonic clock
  Nanoseconds wary_until_{};
};

}  // namespace cfgprof
