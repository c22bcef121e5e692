#include <fmt/core.h>
#include <llvm-c/Disassembler.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "binary/isa/aarch64/word.h"

// LLVM's header for these depends on which targets it was built with, and declares them all.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void LLVMInitializeAArch64TargetInfo();
void LLVMInitializeAArch64TargetMC();
void LLVMInitializeAArch64Disassembler();
}
// NOLINTEND(readability-identifier-naming)

namespace cfgprof::aarch64 {
namespace {

/// Empty if LLVM knows no such instruction.
std::string text_by_llvm(ByteView code, std::string_view triple) {
  static auto* const context = [&] {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64Disassembler();
    auto* const made =
        LLVMCreateDisasmCPUFeatures(std::string(triple).c_str(), "", "+all", nullptr, 0, nullptr, nullptr);
    LLVMSetDisasmOptions(made, LLVMDisassembler_Option_PrintImmHex);
    return made;
  }();
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::array<char, 128> buffer{};
  if (LLVMDisasmInstruction(context, const_cast<std::uint8_t*>(code.data()), kInstructionBytes, 0, buffer.data(),
                            buffer.size()) == 0)
    return {};
  std::string text = buffer.data();
  std::ranges::replace(text, '\t', ' ');
  text.erase(0, text.find_first_not_of(' '));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// The address that the instruction holds as a distance from itself.
std::optional<std::uint64_t> relative_address_of(const DecodedInstruction& decoded) {
  if (decoded.is_direct_jump() || decoded.kind() == InstructionKind::Call) return raw(decoded.target());
  if (decoded.opcode == Opcode::LoadPage || decoded.second.is_fixed_memory()) return decoded.second.value;
  return std::nullopt;
}

/// Where such an address begins in the text. Every other number has a `#`.
std::size_t address_position(std::string_view text) { return text.find(" 0x"); }

}  // namespace

std::string ArmIsa::disassemble(ByteView code, ElfAddress address) const {
  if (code.size() < kInstructionBytes) return "(bad)";
  const DecodedInstruction decoded = decode(code, address);
  std::string text = text_by_llvm(code, traits().llvm.triple);
  const std::optional<std::uint64_t> relative = relative_address_of(decoded);
  if (text.empty())
    return fmt::format(".inst #{:#010x}", Word(code).value()) + (relative ? fmt::format(", {:#x}", *relative) : "");
  return relative ? fmt::format("{} {:#x}", text.substr(0, text.rfind(' ')), *relative) : text;
}

std::string ArmIsa::without_address(std::string_view text, bool has_address) const {
  std::size_t end = address_position(text);
  if (end == std::string_view::npos && has_address) end = std::min(text.find(", #"), text.find(']'));
  return std::string(text.substr(0, end));
}

std::string ArmIsa::llvm_assembly(std::string_view text, std::string_view label) const {
  const std::size_t address = address_position(text);
  return address == std::string_view::npos ? std::string(text) : fmt::format("{} {}", text.substr(0, address), label);
}

}  // namespace cfgprof::aarch64
