#pragma once

#include <map>
#include <span>

#include "collect/replay/recorded_modules.h"
#include "ingest/jit/jit_rewriter.h"

namespace cfgprof {

/// Names the JIT code in the batches of an imported recording, from the perf maps and jitdumps that are at hand. It
/// parses them in this process, which must be confined.
class RecordedJits {
 public:
  /// `recording` is its path, or "-".
  RecordedJits(const std::string& recording, const DataDescription& description);

  /// The batch's modules must be those of `recorded`. It adds those of the named code.
  void name_code(Batch& batch, std::span<const RecordedModule> recorded);

 private:
  /// Looks beside the recording, then at `path`.
  void open_into(JitNames& names, const std::string& path, const FileId& mapped) const;
  void open_files(JitFiles& files, const RecordedJit& jit);

  std::string folder_;  // of the recording; empty for a pipe
  std::vector<uid_t> owners_;
  Architecture architecture_;
  bool has_times_;  // whether the samples' clock is the jitdumps'
  bool has_noted_clock_ = false;
  std::map<std::pair<pid_t, std::string>, JitFiles> files_;  // by process and jitdump
};

}  // namespace cfgprof
