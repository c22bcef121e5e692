#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes/bytes.h"
#include "binary/isa/decoded_instruction.h"
#include "binary/isa/jump_resolver.h"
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

/// The constants of an instruction set and its ABI.
struct IsaTraits {
  std::uint8_t min_instruction_bytes = 0;
  std::uint8_t system_call_bytes = 0;
  std::uint8_t function_alignment = 0;  // that compilers use, in bytes
  /// The number of the register with the condition flags, as in a perf event's `sample_regs_user`.
  std::uint8_t perf_flags_register = 0;
  FrameRegisters frame_registers;

  struct Llvm {
    std::string_view triple;
    std::string_view generic_cpu;       // a CPU model that has every instruction in common use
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
  /// If `decode` finds no instruction, the name of the newer extension whose encoding the bytes have; else empty.
  [[nodiscard]] virtual std::string_view undecoded_extension(ByteView code) const = 0;
  /// The text of an instruction, with the target of a jump or call as an address.
  [[nodiscard]] virtual std::string disassemble(ByteView code, ElfAddress address) const = 0;
  /// A disassembled instruction without its PC-relative displacement, which changes whenever a program is relinked.
  [[nodiscard]] virtual std::string without_pc_offset(std::string_view text) const = 0;
  /// A disassembled instruction as LLVM's assembler accepts it. A direct jump or call goes to `label`.
  [[nodiscard]] virtual std::string llvm_assembly(std::string_view text, std::string_view label) const = 0;

  // Conditions and calls

  /// What the conditional jump `code[jump]` tests. Its block begins at `code[block_start]`.
  [[nodiscard]] virtual BranchTest branch_test(std::span<const DecodedInstruction> code, std::size_t block_start,
                                               std::size_t jump) const = 0;
  /// The condition flags in a value of the flags register, in the form in which ticks store them.
  [[nodiscard]] virtual std::uint16_t condition_flags(std::uint64_t flags_register) const = 0;
  /// Whether a jump on `condition` is taken, given such flags. Absent if the flags alone do not decide it.
  [[nodiscard]] virtual std::optional<bool> condition_holds(Condition condition, std::uint16_t flags) const = 0;
  /// The first argument of the call `code[call]`, if the straight-line code before it sets that to a constant.
  [[nodiscard]] virtual std::optional<std::int64_t> constant_first_argument(std::span<const DecodedInstruction> code,
                                                                            std::size_t call) const = 0;

  // Jump tables

  /// The resolver keeps a reference to the graph, and so sees the edges that are added later.
  [[nodiscard]] virtual std::unique_ptr<JumpResolver> jump_resolver(const InstructionGraph& graph, ElfAddress entry,
                                                                    ReadData read) const = 0;
  /// Whether `jump`, which directly follows `before`, looks like the dispatch of a `switch`.
  [[nodiscard]] virtual bool looks_like_switch(const DecodedInstruction& before,
                                               const DecodedInstruction& jump) const = 0;

  // Finding functions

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
