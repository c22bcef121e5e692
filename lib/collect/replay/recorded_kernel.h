#pragma once

#include <string>

#include "model/code/address.h"

namespace cfgprof {

/// What a recording says of the kernel that it sampled. A field is empty if it is unknown.
struct RecordedKernel {
  std::string build_id;
  std::string release;
  std::string text_symbol;  // `_text` or `_stext`
  RuntimeAddress text{};    // where that lay
};

}  // namespace cfgprof
