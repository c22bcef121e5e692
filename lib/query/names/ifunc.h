#pragma once

#include <vector>

#include "analysis/recover/program.h"

namespace cfgprof {

/// The implementations that a GNU IFUNC resolver, such as glibc's for `memcpy`, may return: the functions whose address
/// it takes. Empty if `resolver` is an ordinary function.
std::vector<FunctionId> ifunc_targets(const Program& program, FunctionId resolver);

}  // namespace cfgprof
