#pragma once

#include <optional>
#include <string_view>

namespace cfgprof {

/// LLVM's name for the CPU with this `CpuModel::id`. Absent if LLVM 19 has no model of it.
std::optional<std::string_view> llvm_name_of_cpu(std::string_view cpu_id);

}  // namespace cfgprof
