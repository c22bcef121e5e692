#include <string>

#include "binary/isa/x86_64/x86_isa.h"
#include "binary/isa/x86_64/zydis_decoder.h"

namespace cfgprof::x86_64 {
namespace {

/// Zydis prints `jnbe` and `setz` where compilers and objdump print `ja` and `sete`.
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

std::string X86Isa::disassemble(ByteView code, ElfAddress address) const {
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
  if (!run_zydis(code, source)) return decode(code, address).is_valid() ? "lock" : "(bad)";
  if (source.info.mnemonic == ZYDIS_MNEMONIC_NOP) return "nop";
  std::array<char, 256> buffer{};
  ZydisFormatterFormatInstruction(&formatter, &source.info, source.operands.data(), source.info.operand_count_visible,
                                  buffer.data(), buffer.size(), raw(address), nullptr);
  return with_usual_condition(buffer.data());
}

std::string X86Isa::without_address(std::string_view text, bool /*has_address*/) const {
  std::string result(text);
  if (const std::size_t rip = text.find("[rip"); rip != std::string::npos) result.erase(rip, text.find(']', rip) - rip);
  return result;
}

std::string X86Isa::llvm_assembly(std::string_view text, std::string_view label) const {
  for (const std::string_view prefix : {"bnd ", "notrack "}) {
    if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  }
  const std::size_t operands = text.find(' ');
  const bool is_branch = text.starts_with('j') || text.starts_with("call") || text.starts_with("loop");
  if (!is_branch || operands != text.find(" 0x")) return std::string(text);
  return std::string(text.substr(0, operands)).append(" ").append(label);
}

}  // namespace cfgprof::x86_64
