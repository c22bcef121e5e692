#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "collect/sample_source.h"

namespace cfgprof {

/// Runs the best source that opens, and gives it up for the next if it stays silent while the targets run.
class SourceChain {
 public:
  /// `factories` are best first. With `wanted`, only that one is tried.
  static Result<SourceChain> open(const std::vector<SourceFactory>& factories, std::optional<SourceKind> wanted,
                                  SourceContext context);

  [[nodiscard]] SampleSource& source() const { return *source_; }
  /// Its place in the chain, from 1.
  [[nodiscard]] std::uint32_t number() const { return number_; }
  [[nodiscard]] const std::vector<SourceVerdict>& verdicts() const { return verdicts_; }

  /// Notes what happened since the last call. True if the source has never delivered, should have, and is not the last.
  bool is_silent(Nanoseconds target_cpu, std::uint64_t samples, Nanoseconds period);
  /// Goes over to the next source that opens. If none does, this one stays, and the result is false.
  bool fall_back();

 private:
  explicit SourceChain(SourceContext context) : context_(std::move(context)) {}
  Result<std::unique_ptr<SampleSource>> open_next();

  SourceContext context_;
  std::vector<SourceFactory> factories_;
  std::vector<SourceVerdict> verdicts_;  // one for each factory tried
  std::unique_ptr<SampleSource> source_;
  std::uint32_t number_ = 0;
  bool on_trial_ = true;
  Nanoseconds silent_cpu_{};
};

}  // namespace cfgprof
