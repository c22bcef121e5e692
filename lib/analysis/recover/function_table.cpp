#include "analysis/recover/function_table.h"

#include <elf.h>

#include <cstring>

#include "base/files/path.h"
#include "binary/elf/demangle.h"

namespace cfgprof {
namespace {

FunctionId function_starting_at(ElfAddress entry) { return FunctionId{raw(entry)}; }

ElfAddress start_of(const UnwindEntry& entry) { return entry.range.start; }

std::optional<ElfRange> got_of(const ElfImage& image) {
  const Section* table = image.section_named(".got");
  return table != nullptr ? table->range : image.program_header(PT_GNU_RELRO);
}

}  // namespace

FunctionTable::FunctionTable(ElfImage image, const Isa& isa) {
  Code code{.image = std::move(image), .isa = &isa};
  code.relocations = Relocations(code.image, isa);
  code.got = got_of(code.image);
  if (const Section* warm = code.image.section_named(".text.warm")) code.warm_parts = warm->range;
  const std::vector<UnwindEntry> unwind_entries = read_unwind_table(code.image, isa);
  ListedCode listed = find_listed_code(code.image, isa, code.relocations, unwind_entries);
  code.pieces = std::move(listed.pieces);
  code.uncovered = UncoveredCode(code.image, isa, std::move(listed.areas), code.pieces);
  code.cold_parts = ColdParts(code.image, isa, code.pieces, unwind_entries);
  std::ranges::copy_if(unwind_entries, std::back_inserter(code.entries_with_handlers),
                       [](const UnwindEntry& entry) { return entry.exception_table.has_value(); });
  std::ranges::stable_sort(code.entries_with_handlers, {}, start_of);
  code_ = std::make_shared<Code>(std::move(code));
}

FunctionTable::FunctionTable(ElfImage image) {
  Code code{.image = std::move(image)};
  code.isa = find_isa(code.image.architecture());
  code.pieces = named_code_pieces(*code.image.named_functions(), code.isa != nullptr);
  code.cold_parts = ColdParts(code.pieces.size());
  code_ = std::make_shared<Code>(std::move(code));
}

PieceIndex FunctionTable::head_of_piece(std::size_t piece) const {
  return code_->cold_parts.head_of(image(), code_->pieces, static_cast<PieceIndex>(piece));
}

void FunctionTable::add_names(std::map<ElfAddress, AddedName> symbols) {
  for (const auto& [address, earlier] : *added_names_) symbols.insert_or_assign(address, earlier);
  added_names_ = std::make_shared<AddedNames>(std::move(symbols));
}

std::vector<FunctionId> FunctionTable::functions() const {
  std::vector<FunctionId> all;
  for (std::size_t i = 0; i < code_->pieces.size(); ++i) {
    const ElfRange range = code_->pieces[i].range;
    if (head_of_piece(i) == i && !detour_site_of(range)) all.push_back(function_starting_at(range.start));
  }
  for (const ElfAddress entry : code_->uncovered.entries(image())) {
    const FunctionId id = function_starting_at(entry);
    if (!index_holding(code_->pieces, entry, &CodePiece::range) && function_at(entry) == id) all.push_back(id);
  }
  std::ranges::sort(all);
  return all;
}

std::vector<FunctionId> FunctionTable::functions_with_names() const {
  std::vector<FunctionId> named;
  for (std::size_t i = 0; i < code_->pieces.size(); ++i) {
    const FunctionId id = function_starting_at(code_->pieces[i].range.start);
    const bool has_name = !code_->pieces[i].name.empty() || added_name_of(id) != nullptr;
    if (has_name && head_of_piece(i) == i && !detour_site_of(code_->pieces[i].range)) named.push_back(id);
  }
  const auto add = [&](ElfAddress entry) {
    if (function_at(entry) == function_starting_at(entry)) named.push_back(function_starting_at(entry));
  };
  for (const auto& [entry, name] : *added_names_) add(entry);
  for (const auto& [entry, name] : guessed_names_) add(entry);
  std::ranges::sort(named);
  named.erase(std::ranges::unique(named).begin(), named.end());
  return named;
}

const CodePiece& FunctionTable::head_of(FunctionId id) const {
  const std::optional<std::size_t> piece = index_holding(code_->pieces, address_of(id), &CodePiece::range);
  return piece ? code_->pieces[*piece] : *code_->uncovered.function_at(image(), address_of(id));
}

std::span<const ElfRange> FunctionTable::parts_of(FunctionId id) const {
  const std::optional<std::size_t> head = index_holding(code_->pieces, address_of(id), &CodePiece::range);
  const std::span<const ElfRange> parts =
      head ? code_->cold_parts.parts_of(code_->pieces, head_of_piece(*head)) : std::span(&head_of(id).range, 1);
  return image().named_functions() ? parts : code_->detours.added_to(parts, image(), isa());
}

std::optional<ElfRange> FunctionTable::part_holding(FunctionId id, ElfAddress address) const {
  const std::span<const ElfRange> parts = parts_of(id);
  const std::optional<std::size_t> part = index_holding(parts, address);
  return part ? std::optional(parts[*part]) : std::nullopt;
}

const CodePiece* FunctionTable::head_at(ElfAddress inside) const {
  const std::optional<std::size_t> piece = index_holding(code_->pieces, inside, &CodePiece::range);
  return piece ? &code_->pieces[head_of_piece(*piece)] : code_->uncovered.function_at(image(), inside);
}

std::optional<ElfAddress> FunctionTable::detour_site_of(ElfRange piece) const {
  if (piece.size() != kDetourBytes || image().named_functions()) return std::nullopt;
  return site_of_detour(image(), isa(), piece.start);
}

std::optional<FunctionId> FunctionTable::function_at(ElfAddress inside) const {
  const CodePiece* head = head_at(inside);
  if (head == nullptr) return std::nullopt;
  if (const std::optional<ElfAddress> site = detour_site_of(head->range)) head = head_at(*site);
  return head != nullptr ? std::optional(function_starting_at(head->range.start)) : std::nullopt;
}

std::optional<ListedPlace> FunctionTable::listed_place_of(ElfAddress inside) const {
  const std::optional<std::size_t> piece = index_holding(code_->pieces, inside, &CodePiece::range);
  if (!piece) return std::nullopt;
  return ListedPlace{code_->pieces[*piece].range, code_->cold_parts.first_relative_of(static_cast<PieceIndex>(*piece))};
}

const AddedName* FunctionTable::added_name_of(FunctionId id) const {
  const auto after = added_names_->upper_bound(address_of(id));
  if (after == added_names_->begin()) return nullptr;
  const auto& [start, name] = *std::prev(after);
  return address_of(id) - start < std::max<std::uint64_t>(name.size, 1) ? &name : nullptr;
}

std::string FunctionTable::name_of(FunctionId id) const {
  const CodePiece& head = head_of(id);
  if (head.name.empty()) {
    if (const AddedName* added = added_name_of(id)) return demangle(added->symbol);
    if (const auto found = guessed_names_.find(head.range.start); found != guessed_names_.end())
      return demangle(found->second);
    return fmt::format("{}+{:#x}", file_name(image().path()), raw(head.range.start));
  }
  return head.kind == CodePiece::Kind::PltStub ? demangle(head.name) + "@plt" : demangle(head.name);
}

bool FunctionTable::has_symbol(FunctionId id) const {
  return !head_of(id).name.empty() || added_name_of(id) != nullptr;
}

std::string_view FunctionTable::symbol_of(FunctionId id) const {
  const CodePiece& head = head_of(id);
  return head.kind == CodePiece::Kind::PltStub ? std::string_view{} : head.name;
}

std::optional<std::string_view> FunctionTable::import_of(FunctionId id) const {
  const CodePiece& head = head_of(id);
  return head.kind == CodePiece::Kind::PltStub ? std::optional(head.name) : std::nullopt;
}

std::vector<CallSite> FunctionTable::call_sites_of(FunctionId id) const {
  std::vector<CallSite> sites;
  for (const ElfRange part : parts_of(id)) {
    ElfAddress next = part.start;
    for (auto entry = std::ranges::lower_bound(code_->entries_with_handlers, part.start, {}, start_of);
         entry != code_->entries_with_handlers.end() && entry->range.start < part.end; ++entry) {
      if (entry->range.start < next || entry->range.end > part.end) continue;
      const std::vector<CallSite> found = read_call_sites(image(), *entry);
      sites.insert(sites.end(), found.begin(), found.end());
      next = entry->range.end;
    }
  }
  return sites;
}

ByteView FunctionTable::code_at(ElfAddress address) const {
  constexpr std::uint64_t kEnoughBytes = 32;  // a decoder may look at what follows, as after a retpoline's call
  return image().bytes_from(address, kEnoughBytes);
}

std::optional<DecodedInstruction> FunctionTable::decode_at(ElfAddress address) const {
  const ByteView code = code_at(address);
  if (code.empty() || code_->isa == nullptr) return std::nullopt;
  const DecodedInstruction alone = isa().decode(code, address);
  if (!isa().traits().conventions.builds_addresses || !always_branches(alone.kind()) || !alone.first.is_register())
    return alone;
  return with_known_target(alone).value_or(alone);
}

std::optional<DecodedInstruction> FunctionTable::with_known_target(const DecodedInstruction& transfer) const {
  constexpr std::size_t kMaxLookBack = 8;
  constexpr std::uint64_t kMaxBytesSearched = 256 << 10;
  std::vector<DecodedInstruction> lead{transfer};
  while (lead.size() <= kMaxLookBack) {
    const ElfAddress at{raw(lead.back().address()) - isa().traits().min_instruction_bytes};
    if (code_at(at).empty()) break;
    lead.push_back(isa().decode(code_at(at), at));
  }
  const auto sets_target = [&](const DecodedInstruction& each) { return each.writes(transfer.first.base); };
  const auto setter = std::ranges::find_if(lead.begin() + 1, lead.end(), sets_target);
  const std::optional<FunctionId> function = function_at(transfer.address());
  if (setter == lead.end() || !function) return std::nullopt;
  const ElfRange after_setter{setter->end(), transfer.end()};
  std::ranges::reverse(lead);
  isa().link_addresses(lead);
  if (lead.back().first.is_register()) return std::nullopt;
  // Another path may join on the way, with another target.
  for (const ElfRange part : parts_of(*function)) {
    if (part.size() > kMaxBytesSearched || isa().find_jumps(code_in(image(), part), after_setter) != JumpEvidence::None)
      return std::nullopt;
  }
  return lead.back();
}

std::vector<DecodedInstruction> FunctionTable::decode_all(std::span<const Instruction> instructions) const {
  std::vector<DecodedInstruction> all;
  all.reserve(instructions.size());
  for (const Instruction& instruction : instructions) {
    const CodeView code = code_in(image(), {instruction.address, instruction.end()});
    all.push_back(code.bytes.empty() ? DecodedInstruction{.instruction = instruction, .opcode = Opcode::Invalid}
                                     : isa().decode(code.bytes, code.start));
  }
  isa().link_addresses(all);
  return all;
}

bool FunctionTable::has_lost_target(const DecodedInstruction& transfer) const {
  return image().named_functions() && (transfer.is_direct_jump() || transfer.kind() == InstructionKind::Call) &&
         function_at(transfer.target()) != function_at(transfer.address());
}

Destination FunctionTable::destination_of(const DecodedInstruction& transfer) const {
  if (has_lost_target(transfer)) return {};
  if (transfer.is_direct_jump() || transfer.kind() == InstructionKind::Call) return {.address = transfer.target()};
  const std::optional<ElfAddress> slot = transfer.fixed_address();
  return slot ? destination_in(*slot) : Destination{};
}

Destination FunctionTable::destination_of(ElfAddress transfer) const {
  const std::optional<DecodedInstruction> decoded = decode_at(transfer);
  return decoded ? destination_of(*decoded) : Destination{};
}

Destination FunctionTable::destination_in(ElfAddress slot) const {
  if (const std::optional<SlotBinding> binding = code_->relocations.binding_at(slot)) {
    return {binding->symbol, binding->chosen_at_run_time ? std::nullopt : binding->definition};
  }
  // A linker's veneer keeps its target among its instructions.
  const auto holds_veneer = [&](const Section& each) { return each.executable && each.range.contains(slot); };
  const bool is_constant =
      (code_->got && code_->got->contains(slot)) ||
      (isa().traits().conventions.builds_addresses && std::ranges::any_of(image().sections(), holds_veneer));
  if (!is_constant) return {};
  const std::optional<ElfAddress> pointer = code_->relocations.read_pointer(image(), slot);
  return {.address = pointer == ElfAddress{} ? std::nullopt : pointer};
}

std::optional<std::uint64_t> FunctionTable::read_data(ElfAddress address, std::size_t width) const {
  if (width == sizeof(ElfAddress)) {
    const std::optional<ElfAddress> pointer = code_->relocations.read_pointer(image(), address);
    return pointer ? std::optional(raw(*pointer)) : std::nullopt;
  }
  const ByteView bytes = image().bytes_from(address, width);
  std::uint64_t value = 0;
  if (width > std::min(bytes.size(), sizeof value)) return std::nullopt;
  std::memcpy(&value, bytes.data(), width);
  return value;
}

}  // namespace cfgprof
