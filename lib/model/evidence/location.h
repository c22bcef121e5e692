#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include "model/code/address.h"

namespace cfgprof {

/// A position in `Evidence::modules`.
enum class ModuleIndex : std::uint32_t {};
constexpr std::size_t index_of(ModuleIndex module) { return static_cast<std::size_t>(module); }
constexpr ModuleIndex module_index(std::size_t index) { return ModuleIndex{static_cast<std::uint32_t>(index)}; }

struct CodeLocation {
  ModuleIndex module{};
  FileOffset offset{};

  friend auto operator<=>(const CodeLocation&, const CodeLocation&) = default;
};

}  // namespace cfgprof
