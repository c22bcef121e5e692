#pragma once

#include "base/result.h"
#include "binary/isa/isa.h"
#include "model/profile/timeline.h"

namespace cfgprof {

/// Simulates the timeline's instructions on its CPU, and fills in their stages and its speed. Instructions that
/// llvm-mca cannot read are taken out, and counted.
Result<Timeline> run_llvm_mca(const Isa& isa, Timeline timeline);

}  // namespace cfgprof
