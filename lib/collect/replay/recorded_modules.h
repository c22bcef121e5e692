#pragma once

#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "collect/aggregate/jit_offsets.h"
#include "collect/process/process_table.h"
#include "collect/replay/data_description.h"

namespace cfgprof {

/// One process's code without a file, which its runtime may have named.
struct RecordedJit {
  pid_t pid = 0;
  std::string command;
  std::string dump_path;  // empty if it mapped no jitdump
  FileId dump;
  JitOffsets offsets;
};

/// A file or other code that a recording maps, with all that identifies its build.
struct RecordedModule {
  std::string path;
  ModuleKind kind = ModuleKind::File;
  FileId file;
  std::string build_id;              // in hex; empty if unknown
  bool shares_path = false;          // other files had its path too, as in containers or after an upgrade
  std::optional<RecordedJit> jit{};  // if set, its rows must be moved elsewhere before they are stored
};

/// Numbers a recording's modules as they are first sampled. A number holds for the whole recording.
class RecordedModules {
 public:
  ModuleIndex module_of(const Mapping& mapping);
  /// For a `JitLocator`. Branches are left where they are, unless a jitdump may have their code.
  std::optional<CodeLocation> locate_jit(const Process& process, RuntimeAddress address, std::uint64_t time,
                                         JitUse use);

  /// The modules by ModuleIndex, with the build-ids that the recording lists by path wherever those are unambiguous.
  [[nodiscard]] std::vector<RecordedModule> identified(const DataDescription& description) const;

 private:
  std::vector<RecordedModule> modules_;
  std::map<std::tuple<std::string, std::uint64_t, std::string>, std::vector<ModuleIndex>> indices_;
  std::unordered_map<pid_t, std::pair<JitSigns, ModuleIndex>> jits_;  // the latest of each process
};

}  // namespace cfgprof
