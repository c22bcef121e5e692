#include <algorithm>
#include <cstring>

#include "binary/isa/x86_64/x86_isa.h"

namespace cfgprof::x86_64 {
namespace {

constexpr std::uint8_t kCallOpcode = 0xe8;
constexpr std::uint8_t kJumpOpcode = 0xe9;
constexpr std::uint8_t kTwoByteEscape = 0x0f;
constexpr std::uint8_t kConditionalJumpRow = 0x80;

/// Calls `visit(offset, target)` wherever four bytes, read as a relative displacement, point into the range. With the
/// opcode that the callers check, a false match would take five chance bytes.
template <typename Visit>
void for_each_displacement(CodeView code, ElfRange into, const Visit& visit) {
  for (std::size_t offset = 1; offset + 4 <= code.bytes.size(); ++offset) {
    std::int32_t displacement = 0;
    std::memcpy(&displacement, code.bytes.data() + offset, sizeof displacement);
    const ElfAddress target = code.start + (offset + 4 + displacement);
    if (target - into.start < into.size()) [[unlikely]] {
      visit(offset, target);
    }
  }
}

}  // namespace

// lld, mold and Go fill the room between functions with int3. One such byte can also end an instruction.
bool X86Isa::is_function_boundary(ByteView code, std::size_t offset) const {
  const std::string_view before = as_text(code.first(offset));
  const std::string_view after = as_text(code.subspan(offset));
  if (!before.ends_with('\xcc') || after.starts_with('\xcc')) return false;
  if (after.starts_with("\x55\x48\x89\xe5") || after.starts_with("\xf3\x0f\x1e\xfa")) return true;  // a frame; endbr64
  const std::size_t last = before.find_last_not_of('\xcc');
  return before.ends_with("\xcc\xcc") && last != std::string_view::npos && before[last] == '\xc3';  // after a return
}

JumpEvidence X86Isa::find_jumps(CodeView code, ElfRange into) const {
  JumpEvidence best = JumpEvidence::None;
  for_each_displacement(code, into, [&](std::size_t offset, ElfAddress target) {
    const std::uint8_t opcode = code.bytes[offset - 1];
    const bool conditional =
        offset >= 2 && code.bytes[offset - 2] == kTwoByteEscape && (opcode & 0xf0) == kConditionalJumpRow;
    if (!conditional && opcode != kJumpOpcode) return;
    const JumpEvidence to_start = conditional ? JumpEvidence::ConditionalToStart : JumpEvidence::ToStart;
    best = std::max(best, target == into.start ? to_start : JumpEvidence::ToInterior);
  });
  return best;
}

std::vector<ElfAddress> X86Isa::find_calls(CodeView code, ElfRange into) const {
  std::vector<ElfAddress> targets;
  for_each_displacement(code, into, [&](std::size_t offset, ElfAddress target) {
    // Decoding leaves out a retpoline's call, whose target starts no function.
    if (code.bytes[offset - 1] == kCallOpcode && decode(code.bytes.subspan(offset - 1), {}).is_call())
      targets.push_back(target);
  });
  return targets;
}

ElfAddress X86Isa::signal_trampoline_start(ElfAddress unwind_start) const {
  // glibc starts the entry one byte before the aligned trampoline.
  return raw(unwind_start) % 8 == 7 ? unwind_start + 1 : unwind_start;
}

bool X86Isa::looks_like_plt(CodeView code) const {
  const std::string_view bytes = as_text(code.bytes);
  if (bytes.size() < 32 || !bytes.starts_with("\xff\x35")) return false;  // push [rip+...]
  return decode(code.bytes.subspan(6), code.start + 6).kind() == InstructionKind::IndirectJump;
}

std::vector<PltStub> X86Isa::split_plt(CodeView table) const {
  // Stubs have 8, 16 or 32 bytes, even within one table, and each linker pads them in its own way. All end in a jump.
  constexpr std::size_t kStubAlignment = 8;
  std::vector<PltStub> stubs;
  bool is_after_jump = true;
  for (std::size_t offset = 0; offset < table.bytes.size();) {
    const DecodedInstruction next = decode(table.bytes.subspan(offset), table.start + offset);
    if (stubs.empty() || (is_after_jump && !next.is_padding() && offset % kStubAlignment == 0))
      stubs.push_back({.range = {next.address(), {}}});
    PltStub& stub = stubs.back();
    stub.range.end = next.end();
    // With lld's `-z retpolineplt`, a stub loads its slot for a shared thunk to jump through.
    if (!stub.slot && (next.kind() == InstructionKind::IndirectJump || next.is_copy()))
      stub.slot = next.fixed_address();
    if (!next.is_padding()) is_after_jump = !next.falls_through();
    offset += next.instruction.length;
  }
  return stubs;
}

bool X86Isa::looks_like_switch(const DecodedInstruction& before, const DecodedInstruction& jump) const {
  if (jump.kind() != InstructionKind::IndirectJump) return false;
  if (jump.first.is_memory()) return jump.first.scale == 8 && jump.first.base == Register::None;
  return before.opcode == Opcode::Add && before.first.same_place(jump.first);
}

bool X86Isa::looks_like_prologue(const DecodedInstruction& instruction) const {
  const bool marks_entry = instruction.kind() == InstructionKind::Nop && !instruction.is_padding();  // endbr64
  return marks_entry || instruction.opcode == Opcode::Push ||
         (instruction.opcode == Opcode::Subtract && instruction.writes(kRsp));
}

}  // namespace cfgprof::x86_64
