#include "collect/source_chain.h"

#include <algorithm>

#include "collect/log.h"

namespace cfgprof {
namespace {

// Only ticks in user mode give samples, so a target that is mostly in the kernel needs this many to be sure of one.
constexpr int kSilentPeriods = 100;
constexpr Nanoseconds kLeastSilence = std::chrono::milliseconds(500);

}  // namespace

Result<SourceChain> SourceChain::open(const std::vector<SourceFactory>& factories, std::optional<SourceKind> wanted,
                                      SourceContext context) {
  SourceChain chain(std::move(context));
  for (const SourceFactory& factory : factories) {
    if (!wanted || factory.kind == *wanted) chain.factories_.push_back(factory);
  }
  if (chain.factories_.empty()) {
    return fail("this version has no {} source. Use --source auto", wanted ? name_of(*wanted) : "sample");
  }
  ASSIGN_OR_RETURN(chain.source_, chain.open_next());
  return chain;
}

bool SourceChain::is_silent(Nanoseconds target_cpu, std::uint64_t samples, Nanoseconds period) {
  on_trial_ = on_trial_ && samples == 0 && verdicts_.size() < factories_.size();
  if (!on_trial_) return false;
  silent_cpu_ += target_cpu;
  return silent_cpu_ >= std::max(kLeastSilence, kSilentPeriods * period);
}

bool SourceChain::fall_back() {
  const std::size_t silent = verdicts_.size() - 1;
  const std::string reason = fmt::format("it opened, but gave no sample in {:.1f} s of the targets' CPU time",
                                         std::chrono::duration<double>(std::exchange(silent_cpu_, {})).count());
  Result<std::unique_ptr<SampleSource>> next = open_next();
  if (!next) return false;
  source_ = std::move(*next);
  verdicts_[silent].usable = false;
  verdicts_[silent].reason = reason;
  log_warning(fmt::format("going over from the {} source to the {} source: {}", name_of(verdicts_[silent].kind),
                          name_of(verdicts_.back().kind), reason));
  return true;
}

Result<std::unique_ptr<SampleSource>> SourceChain::open_next() {
  Result<std::unique_ptr<SampleSource>> source = fail("no source is left");
  while (!source && verdicts_.size() < factories_.size()) {
    const SourceFactory& factory = factories_[verdicts_.size()];
    source = factory.open(context_);
    verdicts_.push_back({factory.kind, source.has_value(), source ? "" : source.error().message});
  }
  if (source) number_ = static_cast<std::uint32_t>(verdicts_.size());
  return source;
}

}  // namespace cfgprof
