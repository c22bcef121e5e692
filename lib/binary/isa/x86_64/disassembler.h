#pragma once

#include <string>

#include "base/bytes/bytes.h"
#include "model/code/address.h"

namespace cfgprof {

/// In Intel syntax, with the targets of jumps and calls as addresses.
std::string disassemble(ByteView code, ElfAddress address);

}  // namespace cfgprof
