#pragma once

#include <optional>
#include <string>

#include "cli/results/graph_output.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// The options of `report --timeline`, and the output that follows from them.
struct TimelineOutput {
  bool wanted = false;
  std::optional<BlockId> block;
  std::optional<std::string> cpu;

  void add_options(Command& command);
  /// Refuses options that do not go together.
  [[nodiscard]] Result<> check(const GraphOutput& output) const;
  [[nodiscard]] Result<int> show(const Catalogue& catalogue, const FunctionReport& report,
                                 const GraphOutput& output) const;
};

}  // namespace cfgprof
