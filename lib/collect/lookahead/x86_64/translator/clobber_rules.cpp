#include <algorithm>

#include "rules.h"

namespace cfgprof::lookahead {
namespace {

/// Instructions of these kinds have no side effects, and Zydis lists all that they write.
constexpr std::array kPureCategories = {
    ZYDIS_CATEGORY_ADOX_ADCX, ZYDIS_CATEGORY_AES,           ZYDIS_CATEGORY_AVX,         ZYDIS_CATEGORY_AVX2,
    ZYDIS_CATEGORY_AVX512,    ZYDIS_CATEGORY_AVX512_BITALG, ZYDIS_CATEGORY_AVX512_VBMI, ZYDIS_CATEGORY_BLEND,
    ZYDIS_CATEGORY_BMI2,      ZYDIS_CATEGORY_BROADCAST,     ZYDIS_CATEGORY_COMPRESS,    ZYDIS_CATEGORY_CONFLICT,
    ZYDIS_CATEGORY_CONVERT,   ZYDIS_CATEGORY_DATAXFER,      ZYDIS_CATEGORY_EXPAND,      ZYDIS_CATEGORY_FCMOV,
    ZYDIS_CATEGORY_FP16,      ZYDIS_CATEGORY_GFNI,          ZYDIS_CATEGORY_IFMA,        ZYDIS_CATEGORY_KMASK,
    ZYDIS_CATEGORY_LOGICAL,   ZYDIS_CATEGORY_LOGICAL_FP,    ZYDIS_CATEGORY_MMX,         ZYDIS_CATEGORY_PCLMULQDQ,
    ZYDIS_CATEGORY_RDPID,     ZYDIS_CATEGORY_RDRAND,        ZYDIS_CATEGORY_RDSEED,      ZYDIS_CATEGORY_ROTATE,
    ZYDIS_CATEGORY_SEMAPHORE, ZYDIS_CATEGORY_SHA,           ZYDIS_CATEGORY_SSE,         ZYDIS_CATEGORY_STTNI,
    ZYDIS_CATEGORY_VAES,      ZYDIS_CATEGORY_VBMI2,         ZYDIS_CATEGORY_VFMA,        ZYDIS_CATEGORY_VPCLMULQDQ,
    ZYDIS_CATEGORY_X87_ALU};
constexpr std::array kPureMnemonics = {ZYDIS_MNEMONIC_CPUID, ZYDIS_MNEMONIC_LAHF, ZYDIS_MNEMONIC_SAHF,
                                       ZYDIS_MNEMONIC_CLC,   ZYDIS_MNEMONIC_STC,  ZYDIS_MNEMONIC_CMC};
/// They write every vector register, or may change how numbers are rounded.
constexpr std::array kImpureMnemonics = {ZYDIS_MNEMONIC_LDMXCSR, ZYDIS_MNEMONIC_VLDMXCSR, ZYDIS_MNEMONIC_VZEROALL,
                                         ZYDIS_MNEMONIC_FXRSTOR, ZYDIS_MNEMONIC_FXRSTOR64};

bool is_pure(const ZydisDecodedInstruction& instruction) {
  if (instruction.mnemonic == ZYDIS_MNEMONIC_MOV || std::ranges::count(kImpureMnemonics, instruction.mnemonic) != 0)
    return false;
  return std::ranges::count(kPureCategories, instruction.meta.category) != 0 ||
         std::ranges::count(kPureMnemonics, instruction.mnemonic) != 0;
}

}  // namespace

std::optional<Form> clobber_form(const SampleInstruction& sample) {
  if (!is_pure(sample.instruction)) return std::nullopt;
  FormBuilder builder(sample, kOpClobber);
  int targets = 0;
  int fixed_registers = 0;
  for (const Operand& operand : sample.operands) {
    if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0) continue;
    if (is_general(operand) && operand.encoding == ZYDIS_OPERAND_ENCODING_NONE) {
      fixed_registers |= 1 << register_number(operand);
    } else if (is_general(operand) || is_vector(operand) || is_mask(operand) || is_memory(operand)) {
      builder.target(operand);
      ++targets;
    }
  }
  // With the size cleared, many instructions share one form.
  return targets <= 1 ? builder.detail(fixed_registers).size(0).form() : std::nullopt;
}

}  // namespace cfgprof::lookahead
