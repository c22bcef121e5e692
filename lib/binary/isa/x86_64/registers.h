#pragma once

#include "binary/isa/decoded_instruction.h"

namespace cfgprof::x86_64 {

// Registers have the numbers that encode them.
constexpr Register kRax{0};
constexpr Register kRsp{4};
constexpr Register kRbp{5};
constexpr Register kRdi{7};

}  // namespace cfgprof::x86_64
