#pragma once

#include "binary/elf/elf_image.h"

namespace cfgprof {

/// The stretches of a file that its unwind table or Go's says are one function each, as `FunctionRangeWriter` writes
/// them. Unlike a `FunctionTable` this takes little memory, but a few of them may hold several functions.
Bytes list_likely_functions(const ElfImage& image);

}  // namespace cfgprof
