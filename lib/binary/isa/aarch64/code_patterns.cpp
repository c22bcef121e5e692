#include <algorithm>

#include "binary/isa/aarch64/word.h"

namespace cfgprof::aarch64 {
namespace {

/// `bti c`, `paciasp` and `pacibsp`, by their numbers as hints.
bool marks_entry(const DecodedInstruction& instruction) {
  const std::int64_t hint = instruction.second.value;
  return instruction.kind() == InstructionKind::Nop && (hint == 34 || hint == 25 || hint == 27);
}

/// Calls `visit` with each direct jump and call that leads into the range.
template <typename Visit>
void for_each_transfer(CodeView code, ElfRange into, const Visit& visit) {
  for (std::size_t offset = 0; offset + kInstructionBytes <= code.bytes.size(); offset += kInstructionBytes) {
    const Word word(code.bytes.subspan(offset));
    if (word.bits(28, 26) != 0b101) continue;
    DecodedInstruction decoded{.instruction = {code.start + offset, kInstructionBytes}};
    if (decode_control(word, decoded) && decoded.first.is_constant() && into.contains(decoded.target())) visit(decoded);
  }
}

}  // namespace

// A frame's set-up may follow a return within one function, but only an entry is marked for calls.
bool ArmIsa::is_function_boundary(ByteView code, std::size_t offset) const {
  constexpr std::uint32_t kBtiCall = 0xd503245f;
  if (offset < kInstructionBytes || code.size() - offset < kInstructionBytes) return false;
  return Word(code.subspan(offset)).value() == kBtiCall &&
         !decode(code.subspan(offset - kInstructionBytes), {}).falls_through();
}

JumpEvidence ArmIsa::find_jumps(CodeView code, ElfRange into) const {
  JumpEvidence best = JumpEvidence::None;
  for_each_transfer(code, into, [&](const DecodedInstruction& jump) {
    if (!jump.is_direct_jump()) return;
    const JumpEvidence to_start = jump.falls_through() ? JumpEvidence::ConditionalToStart : JumpEvidence::ToStart;
    best = std::max(best, jump.target() == into.start ? to_start : JumpEvidence::ToInterior);
  });
  return best;
}

std::vector<ElfAddress> ArmIsa::find_calls(CodeView code, ElfRange into) const {
  std::vector<ElfAddress> targets;
  for_each_transfer(code, into, [&](const DecodedInstruction& call) {
    if (call.is_call()) targets.push_back(call.target());
  });
  return targets;
}

std::optional<std::uint64_t> ArmIsa::signal_registers_offset(ByteView code) const {
  using namespace std::string_view_literals;
  constexpr std::string_view kSignalReturn = "\x68\x11\x80\xd2\x01\x00\x00\xd4"sv;  // mov x8, #139; svc #0
  // `struct rt_sigframe` has a siginfo_t, a ucontext_t up to its machine context, and the fault's address.
  constexpr std::uint64_t kOffset = 128 + 176 + 8;
  return as_text(code).starts_with(kSignalReturn) ? std::optional(kOffset) : std::nullopt;
}

// Cortex-A53's erratum 843419 affects an access two or three instructions after an `adrp` that ends a page.
std::vector<ElfAddress> ArmIsa::detour_sites(ElfRange code) const {
  std::vector<ElfAddress> sites;
  const std::uint64_t into_page = raw(code.start) % kPageBytes;
  for (std::uint64_t page = 0; page < into_page + code.size(); page += kPageBytes) {
    for (const std::uint64_t offset : {0U, 4U, 8U}) {
      const ElfAddress site{raw(code.start) - into_page + page + offset};
      if (code.contains(site)) sites.push_back(site);
    }
  }
  return sites;
}

bool ArmIsa::looks_like_plt(CodeView code) const {
  constexpr std::uint32_t kSavesLink = 0xa9bf7bf0;  // stp x16, x30, [sp, #-16]!
  return code.bytes.size() >= 32 &&
         (Word(code.bytes).value() == kSavesLink || Word(code.bytes.subspan(kInstructionBytes)).value() == kSavesLink);
}

std::vector<PltStub> ArmIsa::split_plt(CodeView table) const {
  // Stubs have 16 bytes, or 24 with BTI or signed pointers. All end in a jump, and then perhaps in padding.
  std::vector<PltStub> stubs;
  std::vector<DecodedInstruction> code;  // of the stub that has not ended yet
  for (std::size_t offset = 0; offset < table.bytes.size(); offset += kInstructionBytes) {
    const DecodedInstruction next = decode(table.bytes.subspan(offset), table.start + offset);
    const bool is_filling = code.empty() && (next.is_padding() || next.kind() == InstructionKind::Trap);
    if (stubs.empty() || (code.empty() && !is_filling)) stubs.push_back({.range = {next.address(), {}}});
    stubs.back().range.end = next.end();
    if (is_filling) continue;
    code.push_back(next);
    if (next.falls_through()) continue;
    link_addresses(code);
    stubs.back().slot = code.back().fixed_address();
    code.clear();
  }
  return stubs;
}

bool ArmIsa::looks_like_switch(const DecodedInstruction& before, const DecodedInstruction& jump) const {
  return jump.kind() == InstructionKind::IndirectJump && before.first.same_place(jump.first) &&
         before.second.is_memory() && before.second.index != Register::None;
}

bool ArmIsa::looks_like_prologue(const DecodedInstruction& instruction) const {
  const Operand& stack = instruction.instruction.writes_memory ? instruction.first : instruction.second;
  return marks_entry(instruction) ||
         (instruction.writes(kStackPointer) && stack.base == kStackPointer && stack.value < 0);
}

}  // namespace cfgprof::aarch64
