#pragma once

#include "analysis/infer/module_evidence.h"
#include "analysis/recover/program.h"

namespace cfgprof {

/// Fills `uneven_calls` and `escapes` with the calls that were seen to throw, panic or longjmp.
///
/// Missing returns do not prove that: traces also miss the return from a callee that ends them. So it takes a sign of
/// where control went instead: the call's landing pad ran, a `setjmp` in the function returned more often than it was
/// called, or the callee led to a call that never returns.
void find_escapes(const Program& program, const Cfg& cfg, const ModuleEvidence& evidence, Amendments& amendments);

}  // namespace cfgprof
