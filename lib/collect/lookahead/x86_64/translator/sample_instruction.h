#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "collect/lookahead/x86_64/interpreter/forms.h"

namespace cfgprof::lookahead {

/// One key of the table of forms.
struct Encoding {
  int space = kSpaceLegacy;
  int map = 0;
  int prefix = kNoPrefix;
  int wide = 0;
  int opcode = 0;
  int selector = 0;

  bool is_legacy() const { return space < kSpaceVex; }
  bool has_register_rm() const { return selector >= 8; }
};

using Operand = ZydisDecodedOperand;

/// An instruction that was generated to have a given encoding, as Zydis decodes it.
struct SampleInstruction {
  Encoding encoding;
  ZydisDecodedInstruction instruction;
  std::vector<Operand> operands;  // hidden ones too, but not the write mask
  int immediate_size = 0;

  /// The mnemonic, without the `v` of VEX and EVEX.
  std::string_view name() const;
  bool has_modrm() const { return (instruction.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0; }
  int vector_size() const { return encoding.is_legacy() ? 16 : instruction.avx.vector_length / 8; }
};

/// Absent if there is no such instruction. `rm` matters only where it names a register.
std::optional<SampleInstruction> make_sample(const Encoding& encoding, int rm);

/// Whether the opcode is itself a prefix or an escape.
bool is_prefix_byte(const Encoding& encoding);

inline ZydisRegisterClass class_of(const Operand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? ZydisRegisterGetClass(operand.reg.value)
                                                     : ZYDIS_REGCLASS_INVALID;
}
inline bool is_general(const Operand& operand) {
  return class_of(operand) >= ZYDIS_REGCLASS_GPR8 && class_of(operand) <= ZYDIS_REGCLASS_GPR64;
}
inline bool is_vector(const Operand& operand) {
  return class_of(operand) >= ZYDIS_REGCLASS_XMM && class_of(operand) <= ZYDIS_REGCLASS_ZMM;
}
inline bool is_mask(const Operand& operand) { return class_of(operand) == ZYDIS_REGCLASS_MASK; }
inline bool is_memory(const Operand& operand) { return operand.type == ZYDIS_OPERAND_TYPE_MEMORY; }
inline bool is_immediate(const Operand& operand) { return operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE; }

}  // namespace cfgprof::lookahead
