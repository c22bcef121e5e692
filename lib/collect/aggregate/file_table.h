#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "collect/aggregate/batch_sink.h"
#include "collect/aggregate/jit_table.h"
#include "collect/process/system_files.h"

namespace cfgprof {

/// The mapped files of live processes. It opens each at its first sample, and closes those that fall out of use.
class FileTable {
 public:
  /// A file with no sample for this many batches is closed, or after one batch if more than kMaxOpenFiles are open.
  static constexpr int kMaxIdleBatches = 6;
  static constexpr std::size_t kMaxOpenFiles = 256;

  FileTable(const SystemFiles& system, const ProcessTable& processes, BatchSink& sink)
      : system_(system), processes_(processes), sink_(sink), jits_(system, processes) {}

  ModuleIndex module_of(const Mapping& mapping, const RecordContext& sample);
  /// A `JitLocator`. It keeps branches only where a jitdump may have their code.
  std::optional<CodeLocation> locate_jit(RuntimeAddress address, const RecordContext& sample, JitUse use);

  /// The file, without adding it to the batch.
  SharedFile file_of(const Mapping& mapping, const RecordContext& sample);

  [[nodiscard]] std::size_t files_in_batch() const { return batch_.size(); }
  /// Ends the batch, and returns its files by ModuleIndex.
  std::vector<SharedFile> take();

 private:
  /// What shows that a file has been rewritten in place.
  struct Version {
    std::int64_t size = 0;
    Nanoseconds modified{};
    Nanoseconds changed{};  // also moved by a rename, but cannot be set back
  };
  struct Entry {
    SharedFile file;
    Version version;
    std::uint32_t generation = 0;
    int idle_batches = 0;
  };

  /// Device, inode, volume and, where those may not be enough, path.
  using Key = std::tuple<std::uint32_t, std::uint32_t, std::uint64_t, std::uint64_t, std::string>;

  static Key key_of(const MappedCode& code);
  static Version version_of(const FileDescriptor& file);
  /// Absent if the file must be opened; null if the one that was mapped is gone.
  std::optional<SharedFile> known_file(const MappedCode& code, Nanoseconds sampled);
  SharedFile real_file(const Mapping& mapping, const RecordContext& sample);
  SharedFile placeholder(const Mapping& mapping);
  ModuleIndex position_of(SharedFile file);

  const SystemFiles& system_;
  const ProcessTable& processes_;
  BatchSink& sink_;
  JitTable jits_;
  std::map<Key, Entry> by_inode_;
  std::map<std::string, Entry> by_name_;  // code with no file, or none that could be reached
  SharedFile vdso_;
  std::vector<SharedFile> batch_;
  std::unordered_map<const MappedFile*, ModuleIndex> positions_;
};

}  // namespace cfgprof
