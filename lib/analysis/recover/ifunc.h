#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/recover/program.h"

namespace cfgprof {

/// The implementations that a GNU IFUNC resolver, such as glibc's for `memcpy`, may return: the functions whose address
/// it takes, or those that they run on into. Empty if `resolver` is an ordinary function.
std::vector<FunctionId> ifunc_targets(const Program& program, FunctionId resolver);

/// Names each implementation after its IFUNC. A stripped libc has no other names for its string functions.
std::map<ElfAddress, std::string> ifunc_target_names(const Program& program);

}  // namespace cfgprof
