#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "base/process/sandbox.h"
#include "collect/aggregate/batch_sink.h"
#include "ingest/code/code_archive.h"

namespace cfgprof {

struct SampledAnalyses {
  std::vector<EncodedAnalysis> functions;
  /// The code that was dealt with, whether or not it could be analysed.
  std::vector<FileRange> covered;
};

/// The collector's only way to look inside a binary: every request is parsed and decoded in a `Sandbox`, whose
/// memory does not grow with the binary.
class SandboxedAnalyser {
 public:
  static constexpr const char* kService = "cfgprof-analyser";
  /// Every program that records must pass this to `run_if_started_as_child`.
  static const ChildRole kChild;
  static constexpr std::chrono::seconds kOutlineLimit{2};
  /// Recovery may read all of a file's code and tables, so `analyse` refuses a file with more than this.
  static constexpr std::uint64_t kMaxAnalysedBytes = std::uint64_t{4} << 20;
  static void serve() { run_if_started_as_child(kService, {kChild}); }

  explicit SandboxedAnalyser(std::string program) : sandbox_(kChild, std::move(program)) {}

  /// Costs little if it has seen the file unchanged before. One that takes too long gives ETIMEDOUT.
  Result<FileOutline> outline(const MappedFile& file, std::chrono::milliseconds limit = kOutlineLimit);
  /// Analyses the functions that hold `offsets`, in that order, until `allowance` of CPU time is spent.
  Result<SampledAnalyses> analyse(const MappedFile& file, std::span<const FileOffset> offsets, Nanoseconds allowance);

  [[nodiscard]] Nanoseconds cpu_time() const { return sandbox_.cpu_time(); }

 private:
  Sandbox sandbox_;
  std::map<std::string, FileOutline> outlines_;  // by the file's place, size and change time
};

}  // namespace cfgprof
