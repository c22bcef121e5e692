#include "binary/unwind/frame_rules.h"

#include <dwarf.h>
#include <elf.h>
#include <elfutils/libdw.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

namespace cfgprof {
namespace {

constexpr std::size_t kMaxRuleSteps = 32;  // the longest in use, a PLT's, has 9
constexpr std::size_t kMaxCallBytes = 8;

RuleValue value_of_expression(std::span<const Dwarf_Op> operations) {
  if (operations.empty() || operations.size() > kMaxRuleSteps) return {.expression = {{DW_OP_nop}}};  // never known
  const Dwarf_Op& first = operations.front();
  if (operations.size() == 1 && first.atom == DW_OP_bregx && first.number < RegisterValues::kMaxRegisters) {
    return {static_cast<std::uint8_t>(first.number), first.number2};
  }
  if (operations.size() == 2 && first.atom == DW_OP_call_frame_cfa && operations[1].atom == DW_OP_plus_uconst) {
    return {.offset = operations[1].number};
  }
  RuleValue value;
  for (const Dwarf_Op& each : operations) value.expression.push_back({each.atom, each.number, each.number2});
  return value;
}

std::optional<FrameRule> rule_of(Dwarf_Frame* frame, const FrameRegisters& registers) {
  FrameRule rule;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  const int return_address = ::dwarf_frame_info(frame, nullptr, nullptr, &rule.is_signal_frame);
  if (return_address < 0 || ::dwarf_frame_cfa(frame, &operations, &count) != 0) return std::nullopt;
  rule.frame_address = value_of_expression({operations, count});

  const auto register_count = static_cast<std::uint8_t>(registers.perf_numbers.size());
  for (std::uint8_t number = 0; number < register_count; ++number) {
    const bool is_program_counter = number == registers.program_counter;
    // Only a signal's frame saves the registers that a call may change, and moves to another stack.
    if (!is_program_counter && !rule.is_signal_frame && (registers.preserved >> number & 1U) == 0) continue;
    std::array<Dwarf_Op, 3> room{};
    const int column = is_program_counter ? return_address : number;
    if (::dwarf_frame_register(frame, column, room.data(), &operations, &count) != 0) return std::nullopt;
    if (count == 0) {
      if (is_program_counter && operations != nullptr) rule.is_outermost = true;  // libdw's way to say "undefined"
      if (is_program_counter && operations == nullptr && registers.link_register) {
        rule.saved.push_back({number, false, {*registers.link_register}});
      }
      continue;
    }
    const std::uint8_t last = operations[count - 1].atom;
    rule.saved.push_back({number, last != DW_OP_stack_value && last != DW_OP_regx,
                          value_of_expression({operations, last == DW_OP_stack_value ? count - 1 : count})});
  }
  return rule;
}

/// The kernel has saved every register, from `offset` above the stack pointer.
FrameRule rule_of_signal(std::uint64_t offset, const FrameRegisters& registers) {
  FrameRule rule{.frame_address = {registers.stack_pointer}, .is_signal_frame = true};
  for (std::size_t number = 0; number < registers.perf_numbers.size(); ++number) {
    rule.saved.push_back({static_cast<std::uint8_t>(number), true, {.offset = offset + (number * sizeof offset)}});
  }
  return rule;
}

/// Where calls use a link register, Go keeps the return address at the stack pointer once it has a frame. Its frame
/// pointer is saved below that, so the innermost frame's is outside a copy of the stack.
FrameRule rule_of_go(const GoFrame& frame, const FrameRegisters& registers, std::uint8_t link_register) {
  const bool has_frame = frame.bytes != 0;
  FrameRule rule{
      .frame_address = {registers.stack_pointer, frame.bytes},
      .saved = {{registers.program_counter, has_frame, {has_frame ? registers.stack_pointer : link_register}}},
      .is_outermost = frame.is_outermost,
      .may_switch_stacks = frame.may_switch_stacks};
  if (has_frame)
    rule.saved.push_back({registers.frame_pointer, true, {.offset = 0 - frame.bytes - sizeof frame.bytes}});
  return rule;
}

}  // namespace

void FrameRules::Close::operator()(Elf* elf) const { ::elf_end(elf); }
void FrameRules::Close::operator()(Dwarf_CFI_s* table) const { ::dwarf_cfi_end(table); }

Result<std::unique_ptr<FrameRules>> FrameRules::open(ElfImage image) {
  const Isa* isa = find_isa(image.architecture());
  if (isa == nullptr) return fail("{} is for {}, whose stacks cannot be unwound", image.path(), image.machine_name());
  return std::unique_ptr<FrameRules>(new FrameRules(std::move(image), *isa));
}

FrameRules::FrameRules(ElfImage image, const Isa& isa)
    : image_(std::move(image)), isa_(isa), go_table_(GoTable::find(image_, isa)) {
  ::elf_version(EV_CURRENT);
  // libdw misses the index of the rules if its section follows theirs, as gold has it, and then reads them all. Without
  // the section headers, which come after the segments, it finds the index by its program header.
  std::uint64_t end = 0;
  for (const LoadSegment& segment : image_.segments()) end = std::max(end, raw(segment.offset) + segment.size);
  const ByteView bytes = image_.program_header(PT_GNU_EH_FRAME) ? image_.bytes().first(end) : image_.bytes();
  elf_.reset(::elf_memory(const_cast<char*>(as_text(bytes).data()), bytes.size()));
  forget_rules();
  const Section* section = image_.section_named(".eh_frame");
  is_damaged_ = !table_ && section != nullptr && !section->bytes.empty();
}

const FrameRule* FrameRules::rule_at(FileOffset code) {
  auto [entry, is_new] = by_offset_.try_emplace(code);
  if (!is_new) return entry.value();
  const std::optional<ElfAddress> address = to_elf_address(image_.segments(), code);
  std::optional<FrameRule> rule = address && table_ ? look_up(*address) : std::nullopt;
  if (!rule && address) rule = rule_without_table(*address);
  if (rule) entry.value() = &*rules_.insert(std::move(*rule)).first;
  return entry.value();
}

std::optional<FrameRule> FrameRules::rule_without_table(ElfAddress address) {
  const FrameRegisters& registers = isa_.traits().frame_registers;
  if (!registers.link_register) return std::nullopt;
  ++lookups_;
  // A handler's return address is looked up less one, and a tick may find the trampoline at its second instruction.
  const std::uint64_t step = isa_.traits().min_instruction_bytes;
  const ElfAddress instruction{(raw(address) + 1) / step * step};
  for (const ElfAddress start : {instruction, ElfAddress{raw(instruction) - step}}) {
    const std::optional<std::uint64_t> offset = isa_.signal_registers_offset(image_.bytes_from(start, 2 * step));
    if (offset) return rule_of_signal(*offset, registers);
  }
  const std::optional<GoFrame> frame = go_table_ ? go_table_->frame_at(address) : std::nullopt;
  return frame ? std::optional(rule_of_go(*frame, registers, *registers.link_register)) : std::nullopt;
}

std::optional<FrameRule> FrameRules::look_up(ElfAddress address) {
  ++lookups_;
  Dwarf_Frame* found = nullptr;
  if (::dwarf_cfi_addrframe(table_.get(), raw(address), &found) != 0) {
    // libdw does not publish its error numbers.
    if (std::string_view(::dwarf_errmsg(-1)) != "no matching address range") is_damaged_ = true;
    return std::nullopt;
  }
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> frame(found, std::free);
  std::optional<FrameRule> rule = rule_of(frame.get(), isa_.traits().frame_registers);
  if (!rule) is_damaged_ = true;
  return rule;
}

std::optional<GoFrame> FrameRules::go_frame_at(FileOffset code) {
  const std::optional<ElfAddress> address = to_elf_address(image_.segments(), code);
  if (!go_table_ || !address) return std::nullopt;
  return go_table_->frame_at(*address);
}

bool FrameRules::starts_thread(FileOffset code) {
  constexpr std::uint64_t kMaxEntryBytes = 64;  // the dynamic loader's makes its last call within these
  const std::optional<ElfAddress> address = to_elf_address(image_.segments(), code);
  if (address && *address - image_.entry_point() < kMaxEntryBytes) return true;
  return go_frame_at(code).value_or(GoFrame()).is_outermost;
}

bool FrameRules::follows_call(FileOffset code) const {
  const std::optional<ElfAddress> address = to_elf_address(image_.segments(), code);
  const std::size_t step = isa_.traits().min_instruction_bytes;
  for (std::size_t size = step; address && size <= kMaxCallBytes; size += step) {
    const ElfAddress start{raw(*address) - size};
    const ByteView bytes = image_.bytes_from(start, size);
    if (bytes.size() != size) continue;
    const DecodedInstruction before = isa_.decode(bytes, start);
    if (is_call(before.kind()) && before.end() == *address) return true;
  }
  return false;
}

void FrameRules::forget_rules() {
  by_offset_ = {};
  rules_.clear();
  table_.reset(::dwarf_getcfi_elf(elf_.get()));  // which frees libdw's own cache
}

void FrameRules::release_pages() {
  lookups_ = 0;
  ::madvise(const_cast<std::uint8_t*>(image_.bytes().data()), image_.file_size(), MADV_DONTNEED);
}

}  // namespace cfgprof
