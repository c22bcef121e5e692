#include "query/timeline/cpu_names.h"

#include <fnmatch.h>

#include <array>

namespace cfgprof {
namespace {

struct Family {
  const char* pattern;
  std::string_view llvm_name;
};

// The first match wins. A cloud's own parts have a letter in their number, as in "EPYC 7R13".
constexpr auto kFamilies = std::to_array<Family>({
    {"*EPYC [37]??1*", "znver1"},
    {"*EPYC 7??2*", "znver2"},
    {"*EPYC 7??3*", "znver3"},
    {"*EPYC [489]??4*", "znver4"},
    {"*EPYC [49]??5*", "znver5"},
    {"*EPYC-Rome*", "znver2"},
    {"*EPYC-Milan*", "znver3"},
    {"*EPYC-Genoa*", "znver4"},
    {"*Ryzen ? 3[5-9]?0*-Core*", "znver2"},
    {"*Ryzen ? 5[5-9]?0*-Core*", "znver3"},
    {"*Ryzen ? 7[5-9]?0*-Core*", "znver4"},
    {"*Ryzen ? 9[5-9]?0*-Core*", "znver5"},
    {"*Xeon* E[357]-* v2*", "ivybridge"},
    {"*Xeon* E[357]-* v3*", "haswell"},
    {"*Xeon* E[357]-* v4*", "broadwell"},
    {"*Xeon(R) [BSGP]* [3-9]1[0-9][0-9]*", "skylake-avx512"},  // Bronze, Silver, Gold or Platinum
    {"*Xeon(R) [BSGP]* [3-9]2[0-9][0-9]*", "cascadelake"},
    {"*Xeon(R) [BSGP]* [3-9]3[0-9][0-9]*", "icelake-server"},
    {"*Xeon(R) [BSGP]* [3-9]4[0-9][0-9]*", "sapphirerapids"},
    {"*Xeon(R) [BSGP]* [3-9]5[0-9][0-9]*", "emeraldrapids"},
    {"*Core(TM) i?-4[0-9][0-9][0-9]*", "haswell"},
    {"*Core(TM) i?-[6-9][0-9][0-9][0-9]*", "skylake"},
    {"*Core(TM) i?-10[0-9][0-9][0-9]*", "skylake"},
    {"*Core(TM) i?-11[0-9][0-9]*", "tigerlake"},
    {"*Core(TM) i?-1[234][0-9][0-9]*", "alderlake"},
});

}  // namespace

std::optional<std::string_view> llvm_name_of_cpu(const std::string& model_name) {
  for (const Family& family : kFamilies) {
    if (::fnmatch(family.pattern, model_name.c_str(), FNM_CASEFOLD) == 0) return family.llvm_name;
  }
  return std::nullopt;
}

}  // namespace cfgprof
