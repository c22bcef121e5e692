#pragma once

#include <map>
#include <string>
#include <vector>

#include "binary/elf/elf_image.h"

namespace cfgprof {

/// All the symbols of each function that has several, as it does if the linker folded identical functions into one.
/// Static functions that shared a name are each listed.
using FoldedNames = std::map<ElfAddress, std::vector<std::string>>;

FoldedNames read_folded_names(const ElfImage& image);

}  // namespace cfgprof
