#pragma once

#include <map>
#include <tuple>

#include "model/profile/call_graph.h"
#include "model/profile/count.h"
#include "model/profile/stacks/stack_calls.h"

namespace cfgprof {

/// The parts of a function's profile that a call graph needs.
struct CallerProfile {
  FunctionName function;
  std::uint64_t samples = 0;
  double share = 0;
  double instructions = 0;  // executed in total
  Count entries;
  std::vector<CallProfile> calls;
  std::vector<bool> is_unsampled_cold;  // for each call: its block is cold and has no samples

  /// The profile must have its `calls`.
  static CallerProfile of(const Module& module, FunctionProfile function);
};

/// Joins the call sites of many functions' profiles into one call graph.
class CallGraphBuilder {
 public:
  void add(const CallerProfile& caller);

  /// Adds the time below each function and call, as shares of `total`, and the calls that only stacks saw. Call this
  /// after every `add`.
  void add_stacks(const StackCalls& stacks, double total);

  /// Scales static profiles, whose counts assume 2^20 calls of each function. A function that nothing calls keeps those
  /// counts, and the others are scaled by the calls that they receive. Calls that close a cycle are ignored.
  void propagate_static_counts();

  /// Omits functions and calls that never ran. With a focus, keeps only the calls to and from that function.
  CallGraph finish(const std::optional<FunctionName>& focus) &&;

 private:
  struct ArcTotals {
    double count = 0;
    std::optional<CountInterval> count_interval;
    double site_count = 0;
    Interval share_ends{0, 0};  // the ends of each site's share, times its count
    std::uint64_t observed = 0;
    bool is_unsampled_cold = true;
    bool is_counted = false;
    double inclusive_share = 0;

    void add(const CallProfile& call, const CallTarget& target);
    [[nodiscard]] CallArc arc(std::uint32_t caller, std::optional<std::uint32_t> callee, bool is_indirect) const;
  };
  using Target = std::pair<std::optional<std::uint32_t>, bool>;  // the callee, and whether it is called indirectly
  struct Node {
    CallNode value;
    bool has_own_entries = false;
    double instructions = 0;
    std::map<Target, ArcTotals> arcs;
    std::map<ElfAddress, bool, std::greater<>> sites;  // of its calls, and whether each is indirect
  };

  static double calls_per_observation(const Node& caller);
  std::uint32_t node_for(const FunctionName& function);
  [[nodiscard]] std::vector<std::uint32_t> callers_first(std::vector<double>& runs) const;

  std::map<std::tuple<std::string, std::optional<ElfAddress>, std::string>, std::uint32_t> index_;
  std::vector<Node> nodes_;
};

}  // namespace cfgprof
