#pragma once

#include <string>

#include "base/bytes.h"
#include "model/address.h"

namespace cfgprof {

/// In Intel syntax, with the targets of jumps and calls as addresses.
std::string disassemble(ByteView code, ElfAddress address);

}  // namespace cfgprof
