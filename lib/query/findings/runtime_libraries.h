#pragma once

#include <algorithm>
#include <array>

#include "model/code/module.h"

namespace cfgprof {

/// Whether it is part of the C or C++ runtime, which nobody changes to make one program faster.
inline bool is_runtime_library(const Module& module) {
  constexpr std::array<std::string_view, 9> kStarts{"libc.so",      "libc-2",    "ld-",      "libm.so", "libpthread",
                                                    "libstdc++.so", "libc++.so", "libgcc_s", "[vdso"};
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return module.name().starts_with(start); });
}

}  // namespace cfgprof
