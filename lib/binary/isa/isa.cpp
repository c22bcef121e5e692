#include "binary/isa/isa.h"

// No other file outside the implementations' folders may name an implementation.
#include "binary/isa/x86_64/x86_isa.h"

namespace cfgprof {

const Isa* find_isa(Architecture architecture) {
  static constexpr x86_64::X86Isa kX86;
  return architecture == Architecture::X86_64 ? &kX86 : nullptr;
}

#ifdef __x86_64__
const Isa& host_isa() { return *find_isa(Architecture::X86_64); }
#endif

}  // namespace cfgprof
