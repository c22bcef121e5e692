#include "form_builder.h"

namespace cfgprof::lookahead {
namespace {

U16 interpreter_flags(ZydisAccessedFlagsMask mask) {
  const auto one = [&](ZydisAccessedFlagsMask theirs, int ours) { return (mask & theirs) != 0 ? ours : 0; };
  return static_cast<U16>(one(ZYDIS_CPUFLAG_CF, kCarry) | one(ZYDIS_CPUFLAG_ZF, kZero) | one(ZYDIS_CPUFLAG_SF, kSign) |
                          one(ZYDIS_CPUFLAG_OF, kOverflow) | one(ZYDIS_CPUFLAG_PF, kParity));
}

Field field_of(const Operand& operand) {
  switch (operand.encoding) {
    case ZYDIS_OPERAND_ENCODING_MODRM_REG:
      return kFieldReg;
    case ZYDIS_OPERAND_ENCODING_MODRM_RM:
      return kFieldRm;
    case ZYDIS_OPERAND_ENCODING_NDSNDD:
      return kFieldVvvv;
    case ZYDIS_OPERAND_ENCODING_OPCODE:
      return kFieldOpcode;
    default:
      return kFieldNone;
  }
}

U8 size_of(const Operand& operand) { return static_cast<U8>(operand.size / 8); }

/// Condition codes come in pairs, of which the second is the negation of the first.
bool first_of_pair_holds(int pair, int flags) {
  const bool carry = (flags & kCarry) != 0;
  const bool zero = (flags & kZero) != 0;
  const bool sign = (flags & kSign) != 0;
  const bool overflow = (flags & kOverflow) != 0;
  const bool parity = carry;  // see condition_holds
  return std::array{overflow, carry, zero, carry || zero, sign, parity, sign != overflow, zero || sign != overflow}.at(
      pair);
}

}  // namespace

int register_number(const Operand& operand) {
  return ZydisRegisterGetId(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value));
}

Form bare_form(Operation operation) {
  Form form{};
  form.action.operation = static_cast<U8>(operation);
  form.action.kept_flags = kAllFlags;
  form.classes[kTarget] = kClassDiscard;
  form.classes[kLeft] = form.classes[kRight] = kClassZero;
  form.fields[kTarget] = form.fields[kLeft] = form.fields[kRight] = kFieldNone;
  form.memory_slots[0] = form.memory_slots[1] = kNoSlot;
  return form;
}

FormBuilder::FormBuilder(const SampleInstruction& sample, Operation operation, int variant)
    : sample_(sample), form_(bare_form(operation)) {
  form_.action.variant = static_cast<U8>(variant);
  if (const ZydisAccessedFlags* flags = sample.instruction.cpu_flags) {
    form_.action.kept_flags =
        kAllFlags & ~interpreter_flags(flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
    form_.action.undefined_flags = interpreter_flags(flags->undefined);
    // With VEX or EVEX, an instruction writes all flags or none. Zydis 4.0 omits those that vptest and vtestps clear.
    if (!sample.encoding.is_legacy() && form_.action.kept_flags != kAllFlags) form_.action.kept_flags = 0;
  }
  form_.immediate_size = static_cast<U8>(sample.immediate_size);
  if (sample.has_modrm()) with(kHasModRm);
  if (sample.immediate_size > 0) with(kHasImmediate);
  if (sample.instruction.raw.imm[0].is_relative != 0) with(kIsRelative);
}

void FormBuilder::place_memory(Slot slot, const Operand& operand) {
  const bool is_addressed_by_modrm = sample_.has_modrm() && operand.visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT;
  is_supported_ = is_supported_ && is_addressed_by_modrm && operand.mem.type != ZYDIS_MEMOP_TYPE_VSIB &&
                  operand.size > 0 && operand.size <= kLineSize * 8;
  form_.memory_slots[form_.memory_slots[0] == kNoSlot ? 0 : 1] = static_cast<U8>(slot);
  form_.action.memory_size = size_of(operand);
  form_.action.access = std::max<U8>(form_.action.access, slot == kTarget ? kAccessWrite : kAccessRead);
  form_.displacement_scale = static_cast<U8>(operand.mem.disp.value);
  with(kNeedsAddress64);
}

void FormBuilder::place(Slot slot, const Operand& operand) {
  if (is_memory(operand)) {
    place_memory(slot, operand);
    return;
  }
  if (is_immediate(operand)) {
    form_.classes[slot] = kClassImmediate;
    if (sample_.immediate_size == 0) immediate(static_cast<int>(operand.imm.value.s));
    return;
  }
  is_supported_ = is_supported_ && (is_general(operand) || is_vector(operand) || is_mask(operand)) &&
                  operand.encoding != ZYDIS_OPERAND_ENCODING_IS4;
  int kind = class_of(operand) == ZYDIS_REGCLASS_GPR8 ? kClassByte : kClassGeneral;
  if (!is_general(operand)) kind = is_mask(operand) ? kClassMask : kClassVector;
  form_.fields[slot] = static_cast<U8>(field_of(operand));
  form_.classes[slot] =
      static_cast<U8>(kind + (field_of(operand) == kFieldNone ? ZydisRegisterGetId(operand.reg.value) : 0));
}

FormBuilder& FormBuilder::target(const Operand& operand) {
  place(kTarget, operand);
  U8& written = form_.action.write_size;
  written = size_of(operand);
  if (is_mask(operand) || class_of(operand) == ZYDIS_REGCLASS_GPR32) written = 8;
  if (is_vector(operand)) written = sample_.encoding.is_legacy() ? 16 : kLineSize;
  return size(size_of(operand));
}

FormBuilder& FormBuilder::left(const Operand& operand) {
  place(kLeft, operand);
  return *this;
}

FormBuilder& FormBuilder::right(const Operand& operand) {
  place(kRight, operand);
  return source_size(is_immediate(operand) ? 8 : size_of(operand));
}

FormBuilder& FormBuilder::right_constant(int value) {
  form_.classes[kRight] = kClassImmediate;
  return immediate(value).source_size(8);
}

FormBuilder& FormBuilder::binary(const std::vector<Operand>& operands) {
  return target(operands.front()).left(operands.at(operands.size() - 2)).right(operands.back());
}

FormBuilder& FormBuilder::comparing(const Operand& first, const Operand& second) {
  return left(first).right(second).size(size_of(first));
}

FormBuilder& FormBuilder::immediate(int value) {
  if (sample_.immediate_size == 0) form_.fixed_immediate = static_cast<S8>(value);
  return *this;
}

FormBuilder& FormBuilder::with(Trait trait) {
  const bool applies = (trait != kSameMeansZero || form_.action.access == kAccessNone) &&
                       (trait != kTakesMask || sample_.encoding.space >= kSpaceEvex);
  if (applies) form_.traits |= static_cast<U8>(trait);
  return *this;
}

FormBuilder& FormBuilder::conditional() {
  const int code = sample_.encoding.opcode & 15;
  int holds = 0;
  for (int flags = 0; flags < 16; ++flags) {
    if (first_of_pair_holds(code / 2, flags) != (code % 2 == 1)) holds |= 1 << flags;
  }
  form_.action.tested_flags = interpreter_flags(sample_.instruction.cpu_flags->tested);
  return detail(holds);
}

}  // namespace cfgprof::lookahead
