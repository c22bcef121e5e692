#include <span>
#include <string_view>

#include "binary/isa/x86_64/zydis_decoder.h"

namespace cfgprof::x86_64 {
namespace {

std::optional<InstructionKind> kind_by_mnemonic(ZydisMnemonic mnemonic) {
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
      return InstructionKind::Trap;
    case ZYDIS_MNEMONIC_ENDBR32:
    case ZYDIS_MNEMONIC_ENDBR64:
      return InstructionKind::Nop;
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_BT:
      return InstructionKind::Compare;
    case ZYDIS_MNEMONIC_MUL:
    case ZYDIS_MNEMONIC_IMUL:
    case ZYDIS_MNEMONIC_MULX:
      return InstructionKind::Multiply;
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
    case ZYDIS_MNEMONIC_FDIV:
    case ZYDIS_MNEMONIC_FDIVP:
    case ZYDIS_MNEMONIC_FDIVR:
    case ZYDIS_MNEMONIC_FDIVRP:
    case ZYDIS_MNEMONIC_FSQRT:
    case ZYDIS_MNEMONIC_DIVSS:
    case ZYDIS_MNEMONIC_DIVSD:
    case ZYDIS_MNEMONIC_DIVPS:
    case ZYDIS_MNEMONIC_DIVPD:
    case ZYDIS_MNEMONIC_VDIVSS:
    case ZYDIS_MNEMONIC_VDIVSD:
    case ZYDIS_MNEMONIC_VDIVPS:
    case ZYDIS_MNEMONIC_VDIVPD:
    case ZYDIS_MNEMONIC_SQRTSS:
    case ZYDIS_MNEMONIC_SQRTSD:
    case ZYDIS_MNEMONIC_VSQRTSS:
    case ZYDIS_MNEMONIC_VSQRTSD:
      return InstructionKind::Divide;
    case ZYDIS_MNEMONIC_LEAVE:
    case ZYDIS_MNEMONIC_ENTER:
      return InstructionKind::Stack;
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_SFENCE:
      return InstructionKind::Atomic;
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_PAUSE:
    case ZYDIS_MNEMONIC_XABORT:
    case ZYDIS_MNEMONIC_XEND:
      return InstructionKind::System;
    default:
      return std::nullopt;
  }
}

InstructionKind kind_by_operands(const ZydisInstruction& source) {
  for (const ZydisDecodedOperand& operand : std::span(source.operands).first(source.info.operand_count_visible)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
    if (operand.reg.value < ZYDIS_REGISTER_MM0 || operand.reg.value > ZYDIS_REGISTER_ZMM31) continue;
    const bool is_float =
        operand.element_type == ZYDIS_ELEMENT_TYPE_FLOAT32 || operand.element_type == ZYDIS_ELEMENT_TYPE_FLOAT64;
    const std::string_view name = ZydisMnemonicGetString(source.info.mnemonic);
    return is_float && !name.ends_with("ps") && !name.ends_with("pd") ? InstructionKind::Float
                                                                      : InstructionKind::Vector;
  }
  return InstructionKind::Arithmetic;
}

bool is_two_zeros(const ZydisDecodedInstruction& info) {
  return info.length == 2 && (info.opcode | info.raw.modrm.mod | info.raw.modrm.reg | info.raw.modrm.rm) == 0;
}

}  // namespace

bool run_zydis(ByteView code, ZydisInstruction& result) {
  static const ZydisDecoder decoder = [] {
    ZydisDecoder made;
    ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return made;
  }();
  ZydisDecoderContext context;
  return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, &context, code.data(), code.size(), &result.info)) &&
         ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, &result.info, result.operands.data(),
                                                 result.info.operand_count));
}

Opcode opcode_of(const ZydisDecodedInstruction& info) {
  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_INT3:
      return Opcode::Padding;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
      return Opcode::Copy;
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CWDE:
    case ZYDIS_MNEMONIC_CDQE:
      return Opcode::SignExtend;
    case ZYDIS_MNEMONIC_LEA:
      return Opcode::LoadAddress;
    case ZYDIS_MNEMONIC_ADD:
      return is_two_zeros(info) ? Opcode::Padding : Opcode::Add;
    case ZYDIS_MNEMONIC_SUB:
      return Opcode::Subtract;
    case ZYDIS_MNEMONIC_AND:
      return Opcode::And;
    case ZYDIS_MNEMONIC_XOR:
      return Opcode::Xor;
    case ZYDIS_MNEMONIC_SHL:
      return Opcode::ShiftLeft;
    case ZYDIS_MNEMONIC_SHR:
      return Opcode::ShiftRight;
    case ZYDIS_MNEMONIC_CMP:
      return Opcode::Compare;
    case ZYDIS_MNEMONIC_TEST:
      return Opcode::Test;
    case ZYDIS_MNEMONIC_BT:
      return Opcode::BitTest;
    case ZYDIS_MNEMONIC_COMISS:
    case ZYDIS_MNEMONIC_COMISD:
    case ZYDIS_MNEMONIC_UCOMISS:
    case ZYDIS_MNEMONIC_UCOMISD:
    case ZYDIS_MNEMONIC_VCOMISS:
    case ZYDIS_MNEMONIC_VCOMISD:
    case ZYDIS_MNEMONIC_VUCOMISS:
    case ZYDIS_MNEMONIC_VUCOMISD:
    case ZYDIS_MNEMONIC_FCOMI:
    case ZYDIS_MNEMONIC_FCOMIP:
    case ZYDIS_MNEMONIC_FUCOMI:
    case ZYDIS_MNEMONIC_FUCOMIP:
      return Opcode::FloatCompare;
    case ZYDIS_MNEMONIC_PUSH:
      return Opcode::Push;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_LEAVE:
      return Opcode::Pop;
    default:
      return info.meta.category == ZYDIS_CATEGORY_CMOV ? Opcode::ConditionalCopy : Opcode::Other;
  }
}

InstructionKind kind_of(const ZydisInstruction& source) {
  const ZydisDecodedInstruction& info = source.info;
  const bool exchanges_memory =
      info.mnemonic == ZYDIS_MNEMONIC_XCHG && source.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
  if ((info.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 || exchanges_memory) return InstructionKind::Atomic;
  if (const std::optional<InstructionKind> kind = kind_by_mnemonic(info.mnemonic)) return *kind;
  const bool direct = info.raw.imm[0].is_relative != 0;
  switch (info.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
      return InstructionKind::ConditionalJump;
    case ZYDIS_CATEGORY_UNCOND_BR:
      return direct ? InstructionKind::Jump : InstructionKind::IndirectJump;
    case ZYDIS_CATEGORY_CALL:
      return direct ? InstructionKind::Call : InstructionKind::IndirectCall;
    case ZYDIS_CATEGORY_RET:
      return InstructionKind::Return;
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
      return InstructionKind::Nop;
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_CMOV:
      return InstructionKind::Move;
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
      return InstructionKind::Stack;
    case ZYDIS_CATEGORY_STRINGOP:
      return InstructionKind::String;
    case ZYDIS_CATEGORY_X87_ALU:
    case ZYDIS_CATEGORY_FCMOV:
      return InstructionKind::Float;
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSRET:
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
    case ZYDIS_CATEGORY_XSAVE:
    case ZYDIS_CATEGORY_XSAVEOPT:
      return InstructionKind::System;
    default:
      return kind_by_operands(source);
  }
}

}  // namespace cfgprof::x86_64
