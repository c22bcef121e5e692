#pragma once

#include <functional>

#include "binary/unwind/frame_rules.h"
#include "model/evidence/unwound_stack.h"

namespace cfgprof {

/// An instruction of a process, in its file.
struct PlaceInFile {
  FrameRules* rules = nullptr;  // null for code with no file that can be read
  FileOffset offset{};
};

/// Absent for an address that holds no code.
using PlaceFinder = std::function<std::optional<PlaceInFile>(RuntimeAddress)>;

/// Finds a thread's callers: by .eh_frame where that has rules, and otherwise by frame pointers.
UnwoundStack walk_stack(const ThreadState& thread, const FrameRegisters& registers, const PlaceFinder& find_place);

}  // namespace cfgprof
