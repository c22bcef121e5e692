#pragma once

#include <string>

#include "base/result.h"

namespace cfgprof {

/// `-o` and `--force`.
struct OutputChoice {
  std::string path;
  bool force = false;

  [[nodiscard]] bool is_standard_output() const { return path.empty() || path == "-"; }
};

/// What follows the last dot of the file's name, in lower case.
std::string ending_of(const std::string& path);

/// Refuses to overwrite one of cfgprof's inputs, and a name that promises a format which cfgprof does not write.
Result<std::string> parse_output_path(const std::string& path);

/// Unless forced, refuses to replace anything but an empty file or an earlier output.
Result<> check_replacement(const OutputChoice& choice);

}  // namespace cfgprof
