#pragma once

#include <optional>
#include <string_view>

#include "model/code/address.h"
#include "model/code/instruction.h"

namespace cfgprof {

/// An instruction that traces show to have been rewritten at run time.
struct CodePatch {
  ElfRange range;                               // a call can cover several of the file's instructions
  InstructionKind kind = InstructionKind::Nop;  // what it ran as: a call, a jump or a nop
  std::optional<ElfAddress> target;             // of a direct call or jump
  double taken_share = 1;                       // below 1 if it branched only at some times, or in some processes

  /// `call`, `jump` or `nop`.
  [[nodiscard]] constexpr std::string_view ran_as() const {
    if (kind == InstructionKind::Nop) return "nop";
    return is_call(kind) ? "call" : "jump";
  }
  friend bool operator==(const CodePatch&, const CodePatch&) = default;
};

}  // namespace cfgprof
