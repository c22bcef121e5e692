#include "collect/session/source_trial.h"

#include <unistd.h>

#include "base/clocks.h"
#include "collect/sources/source_chain.h"

namespace cfgprof {
namespace {

constexpr Nanoseconds kMaxTrial = std::chrono::milliseconds(200);

/// Takes branches in user mode, for well under a millisecond.
void compute() {
  volatile int sink = 0;
  for (int round = 0; round < 100'000; ++round) sink = sink ^ round;
}

/// Fails if the source does not open. Otherwise returns why it delivered nothing, or nothing if it works.
Result<std::optional<std::string>> run_trial(const Host& host, const SourceFactory& factory) {
  ASSIGN_OR_RETURN(const Scope scope, Scope::of(host.system, {::getpid()}, {}));
  ASSIGN_OR_RETURN(CpuRings rings, CpuRings::open(host.kernel, host.system));
  ProcessTable processes;
  const auto first_period = [](Nanoseconds /*tick_cost*/) { return kMinSamplingPeriod; };
  ASSIGN_OR_RETURN(const std::unique_ptr<SampleSource> source,
                   factory.open({host.system, host.processor, scope, rings, Nanoseconds::zero(), first_period}));

  Aggregator discarded(processes, [](const Mapping&, const RecordContext&) { return ModuleIndex{}; }, {});
  bool delivered = false;
  const auto take = [&](ByteView bytes) {
    const Result<Record> record = decode_record(source->events().layout(), bytes);
    const auto* sample = record ? std::get_if<SampleRecord>(&*record) : nullptr;
    if (sample != nullptr && source->on_sample(*sample, discarded) > Nanoseconds::zero()) delivered = true;
  };
  const Nanoseconds end = read_clock(CLOCK_THREAD_CPUTIME_ID) + kMaxTrial;
  while (!delivered && read_clock(CLOCK_THREAD_CPUTIME_ID) < end) {
    compute();
    rings.drain(take);
  }
  return delivered ? std::nullopt : std::optional(explain_silence(*source, kMaxTrial));
}

}  // namespace

std::vector<SourceVerdict> probe_sources(const Host& host) {
  std::vector<SourceVerdict> verdicts;
  for (const SourceFactory& factory : host.sources) {
    const Result<std::optional<std::string>> trial = run_trial(host, factory);
    const std::optional<std::string> problem = trial ? *trial : trial.error().message;
    verdicts.push_back({factory.kind, !problem, problem.value_or("")});
  }
  return verdicts;
}

Host without_silent_sources(Host host, const CollectOptions& options) {
  // The user's own event may be one that the trial does not cause.
  if (!options.event.empty()) return host;
  for (SourceFactory& factory : host.sources) {
    if (!factory.needs_trial || options.source.value_or(factory.kind) != factory.kind) continue;
    const Result<std::optional<std::string>> trial = run_trial(host, factory);
    if (!trial) continue;  // it will fail again later, with a message about the real targets
    const std::optional<std::string>& silence = *trial;
    if (!silence) break;
    factory.open = [error = Error{*silence}](const SourceContext&) -> Result<std::unique_ptr<SampleSource>> {
      return Failure(error);
    };
  }
  return host;
}

}  // namespace cfgprof
