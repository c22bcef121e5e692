#pragma once

#include <array>
#include <map>
#include <memory>

#include "ingest/code/sandboxed_analyser.h"
#include "storage/sqlite/sqlite_writer.h"

namespace cfgprof {

/// Identifies the files that a collector samples, by having the sandboxed analyser hash them, and maps each to its
/// module. A file that cannot be identified keeps its samples, under a provisional module that is named by its path.
class ModuleRegistry {
 public:
  explicit ModuleRegistry(SandboxedAnalyser& analyser) : analyser_(analyser) {}

  /// Call it whenever the file is sampled. It hashes a file that is new, or whose last attempt timed out.
  void identify(const SharedFile& file);
  /// Null unless the file has been identified.
  [[nodiscard]] const FileOutline* outline_of(const SharedFile& file) const;
  /// The module that the file's samples belong to in this store: see `SqliteWriter::claim_code`.
  Result<Module> module_in(SqliteWriter& store, const SharedFile& file);
  void forget_closed_files();
  /// Whether the collector has a file of the module with this identity open.
  [[nodiscard]] bool is_open(const std::string& identity) const;

 private:
  /// An attempt takes a file from `New` or `TimedOut` to any state but `New`. The last two states are final.
  enum class State : std::uint8_t {
    New,
    TimedOut,  // another attempt may succeed, since the part that was read is in the page cache by then
    Identified,
    Failed,  // it is not open, is not valid ELF, or has timed out too often
  };

  struct Entry {
    State state = State::New;
    int timeouts = 0;
    Module module;
    FileOutline outline;  // if `Identified`
  };

  Entry& entry_of(const SharedFile& file);
  State attempt(const MappedFile& file, Entry& entry, bool is_limited);

  SandboxedAnalyser& analyser_;
  std::map<std::weak_ptr<const MappedFile>, Entry, std::owner_less<>> entries_;
  std::array<Nanoseconds, 2> timeout_expiries_{};  // when the last two full timeouts stop counting, oldest first
};

}  // namespace cfgprof
