#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cfgprof {

/// What LLVM calls a CPU whose `model name` in /proc/cpuinfo is this. Absent if the name does not tell its generation.
std::optional<std::string_view> llvm_name_of_cpu(const std::string& model_name);

}  // namespace cfgprof
