#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/findings/candidates.h"
#include "base/number_text.h"
#include "model/profile/count.h"
#include "model/profile/doubt.h"

namespace cfgprof {
namespace {

constexpr double kMinDominantTargetShare = 0.9;
constexpr std::uint64_t kMinIndirectCalls = 50;
/// What inlining a call saves.
constexpr double kSecondsOfIndirectCall = 1e-9;
constexpr double kMaxShareOfCalls = 0.1;  // for a caller that has most of its callee's time
/// A longer system call spends most of its time on the work that it was asked for.
constexpr double kMaxSecondsOfSmallSystemCall = 4e-6;
/// Most programs spend a few percent in each of `malloc` and `memcpy`.
constexpr double kMinShareOfLibraryCall = 0.1;
/// A loop with fewer rounds, such as one that retries a short write, is not what repeats its calls.
constexpr double kMinCallsPerEntry = 4;

std::optional<Finding> dominant_target(const FunctionProfile& function, const TimeInFunction& time,
                                       const CallProfile& call) {
  if (!call.is_indirect || call.targets.empty()) return std::nullopt;
  std::uint64_t observed = 0;
  for (const CallTarget& target : call.targets) observed = saturating_add(observed, target.observed);
  const CallTarget& first = call.targets.front();
  if (observed < kMinIndirectCalls || first.share < kMinDominantTargetShare || !first.function.address)
    return std::nullopt;
  const Interval interval = first.share_interval.value_or(Interval{});
  const auto timed = time.calls.find(call.at);
  const double around =
      seconds_in_block(function.cfg, time, call.block) + (timed == time.calls.end() ? 0 : timed->second.below.seconds);
  return Finding{
      .kind = FindingKind::DominantTarget,
      .seconds_at_stake = std::min(first.count.to_double() * kSecondsOfIndirectCall, around),
      .value = first.share,
      .value_interval = interval,
      .observed = observed,
      .summary = fmt::format("{} of an indirect call's runs go to {}", probability_text(first.share, interval),
                             first.function.name),
      .evidence = fmt::format("{} calls seen", rounded(observed)),
      .advice = "Test for that target and call it by name, so that it can be inlined; a profile-guided build does so."};
}

std::optional<Finding> dear_caller(const CallProfile& call, const TimeOfCall& time) {
  if (!time.callee || call.targets.size() != 1) return std::nullopt;
  const double calls = std::max(Count::of(call).high().to_double(), 1.0);
  const double other_calls = time.callee->calls - calls;
  const double other_seconds = std::max(time.callee->seconds - time.below.seconds, 0.0);
  if (calls > kMaxShareOfCalls * time.callee->calls || other_seconds > time.below.seconds) return std::nullopt;
  // Calls that no sample fell in may still have taken as long as one.
  const double seconds_of_sample = time.below.seconds / std::max(static_cast<double>(time.below.samples), 1.0);
  const double usual = (other_seconds + seconds_of_sample) / other_calls;
  const double times = time.below.seconds / calls / usual;
  const double likeliest = times * calls / std::clamp(call.count.to_double(), 1.0, calls);
  return Finding{
      .kind = FindingKind::DearCaller,
      .seconds_at_stake = time.below.seconds - (calls * usual),
      .value = times,
      .value_interval = {times, likeliest},
      .observed = time.below.samples,
      .summary = fmt::format("{} takes at least {} times as long for this call as for its others",
                             call.targets.front().function.name, trips_text(times, true)),
      .evidence = fmt::format("{:.0f}% of its time, in at most {} of its calls",
                              100 * time.below.seconds / (time.below.seconds + other_seconds),
                              percent(calls / time.callee->calls)),
      .advice = "Look at what this call passes: give it less to do, or use a method that suits its larger input."};
}

/// An event loop has to make these calls, and cannot batch them.
bool is_wait(const CallTarget& target) {
  constexpr std::array<std::string_view, 4> kWords{"poll", "select", "wait", "sleep"};
  return std::ranges::any_of(
      kWords, [&](std::string_view word) { return target.function.name.find(word) != std::string::npos; });
}

bool is_repeated_by_loop(const FunctionProfile& function, const CallProfile& call) {
  return function.loops.loop_of(call.block) &&
         call.count.to_double() >= kMinCallsPerEntry * function.entries.to_double();
}

std::optional<Finding> small_system_calls(const FunctionProfile& function, const CallProfile& call,
                                          const TimeOfCall& time) {
  if (!(time.system_call_seconds > time.below.seconds / 4) || !is_repeated_by_loop(function, call)) return std::nullopt;
  const Count count = Count::of(call);
  const auto nanoseconds = [&](Frequency runs) { return 1e9 * time.below.seconds / std::max(runs.to_double(), 1.0); };
  const double each = nanoseconds(count.value);
  Finding finding{
      .kind = FindingKind::SystemCalls,
      .seconds_at_stake = time.below.seconds,
      .value = each,
      .value_interval = {nanoseconds(count.high()), nanoseconds(count.low())},
      .observed = time.below.samples,
      .evidence = fmt::format("{} calls of about {}", count_text(count),
                              each < 100 ? fmt::format("{:.0f} ns", each) : fmt::format("{:.1f} µs", each / 1000))};
  if (finding.value_interval.high > 1e9 * kMaxSecondsOfSmallSystemCall) return std::nullopt;
  if (std::ranges::any_of(call.targets, is_wait)) return std::nullopt;
  finding.summary = "a loop makes many small system calls";
  if (call.targets.size() == 1) finding.summary += ", through " + call.targets.front().function.name;
  finding.advice = "Buffer the data and make one call for many items, or move the call out of the loop.";
  return finding;
}

std::optional<Finding> library_calls(const FunctionProfile& function, const CallProfile& call, const TimeOfCall& time,
                                     double all_seconds) {
  if (time.library_seconds < std::max(kMinShareOfLibraryCall * all_seconds, time.below.seconds / 2))
    return std::nullopt;
  if (!is_repeated_by_loop(function, call)) return std::nullopt;
  // It gives no count, since traces often end inside a string function, and its calls are then counted far too low.
  const double share = std::min(time.library_seconds / time.below.seconds, 1.0);
  Finding finding{.kind = FindingKind::LibraryCalls,
                  .seconds_at_stake = time.below.seconds,
                  .value = share,
                  .value_interval = interval_of_share(share, static_cast<double>(time.below.samples)),
                  .observed = time.below.samples,
                  .evidence = counted(time.below.samples, "sample")};
  finding.summary = "a loop spends this time in " +
                    (call.targets.size() == 1 ? call.targets.front().function.name : "the runtime library");
  finding.advice = "If its result does not change, move the call out of the loop. If it does, reuse what you can.";
  return finding;
}

}  // namespace

std::vector<Finding> find_costly_calls(const FunctionProfile& function, const TimeInFunction& time) {
  std::vector<Finding> found;
  for (const CallProfile& call : function.calls) {
    std::optional<Finding> finding;
    // These compare time with counts, which the timer only guesses.
    if (const auto timed = time.calls.find(call.at); timed != time.calls.end() && time.has_traces) {
      finding = small_system_calls(function, call, timed->second);
      if (!finding) finding = library_calls(function, call, timed->second, time.all_seconds);
      if (!finding) finding = dear_caller(call, timed->second);
    }
    if (!finding) finding = dominant_target(function, time, call);
    if (!finding) continue;
    finding->block = call.block;
    finding->at = call.at;
    found.push_back(std::move(*finding));
  }
  return found;
}

}  // namespace cfgprof
