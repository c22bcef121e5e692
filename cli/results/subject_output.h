#pragma once

#include <map>
#include <string>

#include "cli/results/graph_output.h"
#include "model/profile/call_graph.h"

namespace cfgprof {

/// What `report` and `estimate` can show in place of a function's graph.
struct SubjectOptions {
  bool lines = false;
  bool call_graph = false;

  void add_options(Command& command);
  /// Fails if the choices do not go together.
  [[nodiscard]] Result<> check(const GraphOutput& output) const;
  /// The function's lines if they are wanted, else its graph.
  [[nodiscard]] Result<int> show(const ProfileContext& context, const FunctionProfile& function,
                                 const std::string& why_no_source, const GraphOutput& output,
                                 const std::map<ElfAddress, std::uint64_t>& samples = {}) const;
};

Result<int> show_call_graph(const CallGraph& graph, const GraphOutput& output);

}  // namespace cfgprof
