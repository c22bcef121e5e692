#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "ingest/code/sandboxed_analyser.h"

namespace cfgprof {

/// Copies the debug files of containers into the database, a piece at a time. Readers cannot reach those files, and
/// they vanish with their containers.
class DebugFileQueue {
 public:
  /// A debug file that needs more is stored without its DWARF.
  static constexpr std::uint64_t kMaxBytes = std::uint64_t{64} << 20;

  explicit DebugFileQueue(SandboxedAnalyser& analyser) : analyser_(analyser) {}

  /// Queues the binary's debug file, if only its process can reach one and `store` lacks it. Call it whenever the
  /// binary is sampled: it searches once, and again only after the analyser has timed out. All the debug files in
  /// `store` may take `max_stored_bytes`.
  void add(SqliteWriter& store, const SharedFile& binary, const FileOutline& outline, std::uint64_t max_stored_bytes);
  /// The size of the smallest file's copy, which comes first. Absent if the queue is empty.
  [[nodiscard]] std::optional<std::uint64_t> next_size() const {
    return jobs_.empty() ? std::nullopt : std::optional(jobs_.front().size);
  }
  /// Copies one piece. A file that fails is given up, until another container brings it.
  void step(SqliteWriter& store);

 private:
  struct Job {
    Module module;
    std::string code_hash;
    FileDescriptor file;
    Nanoseconds changed{};
    std::uint64_t file_size = 0;
    std::uint64_t size = 0;  // of the copy
    std::vector<FileRange> left;
    std::int64_t pieces = 0;  // copied so far
  };

  /// Returns whether the job is finished.
  static Result<bool> copy_piece(Job& job, SqliteWriter& store);

  SandboxedAnalyser& analyser_;
  std::deque<Job> jobs_;
  std::map<std::weak_ptr<const MappedFile>, int, std::owner_less<>> searches_left_;
  bool has_warned_of_room_ = false;
};

}  // namespace cfgprof
