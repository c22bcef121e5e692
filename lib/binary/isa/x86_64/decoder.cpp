#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "binary/isa/x86_64/x86_isa.h"
#include "binary/isa/x86_64/zydis_decoder.h"

namespace cfgprof::x86_64 {
namespace {

constexpr std::size_t kMaxLeadingBytes = 7;

/// A copy of an instruction's bytes, padded so that eight can be read at any offset.
class InstructionBytes {
 public:
  explicit InstructionBytes(ByteView code) {
    if (code.size() >= bytes_.size()) [[likely]] {
      std::memcpy(bytes_.data(), code.data(), bytes_.size());
    } else {
      std::ranges::copy(code, bytes_.begin());
    }
  }

  /// A cache key made of the first `count` bytes and their number. Never 0.
  [[nodiscard]] std::uint64_t key(std::size_t count) const { return (word_at(0) << (64 - (8 * count))) | count; }

  void fill(Operand& operand, NumberField field, ElfAddress next) const {
    if (field.size == 0) return;
    const int unused = 64 - (8 * field.size);
    const std::uint64_t top = word_at(field.offset) << unused;
    const std::uint64_t number = field.is_signed ? static_cast<std::int64_t>(top) >> unused : top >> unused;
    operand.value = static_cast<std::int64_t>(number + (field.is_relative ? raw(next) : 0));
  }

 private:
  [[nodiscard]] std::uint64_t word_at(std::size_t offset) const {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes_.data() + offset, sizeof word);
    return word;
  }

  std::array<std::uint8_t, 24> bytes_{};
};

/// A cache of decoded instruction forms. Compiled code uses a few thousand forms over and over, with different
/// displacements and constants, so it makes decoding several times as fast.
class FormCache {
 public:
  /// No form's leading bytes are a prefix of another's, so the first match is the only one.
  [[nodiscard]] const InstructionForm* find(const InstructionBytes& bytes) const {
    for (std::size_t count = 1; count <= kMaxLeadingBytes; ++count) {
      const std::uint64_t key = bytes.key(count);
      if (keys_[slot_of(key)] == key) return &forms_[slot_of(key)];
    }
    return nullptr;
  }

  void add(const InstructionBytes& bytes, const InstructionForm& form) {
    if (form.leading_bytes == 0 || form.leading_bytes > kMaxLeadingBytes) return;
    const std::uint64_t key = bytes.key(form.leading_bytes);
    keys_[slot_of(key)] = key;
    forms_[slot_of(key)] = form;
  }

 private:
  static constexpr int kSlotBits = 13;
  static std::size_t slot_of(std::uint64_t key) {
    return ((key ^ (key >> 32)) * 0x9e3779b97f4a7c15) >> (64 - kSlotBits);
  }

  std::array<std::uint64_t, 1U << kSlotBits> keys_{};
  std::array<InstructionForm, 1U << kSlotBits> forms_;
};

DecodedInstruction decode_cached(ByteView code, ElfAddress address) {
  thread_local const auto cache = std::make_unique<FormCache>();
  const InstructionBytes bytes(code);
  const InstructionForm* known = cache->find(bytes);
  if (known == nullptr || known->decoded.instruction.length > code.size()) {
    const InstructionForm form = decode_with_zydis(code, address);
    cache->add(bytes, form);
    return form.decoded;
  }
  DecodedInstruction decoded = known->decoded;
  decoded.instruction.address = address;
  bytes.fill(decoded.first, known->first, decoded.end());
  bytes.fill(decoded.second, known->second, decoded.end());
  return decoded;
}

/// Whether the code is `pause; lfence; jmp`, the loop in which a retpoline holds speculative execution.
bool is_speculation_trap(ByteView code) {
  const std::string_view bytes = as_text(code);
  return bytes.starts_with("\xf3\x90\x0f\xae\xe8\xeb\xf9") ||
         bytes.starts_with("\xf3\x90\x0f\xae\xe8\xe9\xf6\xff\xff\xff");
}

}  // namespace

DecodedInstruction X86Isa::decode(ByteView code, ElfAddress address) const {
  DecodedInstruction decoded = decode_cached(code, address);
  // A retpoline's call only jumps: its target overwrites or drops the return address, and then returns elsewhere.
  if (decoded.kind() == InstructionKind::Call && is_speculation_trap(code.subspan(decoded.instruction.length))) {
    decoded.instruction.kind = InstructionKind::Jump;
    decoded.written_registers = 0;
  }
  return decoded;
}

}  // namespace cfgprof::x86_64
