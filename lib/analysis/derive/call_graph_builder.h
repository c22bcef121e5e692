#pragma once

#include <map>
#include <tuple>

#include "model/profile/call_graph.h"

namespace cfgprof {

/// What a call graph needs of one function's profile.
struct CallerProfile {
  FunctionName function;
  std::uint64_t samples = 0;
  double share = 0;
  double instructions = 0;  // run in all
  std::vector<CallProfile> calls;
  std::vector<bool> is_doubtful;  // for each call: no sample suggests that its cold block ever ran

  /// The profile must have its `calls`.
  static CallerProfile of(const Module& module, FunctionProfile function);
};

class CallGraphBuilder {
 public:
  void add(const CallerProfile& caller);

  /// For static profiles, whose counts are for 2^20 calls of each function. Each function that no other calls keeps
  /// those, and the rest get what their callers make. A call that closes a cycle adds nothing to its callee's own
  /// counts.
  void propagate_static_counts();

  /// Leaves out what never ran. With a focus, it keeps only the calls to and from that function.
  CallGraph finish(const std::optional<FunctionName>& focus) &&;

 private:
  struct Sum {
    double count = 0;
    double site_count = 0;
    std::uint64_t observed = 0;
    bool is_doubtful = true;
  };
  using Target = std::pair<std::optional<std::uint32_t>, bool>;  // the callee, and whether it is called indirectly
  struct Node {
    CallNode value;
    double instructions = 0;
    std::map<Target, Sum> arcs;
  };

  static double calls_per_sighting(const Node& caller);
  std::uint32_t node_for(const FunctionName& function);
  [[nodiscard]] std::vector<bool> called_by_others() const;
  [[nodiscard]] std::vector<std::uint32_t> callers_first(std::vector<double>& runs) const;

  std::map<std::tuple<std::string, std::optional<ElfAddress>, std::string>, std::uint32_t> index_;
  std::vector<Node> nodes_;
};

}  // namespace cfgprof
