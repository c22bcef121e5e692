#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "binary/isa/isa.h"

namespace cfgprof {

/// The instruction that sets the flags for the conditional jump `code[jump]`, if it is in the straight-line code
/// before.
std::optional<std::size_t> flag_setter_of(std::span<const DecodedInstruction> code, std::size_t jump);

/// What the conditional jump `code[jump]` tests. Its block begins at `code[block_start]`.
BranchTest branch_test_of(std::span<const DecodedInstruction> code, std::size_t block_start, std::size_t jump);

/// The first argument of the call `code[call]`, if the straight-line code before it sets that to a constant.
std::optional<std::int64_t> constant_first_argument(const CodeConventions& conventions,
                                                    std::span<const DecodedInstruction> code, std::size_t call);

}  // namespace cfgprof
