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

/// Finds the files of a recording's modules. It takes none that may be another build, unless the user named it.
class BinaryFinder {
 public:
  /// Fails if a given file is not a binary with code.
  static Result<BinaryFinder> open(std::span<const std::string> given_paths);

  /// A file that was written after `recorded` can only be recognised by its build-id.
  std::optional<FoundBinary> find(const RecordedModule& module, std::span<const RecordedModule> all,
                                  Timestamp recorded);
  /// A sentence for each given file that `find` has had no use for.
  [[nodiscard]] std::vector<std::string> unused(std::span<const RecordedModule> all) const;

 private:
  struct Given {
    std::string path;
    std::string real_path;
    std::string build_id;
    bool used = false;

    [[nodiscard]] bool has_name_of(const RecordedModule& module) const;
    [[nodiscard]] bool stands_for(const RecordedModule& module, std::span<const RecordedModule> all) const;
  };

  std::vector<Given> given_;
};

}  // namespace cfgprof
