#pragma once

#include <optional>

#include "binary/elf/elf_image.h"

namespace cfgprof {

/// The major version of the newest GCC that a program or its debug file names in `.comment`. The C library's start-up
/// code often adds an older one.
std::optional<unsigned> newest_gcc_named_in(const ElfImage& image);

}  // namespace cfgprof
