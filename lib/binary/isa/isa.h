#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes/bytes.h"
#include "binary/isa/decoded_instruction.h"
#include "binary/isa/thread_state.h"
#include "model/code/architecture.h"

namespace cfgprof {

/// Machine code and its address.
struct CodeView {
  ElfAddress start{};
  ByteView bytes;
};

/// How some code jumps into an address range, from the weakest to the strongest sign that both are one function.
enum class JumpEvidence : std::uint8_t {
  None,
  ToStart,  // which a tail call does too
  ConditionalToStart,
  ToInterior,
};

struct PltStub {
  ElfRange range;
  std::optional<ElfAddress> slot;  // the GOT slot that it jumps through
};

/// What a dynamic relocation makes the loader store in its slot.
enum class RelocationKind : std::uint8_t {
  Other,
  Relative,  // the addend, as an address in this file
  Ifunc,     // what the resolver function at the addend returns
  Symbol,    // the address of a symbol
};

/// What the analyses in `flow/` need to know of the code that compilers write.
struct CodeConventions {
  Register stack_pointer = Register::None;
  Register frame_pointer = Register::None;
  Register first_argument = Register::None;
  /// Addresses take several instructions to build. A table may then be reached by an offset from another address, and
  /// its entries count instructions and not bytes.
  bool builds_addresses = false;
};

/// The constants of an instruction set and its ABI.
struct IsaTraits {
  Architecture architecture = Architecture::Unknown;
  std::uint8_t min_instruction_bytes = 0;
  std::uint8_t system_call_bytes = 0;
  std::uint8_t function_alignment = 0;  // that compilers use, in bytes
  /// The number of the register with the condition flags, as in a perf event's `sample_regs_user`. Absent if
  /// perf events cannot give it.
  std::optional<std::uint8_t> perf_flags_register;
  FrameRegisters frame_registers;
  CodeConventions conventions;

  struct Llvm {
    std::string_view triple;
    std::string_view generic_cpu;       // a CPU model that has every instruction in common use
    std::string_view example_cpus;      // for messages
    std::string_view syntax_directive;  // makes LLVM's assembler read the syntax of `Isa::disassemble`
  } llvm;
};

/// Everything that cfgprof knows about one instruction set. It is chosen at run time, because one reader serves
/// binaries of several architectures. Implementations have no state, and are thread-safe.
class Isa {
 public:
  [[nodiscard]] virtual const IsaTraits& traits() const = 0;

  // Instructions. `code` must not be empty.

  /// Decodes the instruction at the start of `code`. Bytes that are no instruction give an invalid trap.
  [[nodiscard]] virtual DecodedInstruction decode(ByteView code, ElfAddress address) const = 0;
  /// Completes the operands that take several instructions to build, and marks the constants among them. `code` is
  /// sorted by address. An indirect jump or call to a fixed address becomes a direct one.
  virtual void link_addresses(std::span<DecodedInstruction> code) const = 0;
  /// If `decode` finds no instruction, the name of the newer extension whose encoding the bytes have; else empty.
  [[nodiscard]] virtual std::string_view undecoded_extension(ByteView code) const = 0;
  /// The text of an instruction, with the target of a jump or call as an address.
  [[nodiscard]] virtual std::string disassemble(ByteView code, ElfAddress address) const = 0;
  /// A disassembled instruction without its part of a fixed address, which changes whenever a program is relinked.
  /// `has_address` says whether it has a `DecodedInstruction::fixed_address`.
  [[nodiscard]] virtual std::string without_address(std::string_view text, bool has_address) const = 0;
  /// A disassembled instruction as LLVM's assembler accepts it. A direct jump or call goes to `label`.
  [[nodiscard]] virtual std::string llvm_assembly(std::string_view text, std::string_view label) const = 0;

  // Finding functions

  /// Whether `jump`, which directly follows `before`, looks like the dispatch of a `switch`.
  [[nodiscard]] virtual bool looks_like_switch(const DecodedInstruction& before,
                                               const DecodedInstruction& jump) const = 0;
  /// Whether the instruction is of a kind that usually begins a function.
  [[nodiscard]] virtual bool looks_like_prologue(const DecodedInstruction& instruction) const = 0;
  /// Whether the bytes before `code[offset]`, which is aligned, and those from there on leave no doubt that one
  /// function has ended and the next begins. It must hold for no other place, since it does not know where instructions
  /// start.
  [[nodiscard]] virtual bool is_function_boundary(ByteView code, std::size_t offset) const = 0;
  /// Scans for long jumps into a range by their bytes, which is many times faster than decoding.
  [[nodiscard]] virtual JumpEvidence find_jumps(CodeView code, ElfRange into) const = 0;
  /// Scans for direct calls in the same way. Returns those of their targets that lie in `into`, in no order.
  [[nodiscard]] virtual std::vector<ElfAddress> find_calls(CodeView code, ElfRange into) const = 0;
  /// The first instruction of a signal trampoline. Its unwind entry may start earlier, for unwinders that look up the
  /// return address minus one.
  [[nodiscard]] virtual ElfAddress signal_trampoline_start(ElfAddress unwind_start) const = 0;
  /// If the code is a signal trampoline that has no unwind entry: how far above the stack pointer the kernel has saved
  /// the registers of `FrameRegisters`, in their order.
  [[nodiscard]] virtual std::optional<std::uint64_t> signal_registers_offset(ByteView code) const = 0;
  /// The addresses in a range at which a linker may have moved an instruction elsewhere to avoid a CPU's erratum, and
  /// left a jump to it.
  [[nodiscard]] virtual std::vector<ElfAddress> detour_sites(ElfRange code) const = 0;

  // Dynamic linking

  /// Whether the code begins like a procedure linkage table (PLT) with lazy binding.
  [[nodiscard]] virtual bool looks_like_plt(CodeView code) const = 0;
  [[nodiscard]] virtual std::vector<PltStub> split_plt(CodeView table) const = 0;
  /// `type` is that of an ELF relocation.
  [[nodiscard]] virtual RelocationKind relocation_kind(std::uint32_t type) const = 0;

 protected:
  ~Isa() = default;
};

/// Null if cfgprof cannot read code of that architecture.
const Isa* find_isa(Architecture architecture);

/// The instruction set that this program runs on.
const Isa& host_isa();

}  // namespace cfgprof
