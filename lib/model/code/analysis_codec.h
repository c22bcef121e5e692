#pragma once

#include "base/bytes/bytes.h"
#include "base/result.h"
#include "model/code/static_estimate.h"

namespace cfgprof {

constexpr int kAnalysisCodecVersion = 3;

/// Encodes a function's CFG and static estimate in the compressed form that databases hold. Names are left out: they
/// belong to the binary's symbols.
Bytes encode_analysis(const AnalysedFunction& function);
/// Checks every index, so that whatever the bytes, the result is safe to walk.
Result<AnalysedFunction> decode_analysis(ByteView bytes);

}  // namespace cfgprof
