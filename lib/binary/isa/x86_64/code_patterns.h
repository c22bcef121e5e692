#pragma once

#include <optional>
#include <vector>

#include "binary/isa/decoded_instruction.h"

namespace cfgprof {

struct CodeView {
  ElfAddress start{};
  ByteView bytes;
};

/// How some code jumps into a range, weakest evidence first.
enum class JumpEvidence : std::uint8_t {
  None,
  ToStart,  // which a tail call does too
  ConditionalToStart,
  ToInterior,
};

/// Looks for long jumps by their bytes, which is many times faster than decoding. A chance match would take 5 bytes.
JumpEvidence find_jumps(CodeView code, ElfRange into);

/// Likewise: the targets of direct calls that lie in `into`, in no order.
std::vector<ElfAddress> find_calls(CodeView code, ElfRange into);

struct PltStub {
  ElfRange range;
  std::optional<ElfAddress> slot;  // that it jumps through
};

/// Whether the code begins as a procedure linkage table with lazy binding does.
bool looks_like_plt(CodeView code);
std::vector<PltStub> split_plt(CodeView table);

/// Whether `jump`, which comes straight after `before`, has the shape of a switch's.
bool looks_like_switch(const DecodedInstruction& before, const DecodedInstruction& jump);
/// Whether an instruction is of the sort that only begins functions.
bool looks_like_prologue(const DecodedInstruction& instruction);

}  // namespace cfgprof
