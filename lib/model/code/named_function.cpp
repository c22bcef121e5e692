#include "model/code/named_function.h"

#include <xxhash.h>

#include <algorithm>

namespace cfgprof {

FileOffset function_slot(std::string_view name, ByteView code) {
  const std::uint64_t hash = XXH64(code.data(), code.size(), XXH64(name.data(), name.size(), 0));
  return std::max(slot_holding(FileOffset{hash >> 1}), FileOffset{kFunctionSlotBytes});
}

}  // namespace cfgprof
