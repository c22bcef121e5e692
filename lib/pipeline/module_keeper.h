#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>

#include "pipeline/sandboxed_analyser.h"
#include "store/sqlite_writer.h"

namespace cfgprof {

/// Turns the files that a collector sampled into stored modules: their identity, their code, and the CFGs and static
/// estimates of their sampled functions. None of this is needed to keep the samples, so its failures only warn.
class ModuleKeeper {
 public:
  using File = std::shared_ptr<const MappedFile>;

  ModuleKeeper(SqliteWriter& store, std::string program) : store_(store), analyser_(std::move(program)) {}

  /// A file that cannot be read or parsed gets a provisional identity. One that was too slow is tried again at the
  /// next calls, since what was read of it is cached by then. After two such in half a minute, new files get little
  /// time and slow ones none, so that they cannot hold up the batches.
  const Module& keep(const File& file);
  /// For a batch that has been stored. Code that was pruned before then is stored again. Hottest functions come first,
  /// within an allowance that grows with the CPU time profiled, and only until `must_yield`. Readers compute the rest.
  void analyse_sampled(const CollectedBatch& collected, const std::function<bool()>& must_yield);
  void forget_closed_files();
  /// For each build. Any thread may call it.
  void limit_code(std::uint64_t max_bytes) { max_code_bytes_ = std::min(max_bytes, kMaxCodeBytes); }
  /// Whether an open file is of the module with this identity. Its code would not be stored a second time.
  [[nodiscard]] bool holds(const std::string& identity) const;

  [[nodiscard]] Nanoseconds helper_cpu_time() const { return analyser_.cpu_time(); }

 private:
  struct Entry {
    Module module;
    std::string code_hash;  // empty until it has been outlined
    std::uint64_t file_size = 0;
    int timeouts = 0;
    bool was_slow = false;
    bool code_pending = false;
    bool code_stored = false;
    bool analysable = false;
    std::map<FileOffset, FileOffset> analysed;  // disjoint ranges, as start and end

    [[nodiscard]] bool has_analysed(FileOffset offset) const;
    void mark_analysed(FileRange range);
  };

  void store_code(const MappedFile& file, Entry& entry, FileOutline outline);
  void restore_pruned_code(const File& file);
  void analyse(const MappedFile& file, Entry& entry, std::span<const FileOffset> offsets);

  SqliteWriter& store_;
  SandboxedAnalyser analyser_;
  std::map<std::weak_ptr<const MappedFile>, Entry, std::owner_less<>> entries_;
  std::atomic<std::uint64_t> max_code_bytes_ = kMaxCodeBytes;
  Nanoseconds allowance_ = std::chrono::milliseconds(40);
  Nanoseconds last_timeout_ends_{};  // when it stops counting, by the monotonic clock
  Nanoseconds wary_until_{};
};

}  // namespace cfgprof
