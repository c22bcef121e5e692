// An instruction cannot hold a whole address. `adrp` loads its page, and a later sum, load or store adds the rest.

#include <algorithm>
#include <array>
#include <map>

#include "binary/isa/aarch64/word.h"

namespace cfgprof::aarch64 {
namespace {

/// The registers that hold pages. A compiler uses a page with one symbol alone, so any one path to a use tells it.
struct Pages {
  std::uint32_t known = 0;  // a bit for each `Register`
  std::array<std::int64_t, 32> values{};

  [[nodiscard]] std::optional<std::int64_t> of(Register which) const {
    return (known & bit_of(which)) != 0 ? std::optional(values[static_cast<std::size_t>(which)]) : std::nullopt;
  }
};

std::optional<std::int64_t> page_loaded_by(const DecodedInstruction& instruction, const Pages& pages) {
  const Operand& source = instruction.second;
  if (!instruction.first.is_register() || instruction.first.width != 8) return std::nullopt;
  if (instruction.opcode == Opcode::LoadPage) return source.value;
  if (instruction.opcode == Opcode::Copy && source.is_register() && source.width == 8) return pages.of(source.base);
  // GNU ld turns an `adrp` into an `adr` where that avoids an erratum.
  const bool is_turned = instruction.opcode == Opcode::LoadAddress && source.is_fixed_memory() &&
                         source.value % kPageBytes == 0 && raw(instruction.address()) % kPageBytes >= kPageBytes - 8;
  return is_turned ? std::optional(source.value) : std::nullopt;
}

/// Adds pages to operands, in one pass that carries them along straight code and forward jumps.
class PageLinker {
 public:
  PageLinker(std::span<DecodedInstruction> code, std::span<const ElfAddress> labels) : code_(code), labels_(labels) {}

  void run() {
    // A call that never returns may be followed by a case of a switch, to which its pages do not apply.
    const bool has_switch = std::ranges::count(code_, InstructionKind::IndirectJump, &DecodedInstruction::kind) != 0;
    const DecodedInstruction* before = nullptr;
    for (DecodedInstruction& instruction : code_) {
      if (const auto jumped = at_labels_.extract(instruction.address())) {
        pages_ = jumped.mapped();
      } else if (before != nullptr && pages_.known != 0) {
        const bool may_be_label =
            before->is_call() && (has_switch || std::ranges::binary_search(labels_, instruction.address()));
        if (may_be_label || !before->falls_through() || before->end() != instruction.address()) pages_.known = 0;
      }
      step(instruction);
      before = &instruction;
    }
  }

 private:
  void step(DecodedInstruction& instruction) {
    constexpr std::uint32_t kChangedByCallee = 0x7ffff;  // x0 to x18
    const std::optional<std::int64_t> loaded = page_loaded_by(instruction, pages_);
    Operand& memory = instruction.first.is_memory() ? instruction.first : instruction.second;
    const std::optional<std::int64_t> page = memory.is_memory() ? pages_.of(memory.base) : std::nullopt;
    if (page && memory.index == Register::None && memory.value >= 0 && memory.value < kPageBytes) {
      memory = memory_at(Register::None, *page + memory.value, memory.width);
    }
    pages_.known &= ~(instruction.written_registers | (instruction.is_call() ? kChangedByCallee : 0));
    if (loaded) {
      pages_.known |= bit_of(instruction.first.base);
      pages_.values[static_cast<std::size_t>(instruction.first.base)] = *loaded;
    }
    if (pages_.known != 0 && instruction.is_direct_jump() && instruction.target() > instruction.address()) {
      at_labels_.try_emplace(instruction.target(), pages_);
    }
  }

  std::span<DecodedInstruction> code_;
  std::span<const ElfAddress> labels_;
  Pages pages_;
  std::map<ElfAddress, Pages> at_labels_;
};

/// Gives a jump or call through a register the address, or the slot, that the straight code before it put there, as in
/// a PLT stub or a veneer.
void link_transfer(std::span<DecodedInstruction> code, std::size_t at, std::span<const ElfAddress> labels) {
  constexpr std::size_t kMaxDistance = 4;
  DecodedInstruction& transfer = code[at];
  for (std::size_t later = at; later > 0 && at - later < kMaxDistance; --later) {
    const DecodedInstruction& earlier = code[later - 1];
    if (earlier.end() != code[later].address() || !earlier.falls_through() || earlier.is_call() ||
        std::ranges::binary_search(labels, code[later].address())) {
      return;
    }
    if (!earlier.writes(transfer.first.base)) continue;
    if (!earlier.first.same_place(transfer.first) || !earlier.second.is_fixed_memory() || earlier.second.width != 8)
      return;
    if (earlier.opcode == Opcode::Copy) transfer.first = earlier.second;
    if (earlier.opcode == Opcode::LoadAddress) {
      transfer.instruction.kind = transfer.is_call() ? InstructionKind::Call : InstructionKind::Jump;
      transfer.first = constant(earlier.second.value);
    }
    return;
  }
}

/// Marks the constant that a load reads from among the instructions.
void mark_literal(std::span<DecodedInstruction> code, const Operand& literal) {
  const ElfAddress start{static_cast<std::uint64_t>(literal.value)};
  for (auto word = std::ranges::lower_bound(code, start, {}, &DecodedInstruction::address);
       word != code.end() && word->address() - start < literal.width; ++word) {
    word->opcode = Opcode::Padding;
  }
}

}  // namespace

void ArmIsa::link_addresses(std::span<DecodedInstruction> code) const {
  std::vector<ElfAddress> labels;
  for (const DecodedInstruction& instruction : code) {
    if (instruction.is_padding()) continue;
    if (instruction.is_direct_jump()) labels.push_back(instruction.target());
    if (instruction.instruction.reads_memory && instruction.second.is_fixed_memory())
      mark_literal(code, instruction.second);
  }
  std::ranges::sort(labels);
  PageLinker(code, labels).run();
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (always_branches(code[at].kind()) && code[at].first.is_register()) link_transfer(code, at, labels);
  }
}

}  // namespace cfgprof::aarch64
