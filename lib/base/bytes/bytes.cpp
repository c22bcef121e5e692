#include "base/bytes/bytes.h"

#include <fmt/format.h>

namespace cfgprof {

std::string to_hex(ByteView bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

}  // namespace cfgprof
