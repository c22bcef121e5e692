#pragma once

#include <map>
#include <span>
#include <string>

#include "base/process/sandbox.h"
#include "collect/aggregate/batch_sink.h"
#include "ingest/code/code_archive.h"

namespace cfgprof {

struct SampledAnalyses {
  std::vector<EncodedAnalysis> functions;
  /// The code that was attempted, whether or not its analysis succeeded.
  std::vector<FileRange> covered;
};

/// Parses and analyses binaries for the collector, which never parses one itself. Each request runs in a `Sandbox` with
/// a fixed memory limit.
class SandboxedAnalyser {
 public:
  /// Every program that records must pass this to `run_if_started_as_child`.
  static const ChildRole kChild;
  static constexpr std::chrono::seconds kOutlineTimeout{2};
  /// Recovery may read all of a file's code and tables, so `analyse` refuses a file with more than this.
  static constexpr std::uint64_t kMaxAnalysedBytes = std::uint64_t{4} << 20;

  explicit SandboxedAnalyser(std::string program) : sandbox_(kChild, std::move(program)) {}

  /// Hashes the file, or returns the cached result if it is unchanged. Fails with ETIMEDOUT after `timeout`.
  Result<FileOutline> outline(const MappedFile& file, std::chrono::milliseconds timeout = kOutlineTimeout);
  /// Analyses the functions that contain `offsets`, in that order, until it has used `budget` of CPU time.
  Result<SampledAnalyses> analyse(const MappedFile& file, std::span<const FileOffset> offsets, Nanoseconds budget);
  /// See `list_likely_functions`.
  Result<Bytes> list_functions(const MappedFile& file);
  /// As `debug_sections_to_keep`. Fails unless `debug_file` is of this build, and adds something within `max_bytes`.
  Result<std::vector<FileRange>> debug_sections(const FileDescriptor& debug_file, const FileOutline& build,
                                                std::uint64_t max_bytes);
  /// A `JitParser`.
  Result<Bytes> parse_jit_file(ByteView jit_request, int file);

  [[nodiscard]] Nanoseconds cpu_time() const { return sandbox_.cpu_time(); }

 private:
  Sandbox sandbox_;
  std::map<std::string, FileOutline> outlines_;  // by the file's device, inode, size, ctime and path
};

}  // namespace cfgprof
