#pragma once

#include "native_interpreter.h"

namespace cfgprof::test {

// Vector and mask registers, in the layout that signal frames and ptrace share.

/// Registers that this CPU lacks are left as they are.
void read_xsave_area(const U8* area, Registers& registers);
void write_xsave_area(U8* area, const Registers& registers);

/// Marks the registers that this CPU lacks as unknown.
void mark_absent_registers_unknown(Prediction& prediction);

}  // namespace cfgprof::test
