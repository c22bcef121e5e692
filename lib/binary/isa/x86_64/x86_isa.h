#pragma once

#include "binary/isa/isa.h"

namespace cfgprof::x86_64 {

// Registers have the numbers that encode them.
constexpr Register kRax{0};
constexpr Register kRsp{4};
constexpr Register kRbp{5};
constexpr Register kRdi{7};

/// The instruction that sets the flags for the conditional jump `code[jump]`, if it is in the straight-line code
/// before.
std::optional<std::size_t> flag_setter_of(std::span<const DecodedInstruction> code, std::size_t jump);

/// The x86-64 instruction set, with the System V ABI. Each group of methods is defined in the file that it names.
class X86Isa final : public Isa {
 public:
  // x86_isa.cpp
  const IsaTraits& traits() const override;
  RelocationKind relocation_kind(std::uint32_t type) const override;
  std::uint16_t condition_flags(std::uint64_t flags_register) const override;
  std::optional<bool> condition_holds(Condition condition, std::uint16_t flags) const override;

  // decoder.cpp
  DecodedInstruction decode(ByteView code, ElfAddress address) const override;

  // newer_extensions.cpp
  std::string_view undecoded_extension(ByteView code) const override;

  // disassembler.cpp
  std::string disassemble(ByteView code, ElfAddress address) const override;
  std::string without_pc_offset(std::string_view text) const override;
  std::string llvm_assembly(std::string_view text, std::string_view label) const override;

  // branch_test.cpp
  BranchTest branch_test(std::span<const DecodedInstruction> code, std::size_t block_start,
                         std::size_t jump) const override;
  std::optional<std::int64_t> constant_first_argument(std::span<const DecodedInstruction> code,
                                                      std::size_t call) const override;

  // jump_tables.cpp
  std::unique_ptr<JumpResolver> jump_resolver(const InstructionGraph& graph, ElfAddress entry,
                                              ReadData read) const override;

  // code_patterns.cpp
  bool looks_like_switch(const DecodedInstruction& before, const DecodedInstruction& jump) const override;
  bool looks_like_prologue(const DecodedInstruction& instruction) const override;
  bool is_function_boundary(ByteView code, std::size_t offset) const override;
  JumpEvidence find_jumps(CodeView code, ElfRange into) const override;
  std::vector<ElfAddress> find_calls(CodeView code, ElfRange into) const override;
  ElfAddress signal_trampoline_start(ElfAddress unwind_start) const override;
  bool looks_like_plt(CodeView code) const override;
  std::vector<PltStub> split_plt(CodeView table) const override;
};

}  // namespace cfgprof::x86_64
