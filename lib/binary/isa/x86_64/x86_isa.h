#pragma once

#include "binary/isa/isa.h"

namespace cfgprof::x86_64 {

// Registers have the numbers that encode them.
constexpr Register kRax{0};
constexpr Register kRsp{4};
constexpr Register kRbp{5};
constexpr Register kRdi{7};

/// The x86-64 instruction set, with the System V ABI. Each group of methods is defined in the file that it names.
class X86Isa final : public Isa {
 public:
  // x86_isa.cpp
  const IsaTraits& traits() const override;
  RelocationKind relocation_kind(std::uint32_t type) const override;

  // decoder.cpp
  DecodedInstruction decode(ByteView code, ElfAddress address) const override;
  void link_addresses(std::span<DecodedInstruction> /*code*/) const override {}

  // newer_extensions.cpp
  std::string_view undecoded_extension(ByteView code) const override;

  // disassembler.cpp
  std::string disassemble(ByteView code, ElfAddress address) const override;
  std::string without_address(std::string_view text, bool has_address) const override;
  std::string llvm_assembly(std::string_view text, std::string_view label) const override;

  // code_patterns.cpp
  bool looks_like_switch(const DecodedInstruction& before, const DecodedInstruction& jump) const override;
  bool looks_like_prologue(const DecodedInstruction& instruction) const override;
  bool is_function_boundary(ByteView code, std::size_t offset) const override;
  JumpEvidence find_jumps(CodeView code, ElfRange into) const override;
  std::vector<ElfAddress> find_calls(CodeView code, ElfRange into) const override;
  ElfAddress signal_trampoline_start(ElfAddress unwind_start) const override;
  std::optional<std::uint64_t> signal_registers_offset(ByteView /*code*/) const override { return std::nullopt; }
  std::vector<ElfAddress> detour_sites(ElfRange /*code*/) const override { return {}; }
  bool looks_like_plt(CodeView code) const override;
  std::vector<PltStub> split_plt(CodeView table) const override;
};

}  // namespace cfgprof::x86_64
