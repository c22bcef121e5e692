#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "binary/isa/decoded_instruction.h"

namespace cfgprof {

/// The instruction whose flags the conditional jump `code[jump]` reads, if straight code leads from one to the other.
std::optional<std::size_t> flag_setter_of(std::span<const DecodedInstruction> code, std::size_t jump);

/// What the conditional jump `code[jump]` asks. Its block begins at `code[block_start]`.
BranchTest branch_test_of(std::span<const DecodedInstruction> code, std::size_t block_start, std::size_t jump);

/// The first argument of the call `code[call]`, if the straight code before it sets that to a constant.
std::optional<std::int64_t> constant_first_argument(std::span<const DecodedInstruction> code, std::size_t call);

}  // namespace cfgprof
