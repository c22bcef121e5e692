#pragma once

#include <unordered_map>

#include "collect/aggregate/batch_sink.h"
#include "collect/process/jit_process.h"

namespace cfgprof {

/// The live processes that have been sampled in code without a file, and whether their runtimes may name that code.
class JitTable {
 public:
  /// Each takes up to four descriptors. The code of further processes stays unnamed.
  static constexpr std::size_t kMaxProcesses = 128;

  JitTable(const SystemFiles& system, const ProcessTable& processes) : system_(system), processes_(processes) {}

  /// What stands for the JIT code of the sample's process in this batch. Null if nothing is going to name it.
  SharedFile placeholder_for(const RecordContext& sample);
  void end_batch();

 private:
  struct Entry {
    JitSigns signs;
    std::shared_ptr<const JitProcess> process;
    SharedFile placeholder;
    bool is_sampled = false;  // in this batch
    bool has_warned = false;
  };

  void look_for_files(Entry& entry, const Process& process, const RecordContext& sample);

  const SystemFiles& system_;
  const ProcessTable& processes_;
  std::unordered_map<pid_t, Entry> entries_;
};

}  // namespace cfgprof
