#pragma once

#include <cstdint>
#include <string>

#include "options/command_line.h"

namespace cfgprof {

/// The values of `-o` and `--force`.
struct OutputChoice {
  std::string path;
  bool force = false;

  [[nodiscard]] bool is_standard_output() const { return path.empty() || path == "-"; }
};

enum class TableFormat : std::uint8_t { Text, Json };

void add_output_option(Command& command, OutputChoice& choice);
void add_table_format_option(Command& command, TableFormat& format);
void add_infrequent_option(Command& command, double& share);

/// The file name's extension, in lower case and without the dot.
std::string extension_of(const std::string& path);

/// Without `--force`, refuses to replace any file but an empty one or an earlier output of cfgprof.
Result<> check_replacement(const OutputChoice& choice);

}  // namespace cfgprof
