#pragma once

#include "binary/isa/isa.h"

namespace cfgprof::aarch64 {

constexpr std::size_t kInstructionBytes = 4;

// Registers have the numbers that encode them. The zero register, which shares 31, is a constant.
constexpr Register kX0{0};
constexpr Register kFramePointer{29};
constexpr Register kLinkRegister{30};
constexpr Register kStackPointer{31};

/// The A64 instruction set, with Linux's ABI. Each group of methods is defined in the file that it names.
class ArmIsa final : public Isa {
 public:
  // arm_isa.cpp
  const IsaTraits& traits() const override;
  RelocationKind relocation_kind(std::uint32_t type) const override;

  // decoder.cpp
  DecodedInstruction decode(ByteView code, ElfAddress address) const override;
  /// None: an instruction's group says enough, and all have one length.
  std::string_view undecoded_extension(ByteView /*code*/) const override { return {}; }

  // address_linker.cpp
  void link_addresses(std::span<DecodedInstruction> code) const override;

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
  ElfAddress signal_trampoline_start(ElfAddress unwind_start) const override { return unwind_start; }
  std::optional<std::uint64_t> signal_registers_offset(ByteView code) const override;
  std::vector<ElfAddress> detour_sites(ElfRange code) const override;
  bool looks_like_plt(CodeView code) const override;
  std::vector<PltStub> split_plt(CodeView table) const override;
};

}  // namespace cfgprof::aarch64
