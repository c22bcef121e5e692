// Runs single instructions from random states in both the interpreter and Unicorn. LLVM says which words are
// instructions, and of what shape.

#include <fmt/ranges.h>

#include <bit>
#include <cstring>
#include <map>
#include <set>

#include "../random.h"
#include "binary/isa/isa.h"
#include "emulator.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

constexpr U64 kCode = 0x400000;
constexpr U64 kData = 0x200000;
constexpr U64 kDataBytes = 512;  // that are compared, around the address of an access

const Isa& arm() { return *find_isa(Architecture::AArch64); }

ByteView bytes_of(const U32& word) { return {reinterpret_cast<const std::uint8_t*>(&word), sizeof word}; }

/// The text without its numbers, other than those of a mnemonic or an arrangement of lanes.
std::string shape_of(std::string_view text) {
  std::string shape;
  bool is_in_number = false;
  for (const char each : text) {
    const bool is_kept = shape.find(' ') == std::string::npos || shape.ends_with('.') || shape.ends_with(".1");
    is_in_number = !is_kept && (std::isdigit(each) != 0 || (is_in_number && (std::isxdigit(each) != 0 || each == 'x')));
    if (!is_in_number) shape += each;
  }
  return shape;
}

U32 random_word(Random& random) {
  auto word = static_cast<U32>(random.word());
  // Instructions with few operands fill the other fields with zeros or ones.
  for (const int field : {0, 5, 10, 16}) {
    if (random.one_in(5)) word = (word & ~(31U << field)) | random.among({0U, 31U, 31U, 1U, 2U}) << field;
  }
  if (!random.one_in(200)) return word;
  const U32 hint = 0xd503201f | (word & 0xfe0);
  const U32 flags = 0xd51b4200 | (word & 0x20001f);
  return random.among({hint, flags, 0xd53bd040 | (word & 31), 0xd61f0000 | (word & 0x16003e0), 0xd65f0bff,
                       0xd503309f | (word & 0xf60)});
}

U64 random_value(Random& random) {
  const auto number = [&] {
    return random.one_in(2) ? (random.below(41) - 20) / 4.0
                            : std::ldexp(static_cast<double>(static_cast<S64>(random.word())), random.below(80) - 70);
  };
  const auto single = [&] { return U64{std::bit_cast<U32>(static_cast<float>(number()))}; };
  switch (random.below(8)) {
    case 0:
      return random.among<U64>(
          {0, 1, ~0ULL, 1ULL << 63, 1ULL << 31, ~0ULL >> 1, 0x7fffffff, 0xffffffff, 0x7ff0ULL << 48});
    case 1:
      return random.word() >> random.below(64);
    case 2:
      return random.word() & random.among<U64>({0x0101010101010101, 0x8080808080808080, 0x0001800000018000});
    case 3:
    case 4:
      return std::bit_cast<U64>(number());
    case 5:
      return single() << 32 | single();
    default:
      return random.word();
  }
}

std::unique_ptr<Emulator> new_emulator() { return std::make_unique<Emulator>(UC_CPU_ARM64_MAX, 0x800000); }

class Trials {
 public:
  /// Whether the interpreter takes the word for an instruction that it supports, which is quick to tell.
  bool is_supported(U32 word) {
    std::memcpy(emulator_->at(kCode), &word, sizeof word);
    emulator_->begin_trace({.ip = kCode});
    return interpret_arm(emulator_->interpreter(), 1) != kEndUnsupported;
  }

  void run(U32 word, const std::string& text) {
    if (++runs_ % 100'000 == 0) emulator_ = new_emulator();  // Unicorn 2.0 crashes once its cache of code is full
    const DecodedInstruction decoded = arm().decode(bytes_of(word), ElfAddress{kCode});
    if (!decoded.is_valid()) note(text, "the decoder does not know it");
    const ArmRegisters before = random_state(word, text, decoded);
    emulator_->put_code(kCode, std::array{word});
    emulator_->set_registers(before);
    emulator_->set(UC_ARM64_REG_TPIDR_EL0, random_.word());
    begin_with_unknowns(before, random_.one_in(3));
    if (interpret_arm(emulator_->interpreter(), 1) != kGoingOn) return;
    // The interpreter's copies are made first, so that they are of memory as it was.
    std::vector<const U64*> lines;
    for (U64 line = kData - (kDataBytes / 2); line < kData + (kDataBytes / 2); line += 64)
      lines.push_back(arm_line_of(emulator_->interpreter(), line));
    if (!emulator_->run(kCode, 1)) return;  // it is newer than Unicorn
    const ArmRegisters after = emulator_->registers(true);
    const bool is_known = compare_registers(text, after) & compare_memory(text, lines);
    compare_decoding(text, decoded, before, after);
    ++compared_;
    if (is_known) known_mnemonics_.insert(text.substr(0, text.find(' ')));
  }

  [[nodiscard]] const std::map<std::string, std::string>& faults() const { return faults_; }
  [[nodiscard]] const std::set<std::string>& known_mnemonics() const { return known_mnemonics_; }
  [[nodiscard]] int compared() const { return compared_; }

 private:
  ArmRegisters random_state(U32 word, const std::string& text, const DecodedInstruction& decoded) {
    ArmRegisters state{.ip = kCode, .flags = random_.word() & 0xf0000000};
    const auto has = [&](std::string_view part) {
      return text.substr(0, text.find(' ')).find(part) != std::string::npos;
    };
    const bool takes_pointers = has("pac") || has("aut") || always_branches(decoded.kind());
    const U64 common = random_value(random_);  // so that some operands are equal
    for (int n = 0; n < 32; ++n) {
      state.general[n] = random_.one_in(6) ? common : random_value(random_);
      if (takes_pointers) state.general[n] &= 0xfffffffffffc;
      for (U64& half : state.vectors[n]) half = random_.one_in(6) ? common : random_value(random_);
    }
    if (!decoded.instruction.reads_memory && !decoded.instruction.writes_memory) return state;
    for (U64 offset = 0; offset < kDataBytes; offset += sizeof(U64)) {
      const U64 value = random_.one_in(3) ? common : random_value(random_);
      std::memcpy(emulator_->at(kData - (kDataBytes / 2) + offset), &value, sizeof value);
    }
    const Operand& memory = decoded.first.is_memory() ? decoded.first : decoded.second;
    if (memory.index != Register::None) state.general[static_cast<int>(memory.index)] = random_.below(8);
    const bool must_align = decoded.kind() == InstructionKind::Atomic || has("lda") || has("stl") || has("ldl");
    state.general[word >> 5 & 31] =
        kData - (memory.is_memory() ? memory.value : 0) + (must_align ? 0 : random_.below(64));
    return state;
  }

  /// What is marked unknown is also wrong, so that any use of it shows.
  void begin_with_unknowns(ArmRegisters values, bool has_unknowns) {
    emulator_->begin_trace(values);
    ArmRegisters unknown{};
    const auto hide = [&](U64& value, U64& marks, U64 limit) {
      if (!has_unknowns || random_.one_in(2)) return;
      marks = limit & random_.among<U64>({~0ULL, 1ULL << random_.below(64), 0xffULL << random_.below(64)});
      value ^= marks & random_.word();
    };
    hide(values.flags, unknown.flags, 0xf0000000);
    for (int n = 0; n < 32; ++n) {
      hide(values.general[n], unknown.general[n], ~0ULL);
      for (int half = 0; half < 2; ++half) hide(values.vectors[n][half], unknown.vectors[n][half], ~0ULL);
    }
    set_arm_registers(emulator_->interpreter(), &values, &unknown);
  }

  /// These two return whether all of it is known.
  bool compare_registers(const std::string& text, const ArmRegisters& real) {
    ArmRegisters values{};
    ArmRegisters unknown{};
    get_arm_registers(emulator_->interpreter(), &values, &unknown);
    bool is_known =
        compare(text, "ip", real.ip, values.ip, 0) & compare(text, "flags", real.flags, values.flags, unknown.flags);
    for (int n = 0; n < 32; ++n) {
      is_known &= compare(text, "a register", real.general[n], values.general[n], unknown.general[n]);
      for (int half = 0; half < 2; ++half)
        is_known &= compare(text, "a vector", real.vectors[n][half], values.vectors[n][half], unknown.vectors[n][half]);
    }
    return is_known;
  }

  bool compare_memory(const std::string& text, const std::vector<const U64*>& lines) {
    bool is_known = true;
    for (std::size_t word = 0; word < lines.size() * 8; ++word) {
      U64 real = 0;
      std::memcpy(&real, emulator_->at(kData - (kDataBytes / 2) + (word * sizeof real)), sizeof real);
      is_known &= compare(text, "memory", real, lines[word / 8][word % 8], lines[word / 8][8 + (word % 8)]);
    }
    return is_known;
  }

  bool compare(const std::string& text, std::string_view what, U64 real, U64 value, U64 unknown) {
    if (((real ^ value) & ~unknown) != 0)
      note(text, fmt::format("{} is {:#x}, not {:#x} with {:#x} unknown", what, real, value, unknown));
    return unknown == 0;
  }

  /// The decoder of lib/binary must not miss what an instruction changes, or where it leads.
  void compare_decoding(const std::string& text, const DecodedInstruction& decoded, const ArmRegisters& before,
                        const ArmRegisters& after) {
    for (int n = 0; n < 32; ++n) {
      if (before.general[n] != after.general[n] && !decoded.writes(static_cast<Register>(n)))
        note(text, "the decoder misses a register");
    }
    if (before.flags != after.flags && !decoded.instruction.writes_flags) note(text, "the decoder misses the flags");
    const bool is_direct = decoded.is_direct_jump() || decoded.kind() == InstructionKind::Call;
    if (after.ip != kCode + sizeof(U32) &&
        !(is_direct ? after.ip == raw(decoded.target()) : always_branches(decoded.kind())))
      note(text, "the decoder misses a jump");
    const bool loads_constant =
        decoded.opcode == Opcode::LoadPage || (decoded.opcode == Opcode::Copy && decoded.second.is_constant());
    if (loads_constant && decoded.first.is_register() &&
        std::bit_cast<S64>(after.general[static_cast<int>(decoded.first.base)]) != decoded.second.value)
      note(text, "the decoder has another constant");
  }

  void note(const std::string& text, const std::string& fault) {
    faults_.try_emplace(text.substr(0, text.find(' ')), text + ": " + fault);
  }

  Random random_{1};
  std::unique_ptr<Emulator> emulator_ = new_emulator();
  int runs_ = 0;
  std::map<std::string, std::string> faults_;  // the first of each mnemonic
  std::set<std::string> known_mnemonics_;
  int compared_ = 0;
};

/// The architecture leaves open what happens if an instruction writes one register twice.
bool is_unpredictable(U32 word, const std::string& text) {
  const U32 first = word & 31;
  const bool steps = text.ends_with('!') || text.find("], ") != std::string::npos;
  const bool is_pair = text.find("p ") < text.find(',') || text.starts_with("ldpsw");
  const bool shares_base = first == (word >> 5 & 31) || (is_pair && (word >> 10 & 31) == (word >> 5 & 31));
  return (steps && shares_base) || (is_pair && text.starts_with("ld") && first == (word >> 10 & 31));
}

/// Absent if the word cannot be tried.
std::optional<std::string> text_to_try(Trials& trials, U32 word) {
  if (!trials.is_supported(word)) return std::nullopt;
  std::string text = arm().disassemble(bytes_of(word), ElfAddress{kCode});
  // A system register that is not modelled only makes its reader unknown.
  const bool is_foreign =
      text.starts_with("mrs") && text.find("TPIDR_EL0") == std::string::npos && text.find("NZCV") == std::string::npos;
  const bool aborts_unicorn = text.starts_with("fam") || text.starts_with("fscale");
  const bool is_wrong_in_unicorn = (word & 0x3f20cc00) == 0x38204000;  // the atomic minimum and maximum; see in_qemu.c
  if (text.starts_with(".inst") || is_foreign || aborts_unicorn || is_wrong_in_unicorn || is_unpredictable(word, text))
    return std::nullopt;
  return text;
}

/// One word of each shape. Rare ones are found as neighbours of common ones.
std::map<std::string, U32> find_shapes(Trials& trials, Random& random) {
  std::map<std::string, U32> shapes;
  std::vector<U32> unexplored;
  const auto visit = [&](U32 word) {
    const std::optional<std::string> text = text_to_try(trials, word);
    if (text && shapes.try_emplace(shape_of(*text), word).second) unexplored.push_back(word);
  };
  for (int left = 300'000; left > 0; --left) visit(random_word(random));
  while (!unexplored.empty()) {
    const U32 word = unexplored.back();
    unexplored.pop_back();
    for (int bit = 10; bit < 32; ++bit) {
      for (const U32 flipped : {1U, 3U, 5U}) visit(word ^ flipped << bit);
    }
  }
  return shapes;
}

TEST_CASE("every shape of Arm instruction gives what Unicorn gives, or says that it does not know") {
  Random random(20);
  Trials trials;
  const std::map<std::string, U32> shapes = find_shapes(trials, random);
  for (auto [shape, word] : shapes) {
    for (int left = (shape.find(" v") == std::string::npos ? 100 : 24) * effort(); left > 0; --left) {
      const U32 changed = word ^ (static_cast<U32>(random.below(32)) << random.among({0, 5, 10, 16, random.below(27)}));
      const std::optional<std::string> text = text_to_try(trials, changed);
      if (text && shape_of(*text) == shape) word = changed;
      trials.run(word, must(text_to_try(trials, word)));
    }
  }
  fmt::print("{} shapes of instruction, {} comparisons, {} mnemonics with known results\n", shapes.size(),
             trials.compared(), trials.known_mnemonics().size());
  for (const auto& [mnemonic, fault] : trials.faults()) FAIL_CHECK(fault);

  for (const char* mnemonic :
       {"adcs",   "addhn",  "addp",  "addv", "adrp",  "autiasp", "bfi",    "bic",   "bif",   "bit",   "blr",
        "bsl",    "casal",  "casp",  "cbz",  "ccmp",  "cls",     "clz",    "cmeq",  "cmhs",  "cmlt",  "cmtst",
        "cnt",    "csneg",  "dup",   "ext",  "extr",  "fabd",    "fadd",   "fccmp", "fcmpe", "fcsel", "fcvt",
        "fcvtas", "fcvtzu", "fdiv",  "fmax", "fmov",  "fnmsub",  "frintm", "fsqrt", "ld1",   "ld1r",  "ldaddal",
        "ldapr",  "ldar",   "ldaxr", "ldp",  "ldpsw", "ldrsb",   "ldset",  "madd",  "movi",  "movk",  "mvn",
        "rbit",   "retaa",  "rev64", "ror",  "sbfiz", "scvtf",   "sdiv",   "shl",   "shrn",  "smulh", "sshll",
        "st1",    "stlr",   "stp",   "swp",  "tbl",   "tbnz",    "uaddlv", "umaxp", "uminp", "uminv", "umov",
        "ushr",   "uzp1",   "xtn",   "zip2"}) {
    CAPTURE(mnemonic);
    CHECK(trials.known_mnemonics().contains(mnemonic));
  }
}

}  // namespace
}  // namespace cfgprof::test
