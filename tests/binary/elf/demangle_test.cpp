#include "binary/elf/demangle.h"

#include <fmt/format.h>

#include <array>
#include <random>

#include "binary/elf/llvm_demangle.h"
#include "support/catch.h"

namespace cfgprof::test {
namespace {

constexpr std::size_t kNameLimit = 65536;

constexpr std::array kOrdinarySymbols{
    "_ZN4shop4Till6chargeEi",
    "_ZNKSt6vectorIS_IiSaIiEESaIS1_EE4sizeEv",
    "_ZN12_GLOBAL__N_14workEPKcm.isra.0.cold",
    "_ZZ4mainENKUliE_clEi",
    "_ZZ4mainENKUlvE3_clEv",
    "_ZN5OuterUt0_3runEv",
    "_Z3sumIJilEEvDpT_",
    "_ZN3BoxrsEi",
    "_ZN3BoxcvT_IiEEv",
    "_Z4nameB5cxx11v",
    "_ZThn8_N3Box4openEv",
};

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  for (std::size_t i = 0; i < count; ++i) all += text;
  return all;
}

TEST_CASE("both demanglers give a name the same form") {
  for (const char* symbol : kOrdinarySymbols) {
    CHECK(demangle(symbol) != symbol);
    CHECK(demangle_with_llvm(symbol, kNameLimit).value_or("") == demangle(symbol));
  }
}

TEST_CASE("constrained templates are demangled, without their constraints") {
  CHECK(demangle("_Z5twiceITkSt8integraliET_S0_") == "int twice<int>(int)");
  CHECK(demangle("_Z4halfIlET_S0_Q5SmallIS0_E.cold") == "long half<long>(long) [clone .cold]");
  CHECK(demangle("_ZZ4halfIlET_S0_Q5SmallIS0_EENKUlvE_clEv") ==
        "long half<long>(long)::{lambda()#1}::operator()() const");
}

TEST_CASE("a symbol of several kilobytes is demangled") {
  CHECK(demangle("_Z1f" + repeated("4Item", 600)) == "f(" + repeated("Item, ", 599) + "Item)");
}

TEST_CASE("a symbol that nests or expands without bound stays as it is") {
  std::vector<std::string> symbols;
  for (const auto& [start, step] : {std::pair("_Z1f", "P"),
                                    {"_Z1f", "U1a"},
                                    {"_Z1f", "1aI"},
                                    {"_Z1fI", "J"},
                                    {"_Z1fIX", "ng"},
                                    {"_Z1fIXil", "di1a"},
                                    {"_Z", "Z"},
                                    {"_Z", "Th0_"},
                                    {"_Z1fI", "Tp"},
                                    {"_Z1fI", "Tt"},
                                    {"_ZN", "1a"}}) {
    symbols.push_back(start + repeated(step, 16000 / std::string_view(step).size()) + "iE");
  }
  // A deep tree from shallow text: each parameter points to the one before.
  symbols.emplace_back("_Z1fPiPS_");
  constexpr std::string_view kDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  for (std::size_t i = 0; i < 1200; ++i) symbols.back() += fmt::format("PS{}{}_", kDigits[i / 36], kDigits[i % 36]);
  // Each of 12 expansions repeats the one inside it 20 times.
  symbols.push_back("_Z1fIJ" + repeated("i", 20) + "EEv" + repeated("Dp1AIT_", 12) + repeated("E", 12));
  // A conversion to a type that is its own template argument.
  symbols.emplace_back("_ZN1AcvT_IPS0_EEv");
  for (const std::string& symbol : symbols) {
    CAPTURE(symbol.substr(0, 40));
    CHECK_FALSE(demangle_with_llvm(symbol, kNameLimit).has_value());
  }
}

TEST_CASE("any splice of symbols gives a name within the limit, or none") {
  std::mt19937 random(5);  // NOLINT(cert-msc32-c, cert-msc51-cpp, bugprone-random-generator-seed)
  int demangled = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string symbol = kOrdinarySymbols.at(random() % kOrdinarySymbols.size());
    for (auto splices = 1 + random() % 3; splices > 0; --splices) {
      const std::string_view donor = kOrdinarySymbols.at(random() % kOrdinarySymbols.size());
      const std::size_t from = random() % donor.size();
      const std::string_view piece = donor.substr(from, random() % 6);
      const std::size_t at = 2 + random() % (symbol.size() - 1);
      symbol.replace(at, random() % 3, piece);
    }
    const std::optional<std::string> name = demangle_with_llvm(symbol, 48);
    demangled += name ? 1 : 0;
    REQUIRE(name.value_or("").size() <= 48);
  }
  CHECK(demangled > 500);
}

}  // namespace
}  // namespace cfgprof::test
