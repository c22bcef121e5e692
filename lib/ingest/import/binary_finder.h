#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "collect/replay/recorded_modules.h"
#include "ingest/code/code_archive.h"

namespace cfgprof {

struct BinaryPlaces {
  std::vector<std::string> given;             // files that the user named
  std::vector<std::string> build_id_folders;  // each has a .build-id/XX/REST
  std::vector<std::string> roots;             // each may hold a file at its recorded path
};

/// The user's files, perf's build-id cache and the system's debug directories.
BinaryPlaces usual_binary_places(std::vector<std::string> given);

struct FoundBinary {
  FileOutline outline;
  FileDescriptor file;
};

/// Finds the files of a recording's modules. It takes none that may be another build, unless the user named it.
class BinaryFinder {
 public:
  /// Fails if a given file is not a binary with code.
  static Result<BinaryFinder> open(BinaryPlaces places);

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

  [[nodiscard]] std::vector<std::string> candidates(const RecordedModule& module) const;

  BinaryPlaces places_;
  std::vector<Given> given_;
};

}  // namespace cfgprof
