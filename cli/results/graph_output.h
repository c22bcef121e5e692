#pragma once

#include <cstdint>
#include <optional>

#include "cli/options/output_options.h"
#include "model/profile/profile.h"
#include "options/command_line.h"
#include "output/shared/view_options.h"

namespace cfgprof {

enum class GraphFormat : std::uint8_t { Text, Html, Svg, Dot, Json };

/// How `report` and `estimate` show a function.
struct GraphOutput {
  std::optional<GraphFormat> chosen_format;
  OutputChoice file;
  ViewOptions view;
  double infrequent_share = 0;

  void add_options(Command& command);
  /// All but --format and -o.
  void add_view_options(Command& command);
  /// As chosen, else as the file's name suggests, else text.
  [[nodiscard]] GraphFormat format() const;
  /// Whether the format can take Graphviz or llvm-mca.
  [[nodiscard]] bool is_drawn() const { return format() == GraphFormat::Svg || format() == GraphFormat::Html; }
  [[nodiscard]] Result<int> show(const ProfileContext& context, const FunctionProfile& function) const;
};

}  // namespace cfgprof
