#include "binary/isa/isa.h"

// No other file outside the implementations' folders may name an implementation.
#include "binary/isa/aarch64/arm_isa.h"
#include "binary/isa/x86_64/x86_isa.h"

namespace cfgprof {

const Isa* find_isa(Architecture architecture) {
  static constexpr x86_64::X86Isa kX86;
  static constexpr aarch64::ArmIsa kArm;
  if (architecture == Architecture::X86_64) return &kX86;
  return architecture == Architecture::AArch64 ? &kArm : nullptr;
}

#ifdef __x86_64__
const Isa& host_isa() { return *find_isa(Architecture::X86_64); }
#elif defined(__aarch64__)
const Isa& host_isa() { return *find_isa(Architecture::AArch64); }
#endif

}  // namespace cfgprof
