#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "collect/sources/sample_source.h"

namespace cfgprof {

/// Says that a source gave nothing in so much CPU time, and what would help.
std::string explain_silence(const SampleSource& source, Nanoseconds target_cpu);

/// Runs the best source that opens, and gives it up for the next if it stays silent while the targets run.
class SourceChain {
 public:
  /// `factories` are best first. With `wanted`, only that one is tried.
  static Result<SourceChain> open(const std::vector<SourceFactory>& factories, std::optional<SourceKind> wanted,
                                  SourceContext context);

  [[nodiscard]] SampleSource& source() const { return *source_; }
  [[nodiscard]] const std::vector<SourceVerdict>& verdicts() const { return verdicts_; }

  /// Each event, and each inherited copy, can use up nearly a period of CPU time before its first sample.
  void add_countdowns(std::size_t count) { countdowns_ += static_cast<std::int64_t>(count); }
  /// Notes what happened since the last call. True if the source has never delivered, and should have.
  bool is_silent(Nanoseconds target_cpu, std::uint64_t samples, Nanoseconds period);
  /// Goes over to the next source that opens. If none does, the result is false, and this one stays, as after
  /// `warn_of_silence`.
  bool fall_back();
  /// The source is then listed as unusable until it delivers.
  void warn_of_silence();

 private:
  explicit SourceChain(SourceContext context) : context_(std::move(context)) {}
  Result<std::unique_ptr<SampleSource>> open_next();
  SourceVerdict& verdict() { return verdicts_[number_ - 1]; }
  SourceVerdict condemn();

  SourceContext context_;
  std::vector<SourceFactory> factories_;
  std::vector<SourceVerdict> verdicts_;  // one for each factory tried
  std::unique_ptr<SampleSource> source_;
  std::uint32_t number_ = 0;  // its place in the chain, from 1
  bool delivered_ = false;
  Nanoseconds silent_cpu_{};
  std::int64_t countdowns_ = 0;
};

}  // namespace cfgprof
