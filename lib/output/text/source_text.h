#pragma once

#include <map>
#include <string>

#include "model/profile/profile.h"
#include "output/shared/view_options.h"

namespace cfgprof {

/// A function's source lines for a terminal, each with its heat and the taken rates of its conditional jumps.
std::string source_text(const ProfileContext& context, const FunctionProfile& function,
                        const std::map<ElfAddress, std::uint64_t>& samples, const ViewOptions& options);

}  // namespace cfgprof
