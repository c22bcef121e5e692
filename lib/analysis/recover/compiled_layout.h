#pragma once

#include <optional>
#include <vector>

#include "binary/isa/isa.h"

namespace cfgprof {

/// What the bytes of a JIT's function hold. No section or symbol says where its instructions end and its data begin.
struct CompiledLayout {
  std::vector<ElfRange> instructions;  // by address; jump tables lie between them
  /// The calls from here on leave the function for good, as V8's exits for deoptimisation do.
  ElfAddress first_exit{};
  /// Where the function ran, if its jump tables leave no doubt of that. They hold run-time addresses.
  std::optional<RuntimeAddress> ran_at;
};

CompiledLayout layout_of_compiled(const Isa& isa, CodeView code);

}  // namespace cfgprof
