#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "collect/aggregate/aggregator.h"
#include "collect/replay/data_description.h"

namespace cfgprof {

/// Code that a recording names, with all that it says to tell which build that was.
struct RecordedModule {
  std::string path;
  ModuleKind kind = ModuleKind::File;
  FileId file;
  std::string build_id;      // in hex; empty if unknown
  bool shares_path = false;  // other files had its path too, as in containers or after an upgrade
};

/// Numbers a recording's modules as they are first sampled. A number holds for the whole recording.
class RecordedModules final : public ModuleNamer {
 public:
  ModuleIndex module_of(const Mapping& mapping, const RecordContext& sample) override;

  /// By ModuleIndex, with the build-ids that the recording lists by path, wherever they leave no doubt.
  [[nodiscard]] std::vector<RecordedModule> identified(const DataDescription& description) const;

 private:
  std::vector<RecordedModule> modules_;
  std::map<std::tuple<std::string, std::uint64_t, std::string>, std::vector<ModuleIndex>> indices_;
};

}  // namespace cfgprof
