#pragma once

#include "binary/jit/jit_file.h"

namespace cfgprof {

/// Reads the `count` source positions of a jitdump's record into a function that has its name and bytes. `start` is the
/// address that they give to its first byte. Those that make no sense are left out.
void add_jitdump_lines(ByteView positions, std::uint64_t count, RuntimeAddress start, JitFunction& function);

}  // namespace cfgprof
