#pragma once

#include <cstdint>

#include "model/code/address.h"

// What an UnwindClient and an UnwindServer send each other. Both are the same program, so values go as they lie in
// memory.
//
//   Watch   a shared memory file                -> nothing
//   Open    a file's id, and its descriptor     -> nothing
//   Close   a file's id                         -> nothing
//   Unwind  a count of address spaces, each a count of `CodeMapping`s; a count of jobs, each the position of its space,
//           its RegisterValues and its stack as text
//           -> for each job, an address whose file is needed first, or else 0, the StackEnd and a count of
//           callers; then a count of the ids of files that have proved damaged

namespace cfgprof {

enum class UnwindRequest : std::uint8_t { Open, Close, Unwind, Watch };

using UnwindFileId = std::uint64_t;
constexpr UnwindFileId kFileNotOpenedYet = 0;
constexpr UnwindFileId kFileUnusable = 1;

struct CodeMapping {
  AddressRange<RuntimeAddress> range;
  FileOffset offset{};
  UnwindFileId file = kFileNotOpenedYet;
};

}  // namespace cfgprof
