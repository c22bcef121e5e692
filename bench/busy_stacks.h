#pragma once

// Generates call stacks for the samples of busy_host.h: deep, diverse, and with frames in the kernel.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <random>

#include "model/evidence/row_accumulator.h"
#include "model/evidence/stack_folding.h"

namespace cfgprof::bench {

/// Functions in the order of their depth. Each has three callers among the earlier ones, of which one makes most calls.
class CallGraph {
 public:
  /// `call_sites` has some for each function. A stack is about log(functions) / `stride` frames deep.
  CallGraph(std::span<const std::vector<CodeLocation>> call_sites, double stride, std::mt19937_64& random)
      : callers_(call_sites.size()) {
    for (std::size_t function = 1; function < callers_.size(); ++function) {
      for (Caller& caller : callers_[function]) {
        const double fraction = std::pow(std::uniform_real_distribution()(random), stride);
        caller.function = static_cast<std::size_t>(static_cast<double>(function) * fraction);
        caller.call = call_sites[caller.function][random() % call_sites[caller.function].size()];
      }
    }
  }

  /// Appends one way in which the function is reached, innermost first.
  void add_callers(std::size_t function, std::mt19937_64& random, std::vector<CodeLocation>& code) const {
    constexpr std::array<std::size_t, 16> kChoices{2, 1, 1};
    while (function != 0) {
      const Caller& caller = callers_[function].at(kChoices.at(random() % kChoices.size()));
      code.push_back(caller.call);
      function = caller.function;
    }
  }

 private:
  struct Caller {
    std::size_t function = 0;
    CodeLocation call;
  };

  std::vector<std::array<Caller, 3>> callers_;
};

/// The stacks of one service.
struct ServiceCalls {
  CallGraph graph;
  std::map<CodeLocation, std::size_t> function_at;  // for each place that can be sampled
};

/// Gives groups their stacks, and their samples in the kernel.
class StackMaker {
 public:
  explicit StackMaker(ModuleIndex kernel) : kernel_(kernel) {
    std::vector<std::vector<CodeLocation>> slots;
    for (std::size_t number = 0; number < kKernelFunctions; ++number) {
      const std::string name = fmt::format("kernel_function_{:x}", random_() >> 32);
      functions_.push_back({function_slot(name), name, nullptr});
      slots.push_back({{kernel, functions_.back().start}});
    }
    kernel_graph_.emplace(slots, kKernelStride, random_);
  }

  /// `places` has those of each function, from the outermost to the hottest.
  ServiceCalls calls_among(std::span<const std::vector<CodeLocation>> places) {
    ServiceCalls calls{CallGraph(places, kUserStride, random_), {}};
    for (std::size_t function = 0; function < places.size(); ++function) {
      for (const CodeLocation at : places[function]) calls.function_at[at] = function;
    }
    return calls;
  }

  /// A group that stands for many flushes gets what their roll-up would hold. To save time, each of its stacks stands
  /// for several samples, but there are still several times as many as the limit has room for.
  void add_stacks(EvidenceGroup& group, const ServiceCalls& calls, bool is_rolled_up) {
    std::uint64_t samples = 0;
    for (const TickRow& tick : group.ticks) samples += tick.role == TickRole::Sample ? tick.tally.count : 0;
    const std::uint64_t step = is_rolled_up ? 1 + (samples / rolled_up_frame_limit(samples)) : 1;
    RowAccumulator sums;
    Tally waiting;
    for (const TickRow& tick : group.ticks) {
      if (tick.role != TickRole::Sample) continue;
      const std::size_t function = calls.function_at.at(tick.at);
      for (waiting += tick.tally; waiting.count >= step;) {
        const std::uint64_t count = std::min(waiting.count, 1 + (step / 2) + (random_() % step));
        const double weight = waiting.weight * (static_cast<double>(count) / static_cast<double>(waiting.count));
        waiting = {.count = waiting.count - count, .weight = waiting.weight - weight};
        std::vector code{tick.at};
        calls.graph.add_callers(function, random_, code);
        add_sample(sums, code, {count, 0, weight});
      }
    }
    EvidenceGroup added = sums.take({}, {});
    if (is_rolled_up) fold_stacks(added.stacks, rolled_up_frame_limit(samples));
    group.source.has_stacks = true;
    group.stacks = std::move(added.stacks);
    group.ticks.insert(group.ticks.end(), added.ticks.begin(), added.ticks.end());
  }

  [[nodiscard]] const std::vector<NamedFunction>& kernel_functions() const { return functions_; }

 private:
  static constexpr std::size_t kKernelFunctions = 1500;
  static constexpr double kUserStride = 0.25;
  static constexpr double kKernelStride = 0.7;

  /// A third of the samples bring one more, of a system call that they made.
  void add_sample(RowAccumulator& sums, const std::vector<CodeLocation>& code, const Tally& tally) {
    constexpr std::array kThreads{"main", "worker", "worker", "background"};
    const char* const thread = kThreads.at(random_() % kThreads.size());
    StackAccumulator& stacks = sums.stacks();
    stacks.add(stacks.stack(thread, false, code), tally.count, tally.weight);
    if (random_() % 3 != 0) return;
    const auto rank = static_cast<std::size_t>(std::pow(kKernelFunctions, std::uniform_real_distribution()(random_)));
    const std::size_t function = kKernelFunctions - rank;
    const FileOffset slot = functions_[function].start;
    sums.add(TickRow{.at = {kernel_, offset_in_slot(slot, 4 * (random_() % 32))}, .tally = tally});
    std::vector<CodeLocation> all{{kernel_, slot}};
    kernel_graph_->add_callers(function, random_, all);
    all.insert(all.end(), code.begin(), code.end());
    stacks.add(stacks.stack(thread, false, all), tally.count, tally.weight);
  }

  std::mt19937_64 random_{2};  // NOLINT(bugprone-random-generator-seed): every run is to be the same
  ModuleIndex kernel_;
  std::vector<NamedFunction> functions_;
  std::optional<CallGraph> kernel_graph_;
};

}  // namespace cfgprof::bench
