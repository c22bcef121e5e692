#include "collect/sources/source_chain.h"

#include "base/log.h"
#include "collect/options.h"

namespace cfgprof {
namespace {

// Without root only user mode gives samples, so a target that is mostly in the kernel needs this many for one.
constexpr int kMinSilentPeriods = 100;
constexpr Nanoseconds kMinSilence = std::chrono::milliseconds(500);

}  // namespace

std::string explain_silence(const SampleSource& source, Nanoseconds target_cpu) {
  return fmt::format("it opened, but gave no sample in {:.1f} s of CPU time. {}",
                     std::chrono::duration<double>(target_cpu).count(), source.silence_advice());
}

Result<> SourceChain::open(const std::vector<SourceFactory>& factories, std::optional<SourceKind> wanted) {
  const bool has_event = !context_.event.empty();
  if (has_event && wanted && !takes_event(*wanted)) {
    return fail("the {} source takes no --event. Leave that out, or use --source hardware", name_of(*wanted));
  }
  for (const SourceFactory& factory : factories) {
    if (has_event && !takes_event(factory.kind)) continue;
    if (!wanted || factory.kind == *wanted) factories_.push_back(factory);
  }
  if (factories_.empty()) {
    return fail("this version has no {} source. Use --source auto", wanted ? name_of(*wanted) : "sample");
  }
  return open_next();
}

bool SourceChain::is_silent(Nanoseconds target_cpu, std::uint64_t samples, Nanoseconds period) {
  if (samples > 0) {
    delivered_ = true;
    verdict() = {verdict().kind, true};
  }
  if (delivered_ || !verdict().usable) return false;
  silent_cpu_ += target_cpu;
  return silent_cpu_ >= kMinSilence && silent_cpu_ / period >= kMinSilentPeriods + countdowns_ &&
         !source_->has_too_few_events();
}

bool SourceChain::fall_back() {
  const SourceVerdict silent = mark_unusable();
  if (!open_next()) {
    warn_of_silence();
    return false;
  }
  silent_cpu_ = {};
  log_warning("switching from the {} source to the {} source: {}", name_of(silent.kind), name_of(verdict().kind),
              silent.reason);
  return true;
}

void SourceChain::warn_of_silence() {
  const SourceVerdict silent = mark_unusable();
  log_warning("the {} source is not delivering: {}", name_of(silent.kind), silent.reason);
}

SourceVerdict SourceChain::mark_unusable() {
  verdict() = {verdict().kind, false, explain_silence(*source_, silent_cpu_)};
  return verdict();
}

Result<> SourceChain::open_next() {
  Result<std::unique_ptr<SampleSource>> source = fail("no source is left");
  while (!source && verdicts_.size() < factories_.size()) {
    const SourceFactory& factory = factories_[verdicts_.size()];
    source = factory.open(context_);
    verdicts_.push_back({factory.kind, source.has_value(), source ? "" : source.error().message});
  }
  if (!source) return Failure(source.error());
  source_ = std::move(*source);
  running_ = verdicts_.size() - 1;
  return {};
}

}  // namespace cfgprof
