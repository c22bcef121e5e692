#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "binary/isa/decoded_instruction.h"

namespace cfgprof::x86_64 {

/// The instruction that sets the flags for the conditional jump `code[jump]`, if it is in the straight-line code
/// before.
std::optional<std::size_t> flag_setter_of(std::span<const DecodedInstruction> code, std::size_t jump);

}  // namespace cfgprof::x86_64
