#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "binary/elf/elf_image.h"
#include "model/code/cfg.h"

namespace cfgprof {

/// All the symbols of each function that has several, as it does if the linker folded identical functions into one.
/// Static functions that shared a name are each listed.
using FoldedNames = std::map<ElfAddress, std::vector<std::string>>;

FoldedNames read_folded_names(const ElfImage& image);

/// The other functions that were folded into the one that a profile calls `name`. Each will get a copy of its profile,
/// so there is a limit on their number times its size.
std::set<std::string> twins_of(const FoldedNames& folded, const Cfg& function, const std::string& name);

/// The part of the counts that each gets. A compiler calls hot what makes up most of a profile's sum, so whole copies
/// for thousands of folded destructors would make all other code cold.
double share_of_each_twin(std::size_t twins);

}  // namespace cfgprof
