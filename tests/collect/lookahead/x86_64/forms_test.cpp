// Every form in the table, against this CPU: whatever the interpreter claims to know must be what the CPU did.

#include <map>
#include <set>

#include "form_trial.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

using Verdicts = std::map<Verdict, int>;

int compared(Verdicts& verdicts) { return verdicts[Verdict::Known] + verdicts[Verdict::PartlyKnown]; }

struct AllForms {
  /// Tries a family until `wanted` cases have been compared, unless this CPU lacks it or too many attempts fail.
  void try_family(const EncodingFamily& family, Inputs inputs, int wanted) {
    Verdicts own;
    std::string name;
    for (int attempt = 0; attempt < 400 + 20 * wanted && compared(own) < wanted; ++attempt) {
      const std::optional<Instruction> instruction = random_instruction(family, random);
      if (!instruction) continue;
      name = ZydisMnemonicGetString(instruction->decoded.mnemonic);
      const Verdict verdict = trial.run(*instruction, inputs);
      ++own[verdict];
      const int operation = family.form->action.operation;
      if (operation != kOpClobber && operation != kOpReadCounter) ++modelled[name][verdict];
      if (operation == kOpScalar || operation == kOpPackedFloats) floating.insert(name);
      if (verdict == Verdict::Wrong) mismatches.try_emplace(name, trial.mismatch());
      if (compared(own) == 0 && own[Verdict::Absent] >= 8) break;
    }
    cases += compared(own);
    if (compared(own) > 0) {
      ++families;
    } else if (own[Verdict::Absent] > 0) {
      absent.insert(name);
    } else {
      missed.insert(fmt::format("{} (row {}, opcode {:#x})", name, family.row, family.opcode));
    }
  }

  void try_all(Inputs inputs) {
    for (const EncodingFamily& family : supported_families()) {
      try_family(family, inputs, (family.form->action.operation == kOpClobber ? 2 : 24) * effort());
    }
    for (const auto& [name, mismatch] : mismatches) FAIL_CHECK(mismatch);
    fmt::print("{} cases of {} encodings compared; this CPU lacks forms of {} mnemonics\n", cases, families,
               absent.size());
  }

  Random random{Catch::rngSeed()};
  FormTrial trial{random};
  int cases = 0;
  int families = 0;
  std::map<std::string, Verdicts> modelled;       // by mnemonic
  std::map<std::string, std::string> mismatches;  // the first for each mnemonic
  std::set<std::string> floating;                 // whose results are known only for normal numbers
  std::set<std::string> absent;
  std::set<std::string> missed;
};

TEST_CASE_METHOD(AllForms, "each form does what the CPU does") {
  try_all(Inputs::Known);
  CAPTURE(missed);
  CHECK(missed.empty());

  int known = 0;
  int all = 0;
  for (auto& [name, verdicts] : modelled) {
    CAPTURE(name, compared(verdicts));
    CHECK(verdicts[Verdict::Known] >= compared(verdicts) / (floating.contains(name) ? 20 : 4));
    known += verdicts[Verdict::Known];
    all += compared(verdicts);
  }
  CHECK(known > 0.9 * all);

  const auto check_covers = [&](std::initializer_list<const char*> names) {
    for (const char* name : names) {
      CAPTURE(name);
      CHECK(modelled[name][Verdict::Known] > 0);
    }
  };
  check_covers({"add", "jnle", "call", "ret", "idiv", "cmpxchg", "movsb", "pmovmskb", "ucomisd", "divsd", "mulps"});
  SKIP_UNLESS(__builtin_cpu_supports("avx2"), Hardware, "this CPU has no AVX2, so only older forms were tried");
  check_covers({"vpcmpeqb", "vpmovmskb", "vzeroupper", "pcmpistri", "shlx", "tzcnt", "vfmadd132sd", "vfnmsub231ps"});
  SKIP_UNLESS(__builtin_cpu_supports("avx512bw"), Hardware, "this CPU has no AVX-512, so only older forms were tried");
  check_covers({"vpcmpb", "vptestnmb", "vmovdqu8", "vpternlogd", "kortestd", "kunpckdq"});
}

TEST_CASE_METHOD(AllForms, "no form lets an unknown bit decide a known one") {
  try_all(Inputs::PartlyUnknown);
  CAPTURE(missed);
  CHECK(missed.empty());
}

}  // namespace
}  // namespace cfgprof::test
