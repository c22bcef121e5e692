#pragma once

#include <cstdint>
#include <optional>

#include "cli/options/output_options.h"
#include "model/profile/call_graph.h"
#include "options/command_line.h"
#include "output/shared/view_options.h"
#include "query/function/function_report.h"

namespace cfgprof {

enum class GraphFormat : std::uint8_t { Text, Html, Svg, Dot, Json };

/// The options with which `report` and `estimate` choose a view and a format, and the output that follows from them.
struct GraphOutput {
  bool lines = false;
  bool call_graph = false;
  std::optional<GraphFormat> chosen_format;
  OutputChoice file;
  ViewOptions view;
  double infrequent_share = 0;

  void add_options(Command& command);
  /// Adds only the options that change how a graph looks, for `serve`.
  void add_view_options(Command& command);
  /// Fails if the options do not go together.
  [[nodiscard]] Result<> check() const;
  /// The chosen format, else the one that the output file's extension suggests, else text.
  [[nodiscard]] GraphFormat format() const;
  /// Whether the format may have to run Graphviz or llvm-mca.
  [[nodiscard]] bool is_drawn() const { return format() == GraphFormat::Svg || format() == GraphFormat::Html; }
  /// Writes the function's graph, or its source lines with --lines.
  [[nodiscard]] Result<int> show(const FunctionReport& report) const;
  [[nodiscard]] Result<int> show(const CallGraph& graph) const;
};

}  // namespace cfgprof
