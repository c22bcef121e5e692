#include "isa/decoder.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>

namespace cfgprof {

namespace {

constexpr std::uint8_t kLockPrefix = 0xf0;
constexpr ZydisAccessedFlagsMask kStatusFlags =
    ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF;

struct ZydisInstruction {
  ZydisDecodedInstruction info;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
};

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

Register general_register(ZydisRegister which) {
  if (which < ZYDIS_REGISTER_AL || which > ZYDIS_REGISTER_R15) return Register::None;
  return static_cast<Register>(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, which) -
                               ZYDIS_REGISTER_RAX);
}

Operand operand_of(const ZydisDecodedOperand& source, ElfAddress next) {
  Operand operand{.width = static_cast<std::uint8_t>(std::min(source.size / 8, 64))};
  if (source.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    operand.base = general_register(source.reg.value);
    if (operand.base != Register::None) operand.kind = Operand::Kind::Register;
  } else if (source.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    operand.kind = Operand::Kind::Constant;
    operand.value = static_cast<std::int64_t>(source.imm.value.u + (source.imm.is_relative != 0 ? raw(next) : 0));
  } else if (source.type == ZYDIS_OPERAND_TYPE_MEMORY) {
    operand.kind = Operand::Kind::Memory;
    operand.base = general_register(source.mem.base);
    operand.index = general_register(source.mem.index);
    operand.scale = source.mem.scale;
    operand.thread_relative = source.mem.segment == ZYDIS_REGISTER_FS || source.mem.segment == ZYDIS_REGISTER_GS;
    operand.value = static_cast<std::int64_t>(static_cast<std::uint64_t>(source.mem.disp.value) +
                                              (source.mem.base == ZYDIS_REGISTER_RIP ? raw(next) : 0));
  }
  return operand;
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
      return info.opcode == 0 && info.length == 2 && info.raw.modrm.mod == 0 && info.raw.modrm.reg == 0 &&
                     info.raw.modrm.rm == 0
                 ? Opcode::Padding  // two zero bytes
                 : Opcode::Add;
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

/// `Condition` lists them in the order of their encodings, which end the opcodes of `jcc`.
Condition condition_of(const ZydisDecodedInstruction& info) {
  const int row = info.opcode & 0xf0;
  const bool tests_flags = info.opcode_map == ZYDIS_OPCODE_MAP_0F ? row == 0x80 : row == 0x70;
  return tests_flags ? static_cast<Condition>(info.opcode & 0x0f) : Condition::Other;
}

void note_accesses(const ZydisInstruction& source, DecodedInstruction& result) {
  // A call's return address is bookkeeping, not the program's own use of memory.
  const bool visible_only = result.is_call() || result.kind() == InstructionKind::Return;
  const std::size_t count = visible_only ? source.info.operand_count_visible : source.info.operand_count;
  for (const ZydisDecodedOperand& operand : std::span(source.operands).first(count)) {
    const bool written = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN) {
      result.instruction.reads_memory |= (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
      result.instruction.writes_memory |= written;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && written) {
      result.written_registers |=
          static_cast<std::uint16_t>(1U << static_cast<int>(general_register(operand.reg.value)));
    }
  }
  // Code that uses any other register after a call knows that the callee leaves it alone.
  if (result.is_call()) result.written_registers = 1U << static_cast<int>(Register::Rax);
  if (const ZydisAccessedFlags* flags = source.info.cpu_flags) {
    result.instruction.writes_flags =
        ((flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & kStatusFlags) != 0;
  }
}

DecodedInstruction undecodable(ByteView code, ElfAddress address) {
  // A jump may skip a lock prefix. The prefix then stands alone, so that no two instructions overlap.
  if (code.size() == 1 && code[0] == kLockPrefix) return {.instruction = {address, 1, InstructionKind::Atomic}};
  return {.instruction = {address, 1, InstructionKind::Trap}, .opcode = Opcode::Invalid};
}

/// Zydis says `jnbe` and `setz` where compilers and objdump say `ja` and `sete`.
std::string with_usual_condition(std::string text) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kUsual = {
      {{"z ", "e "}, {"nz ", "ne "}, {"nb ", "ae "}, {"nbe ", "a "}, {"nl ", "ge "}, {"nle ", "g "}}};
  for (const std::string_view stem : {"j", "set", "cmov"}) {
    if (!text.starts_with(stem)) continue;
    for (const auto& [unusual, usual] : kUsual) {
      if (text.compare(stem.size(), unusual.size(), unusual) == 0)
        return text.replace(stem.size(), unusual.size(), usual);
    }
  }
  return text;
}

}  // namespace

DecodedInstruction decode(ByteView code, ElfAddress address) {
  ZydisInstruction source;
  if (!run_zydis(code, source)) return undecodable(code, address);
  DecodedInstruction result{.instruction = {address, source.info.length, kind_of(source)},
                            .opcode = opcode_of(source.info)};
  if (result.kind() == InstructionKind::Nop) return result;
  if (result.kind() == InstructionKind::ConditionalJump) result.condition = condition_of(source.info);
  const int count = result.opcode == Opcode::SignExtend ? source.info.operand_count : source.info.operand_count_visible;
  if (count > 0) result.first = operand_of(source.operands[0], result.end());
  if (count > 1) result.second = operand_of(source.operands[1], result.end());
  note_accesses(source, result);
  return result;
}

std::string disassemble(ByteView code, ElfAddress address) {
  static const ZydisFormatter formatter = [] {
    ZydisFormatter made;
    ZydisFormatterInit(&made, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&made, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&made, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
    for (const auto padding : {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
                               ZYDIS_FORMATTER_PROP_IMM_PADDING}) {
      ZydisFormatterSetProperty(&made, padding, ZYDIS_PADDING_DISABLED);
    }
    return made;
  }();
  ZydisInstruction source;
  if (!run_zydis(code, source)) return undecodable(code, address).is_valid() ? "lock" : "(bad)";
  if (source.info.mnemonic == ZYDIS_MNEMONIC_NOP) return "nop";
  std::array<char, 256> buffer{};
  ZydisFormatterFormatInstruction(&formatter, &source.info, source.operands.data(), source.info.operand_count_visible,
                                  buffer.data(), buffer.size(), raw(address), nullptr);
  return with_usual_condition(buffer.data());
}

}  // namespace cfgprof
