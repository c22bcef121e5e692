#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "collect/replay/recorded_modules.h"
#include "ingest/code/code_archive.h"

namespace cfgprof {

struct FoundBinary {
  FileOutline outline;
  FileDescriptor file;
};

/// Finds the binaries of the modules in a perf recording. It never accepts a file that may be a different build, unless
/// the user named it.
class BinaryFinder {
 public:
  /// Fails if a given file is not a binary with code.
  static Result<BinaryFinder> open(std::span<const std::string> given_paths);

  /// A file that was modified after the time `recorded` is accepted only if its build-id matches.
  std::optional<FoundBinary> find(const RecordedModule& module, std::span<const RecordedModule> all,
                                  Timestamp recorded);
  /// The same file, without the cost of hashing it; closed if there is none.
  FileDescriptor open_file_of(const RecordedModule& module, std::span<const RecordedModule> all, Timestamp recorded);

  /// A warning for each file that the user named and `find` never returned.
  [[nodiscard]] std::vector<std::string> unused_warnings(std::span<const RecordedModule> all) const;

 private:
  /// A file that the user named with --binary.
  struct Given {
    std::string path;
    std::string real_path;
    std::string build_id;
    bool used = false;

    [[nodiscard]] bool has_name_of(const RecordedModule& module) const;
    [[nodiscard]] bool matches(const RecordedModule& module, std::span<const RecordedModule> all) const;
  };

  std::vector<Given> given_;
};

}  // namespace cfgprof
