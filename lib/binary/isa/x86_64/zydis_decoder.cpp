#include "binary/isa/x86_64/zydis_decoder.h"

#include <algorithm>

#include "binary/isa/x86_64/x86_isa.h"

namespace cfgprof::x86_64 {
namespace {

constexpr std::uint8_t kLockPrefix = 0xf0;
constexpr ZydisAccessedFlagsMask kStatusFlags =
    ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF;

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

/// `Condition` is in the order of the condition codes, which are the low four bits of a `jcc` opcode.
Condition condition_of(const ZydisDecodedInstruction& info) {
  const int row = info.opcode & 0xf0;
  const bool tests_flags = info.opcode_map == ZYDIS_OPCODE_MAP_0F ? row == 0x80 : row == 0x70;
  return tests_flags ? static_cast<Condition>(info.opcode & 0x0f) : Condition::Other;
}

void set_accesses(const ZydisInstruction& source, DecodedInstruction& result) {
  // A call's return address is bookkeeping, not the program's own use of memory.
  const bool visible_only = result.is_call() || result.kind() == InstructionKind::Return;
  const std::size_t count = visible_only ? source.info.operand_count_visible : source.info.operand_count;
  for (const ZydisDecodedOperand& operand : std::span(source.operands).first(count)) {
    const bool written = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN) {
      result.instruction.reads_memory |= (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
      result.instruction.writes_memory |= written;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && written) {
      result.written_registers |= bit_of(general_register(operand.reg.value));
    }
  }
  // Only the result counts as written: code that reads another register after a call knows that the callee preserves
  // it.
  if (result.is_call()) result.written_registers = bit_of(kRax);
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

DecodedInstruction convert(const ZydisInstruction& source, ElfAddress address) {
  DecodedInstruction result{.instruction = {address, source.info.length, kind_of(source)},
                            .opcode = opcode_of(source.info)};
  if (result.kind() == InstructionKind::Nop) return result;
  if (result.kind() == InstructionKind::ConditionalJump) result.condition = condition_of(source.info);
  const int count = result.opcode == Opcode::SignExtend ? source.info.operand_count : source.info.operand_count_visible;
  if (count > 0) result.first = operand_of(source.operands[0], result.end());
  if (count > 1) result.second = operand_of(source.operands[1], result.end());
  set_accesses(source, result);
  return result;
}

NumberField field_of(const ZydisInstruction& source, std::size_t position, const Operand& operand) {
  const ZydisDecodedInstructionRaw& bytes = source.info.raw;
  if (operand.is_constant()) {
    const auto& number = bytes.imm[0];
    return {number.offset, static_cast<std::uint8_t>(number.size / 8), number.is_signed != 0, number.is_relative != 0};
  }
  if (!operand.is_memory()) return {};
  const bool is_relative = source.operands[position].mem.base == ZYDIS_REGISTER_RIP;
  return {bytes.disp.offset, static_cast<std::uint8_t>(bytes.disp.size / 8), true, is_relative};
}

std::uint8_t leading_bytes_of(const ZydisDecodedInstruction& info) {
  // Other encodings scale the displacement, or hide a register or the opcode in the constant.
  if (info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY || info.raw.imm[1].size != 0) return 0;
  if (info.raw.disp.size != 0) return info.raw.disp.offset;
  return info.raw.imm[0].size != 0 ? info.raw.imm[0].offset : info.length;
}

}  // namespace

InstructionForm decode_with_zydis(ByteView code, ElfAddress address) {
  ZydisInstruction source;
  if (!run_zydis(code, source)) return {undecodable(code, address)};
  const DecodedInstruction decoded = convert(source, address);
  return {decoded, field_of(source, 0, decoded.first), field_of(source, 1, decoded.second),
          leading_bytes_of(source.info)};
}

}  // namespace cfgprof::x86_64
