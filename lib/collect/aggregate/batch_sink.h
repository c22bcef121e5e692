#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/files/file.h"
#include "collect/aggregate/jit_offsets.h"
#include "model/evidence/batch.h"

namespace cfgprof {

class JitProcess;

/// One process's code without a file, which its runtime may name.
struct MappedJit {
  std::shared_ptr<const JitProcess> process;
  std::string command;
  JitOffsets offsets;
};

/// Code that a sampled process has mapped. The collector opens it but never parses it.
struct MappedFile {
  std::string path;  // as the process sees it
  ModuleKind kind = ModuleKind::File;
  FileDescriptor file;  // the very file that was mapped; closed if there is none or it could not be reached
  std::string origin;   // host, device and inode, to tell it from other files that had its path; empty without a file
  std::optional<MappedJit> jit{};  // if set, the sink must move its rows elsewhere before it stores them
  std::optional<Module> module{};  // if that is known without reading a file
  std::vector<std::string>
      roots{};  // may lead to the root folder of its process, while that lives; the likeliest first
};
using SharedFile = std::shared_ptr<const MappedFile>;

/// A batch as the collector submits it, with open files in place of modules. Its `added_cpu` is only what ticks cost
/// the targets: the sink adds the collector's own time, since it also sees start-up and the gaps between sessions.
struct CollectedBatch {
  Batch batch;  // `evidence.modules` is empty: a ModuleIndex is a position in `files`
  std::vector<SharedFile> files;
};

class Unwinder;

/// Interface that receives a collector's output. No call may block for long, or the kernel's buffers overflow.
class BatchSink {
 public:
  virtual ~BatchSink() = default;

  /// Called once the events are open, when the run can no longer fail to start.
  virtual void sampling_started(const std::vector<SourceVerdict>& /*sources*/) {}
  /// Called at a file's first sample, so that it can be read before it is overwritten.
  virtual void file_sampled(SharedFile file) = 0;
  virtual void submit(CollectedBatch batch) = 0;
  /// Null if the sink has none, in which case no stacks are copied.
  [[nodiscard]] virtual Unwinder* unwinder() { return nullptr; }

  /// CPU time so far of other processes that work for the sink. It counts as overhead.
  [[nodiscard]] virtual Nanoseconds helper_cpu_time() const = 0;
};

}  // namespace cfgprof
