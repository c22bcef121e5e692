#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "collect/sources/sample_source.h"

namespace cfgprof {

/// The message for a source that gave no sample in so much CPU time, with what would help.
std::string explain_silence(const SampleSource& source, Nanoseconds target_cpu);

/// The list of sources to try. It runs the best one that opens, and falls back to the next if that stays silent, which
/// is to say that it delivers no sample while the targets run.
class SourceChain {
 public:
  explicit SourceChain(SourceContext context) : context_(std::move(context)) {}

  /// Call it first. `factories` are best first. With `wanted`, only that one is tried.
  Result<> open(const std::vector<SourceFactory>& factories, std::optional<SourceKind> wanted);

  [[nodiscard]] SampleSource& source() const { return *source_; }
  [[nodiscard]] const std::vector<SourceVerdict>& verdicts() const { return verdicts_; }

  /// Each event, and each inherited copy, can use up nearly a period of CPU time before its first sample.
  void add_countdowns(std::size_t count) { countdowns_ += static_cast<std::int64_t>(count); }
  /// Takes the CPU time and the samples since the last call. True if the source has never delivered, and should have.
  bool is_silent(Nanoseconds target_cpu, std::uint64_t samples, Nanoseconds period);
  /// Switches to the next source that opens. If none does, it keeps this one, calls `warn_of_silence` and returns
  /// false.
  bool fall_back();
  /// Logs a warning, and lists the source as unusable until it delivers.
  void warn_of_silence();

 private:
  /// Replaces the running source with the next one that opens. The error is that of the last one tried.
  Result<> open_next();
  SourceVerdict& verdict() { return verdicts_[running_]; }
  SourceVerdict mark_unusable();

  SourceContext context_;
  std::vector<SourceFactory> factories_;
  std::vector<SourceVerdict> verdicts_;  // one for each factory tried
  std::unique_ptr<SampleSource> source_;
  std::size_t running_ = 0;  // its position in `factories_`
  bool delivered_ = false;
  Nanoseconds silent_cpu_{};
  std::int64_t countdowns_ = 0;
};

}  // namespace cfgprof
