#pragma once

#include "analysis/recover/flow_tracer.h"
#include "model/code/cfg.h"

namespace cfgprof {

/// Cuts the traced instructions into basic blocks, and adds the edges. `head` is the part that the function begins
/// with. The result has no name yet.
Cfg build_cfg(const Isa& isa, const FunctionFlow& flow, ElfRange head);

}  // namespace cfgprof
