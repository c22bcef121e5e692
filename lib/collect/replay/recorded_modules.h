#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "collect/process/address_space.h"
#include "collect/replay/data_description.h"

namespace cfgprof {

/// A file or other code that a recording maps, with all that identifies its build.
struct RecordedModule {
  std::string path;
  ModuleKind kind = ModuleKind::File;
  FileId file;
  std::string build_id;      // in hex; empty if unknown
  bool shares_path = false;  // other files had its path too, as in containers or after an upgrade
};

/// Numbers a recording's modules as they are first sampled. A number holds for the whole recording.
class RecordedModules {
 public:
  ModuleIndex module_of(const Mapping& mapping);

  /// The modules by ModuleIndex, with the build-ids that the recording lists by path wherever those are unambiguous.
  [[nodiscard]] std::vector<RecordedModule> identified(const DataDescription& description) const;

 private:
  std::vector<RecordedModule> modules_;
  std::map<std::tuple<std::string, std::uint64_t, std::string>, std::vector<ModuleIndex>> indices_;
};

}  // namespace cfgprof
