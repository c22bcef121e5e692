// Jumps, the stack, the cycle counter, and instructions that do nothing.

#include "rules.h"

namespace cfgprof::lookahead {
namespace {

bool does_nothing(const ZydisDecodedInstruction& instruction) {
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_PAUSE:
    case ZYDIS_MNEMONIC_ENDBR32:
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_SFENCE:
    case ZYDIS_MNEMONIC_MFENCE:
      return true;
    default:
      return instruction.meta.category == ZYDIS_CATEGORY_PREFETCH;
  }
}

bool is_jump_on_flags(const Encoding& encoding) {
  return encoding.is_legacy() &&
         ((encoding.map == 0 && encoding.opcode >> 4 == 7) || (encoding.map == 1 && encoding.opcode >> 4 == 8));
}

/// Only its ModRM byte tells rdtscp from other instructions, so the interpreter gets that byte as an immediate.
Form rdtscp_form() {
  Form form = bare_form(kOpReadCounter);
  form.action.variant = kCounterAndCpu;
  form.traits = kHasImmediate;
  form.immediate_size = 1;
  return form;
}

}  // namespace

std::optional<Form> control_form(const SampleInstruction& sample) {
  const Encoding& encoding = sample.encoding;
  const ZydisDecodedInstruction& instruction = sample.instruction;
  if (does_nothing(instruction)) {
    FormBuilder builder(sample, kOpMove);
    if (encoding.map == 0) builder.with(kRefusesRexB);  // that is xchg r8, rax
    return builder.form();
  }
  // Processors disagree about 16-bit jumps, and no compiler emits them.
  const bool is_16_bit = (encoding.prefix == kPrefix66 || encoding.space == kSpaceLegacy66) && encoding.wide == 0;
  if (is_16_bit || instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) return std::nullopt;
  const auto reading = [&](Operation operation) { return FormBuilder(sample, operation).right(sample.operands.at(0)); };
  if (is_jump_on_flags(encoding)) return reading(kOpJumpIf).conditional().form();
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
      return reading(kOpJump).form();
    case ZYDIS_MNEMONIC_CALL:
      return reading(kOpCall).form();
    case ZYDIS_MNEMONIC_JRCXZ:
      return reading(kOpJumpIfNoCount).with(kNeedsAddress64).form();
    case ZYDIS_MNEMONIC_RET:
      return FormBuilder(sample, kOpReturn).form();
    case ZYDIS_MNEMONIC_PUSH:
      return reading(kOpPush).form();
    case ZYDIS_MNEMONIC_POP:
      if (!is_general(sample.operands.at(0))) return std::nullopt;
      return FormBuilder(sample, kOpPop).target(sample.operands.at(0)).form();
    case ZYDIS_MNEMONIC_LEAVE:
      return FormBuilder(sample, kOpLeave).form();
    case ZYDIS_MNEMONIC_RDSSPD:
    case ZYDIS_MNEMONIC_RDSSPQ:
      return FormBuilder(sample, kOpReadShadowStack).form();
    case ZYDIS_MNEMONIC_RDTSC:
      return FormBuilder(sample, kOpReadCounter, kCounterOnly).form();
    case ZYDIS_MNEMONIC_RDTSCP:
      return rdtscp_form();
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_INT:
      return bare_form(kOpSystemCall);
    default:
      return std::nullopt;
  }
}

}  // namespace cfgprof::lookahead
