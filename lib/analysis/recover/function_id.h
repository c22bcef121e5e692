#pragma once

#include <cstddef>
#include <cstdint>

namespace cfgprof {

/// A function's index in its Program. Functions are numbered from 0, in address order.
enum class FunctionId : std::uint32_t {};
constexpr std::size_t index_of(FunctionId id) { return static_cast<std::size_t>(id); }
constexpr FunctionId function_id(std::size_t index) { return FunctionId{static_cast<std::uint32_t>(index)}; }

}  // namespace cfgprof
