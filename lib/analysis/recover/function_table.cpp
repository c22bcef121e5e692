#include "analysis/recover/function_table.h"

#include <elf.h>

#include <cstring>
#include <numeric>

#include "analysis/recover/cold_parts.h"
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

FunctionTable::FunctionTable(ElfImage image, const Isa& isa)
    : image_(std::move(image)), isa_(&isa), relocations_(image_, isa), got_(got_of(image_)) {
  if (const Section* warm = image_.section_named(".text.warm")) warm_parts_ = warm->range;
  const std::vector<UnwindEntry> unwind_entries = read_unwind_table(image_, isa);
  ListedCode listed = find_listed_code(image_, isa, relocations_, unwind_entries);
  pieces_ = std::move(listed.pieces);
  uncovered_ = UncoveredCode(image_, isa, std::move(listed.areas), pieces_);
  group_pieces(find_parents(image_, isa, pieces_, unwind_entries));
  std::ranges::copy_if(unwind_entries, std::back_inserter(entries_with_handlers_),
                       [](const UnwindEntry& entry) { return entry.exception_table.has_value(); });
  std::ranges::stable_sort(entries_with_handlers_, {}, start_of);
}

FunctionTable::FunctionTable(ElfImage image)
    : image_(std::move(image)),
      isa_(find_isa(image_.architecture())),
      pieces_(named_code_pieces(*image_.named_functions(), isa_ != nullptr)) {
  std::vector<std::uint32_t> heads(pieces_.size());
  std::iota(heads.begin(), heads.end(), 0);
  group_pieces(std::move(heads));
}

void FunctionTable::group_pieces(std::vector<std::uint32_t> heads) {
  heads_ = std::move(heads);
  first_part_.resize(pieces_.size() + 1);
  for (const std::uint32_t head : heads_) ++first_part_[head];
  std::partial_sum(first_part_.begin(), first_part_.end(), first_part_.begin());
  parts_.resize(pieces_.size());
  for (std::size_t i = pieces_.size(); i-- > 0;) parts_[--first_part_[heads_[i]]] = pieces_[i].range;
}

std::vector<FunctionId> FunctionTable::functions() const {
  std::vector<FunctionId> all;
  for (std::size_t i = 0; i < pieces_.size(); ++i) {
    if (heads_[i] == i) all.push_back(function_starting_at(pieces_[i].range.start));
  }
  for (const ElfAddress entry : uncovered_.entries(image_)) {
    if (!index_holding(pieces_, entry, &CodePiece::range)) all.push_back(function_starting_at(entry));
  }
  std::ranges::sort(all);
  return all;
}

std::vector<FunctionId> FunctionTable::functions_with_names() const {
  std::vector<FunctionId> named;
  for (std::size_t i = 0; i < pieces_.size(); ++i) {
    const FunctionId id = function_starting_at(pieces_[i].range.start);
    if (heads_[i] == i && (!pieces_[i].name.empty() || added_name_of(id) != nullptr)) named.push_back(id);
  }
  const auto add = [&](ElfAddress entry) {
    if (function_at(entry) == function_starting_at(entry)) named.push_back(function_starting_at(entry));
  };
  for (const auto& [entry, name] : added_names_) add(entry);
  for (const auto& [entry, name] : guessed_names_) add(entry);
  std::ranges::sort(named);
  named.erase(std::ranges::unique(named).begin(), named.end());
  return named;
}

const CodePiece& FunctionTable::head_of(FunctionId id) const {
  const std::optional<std::size_t> piece = index_holding(pieces_, address_of(id), &CodePiece::range);
  return piece ? pieces_[*piece] : *uncovered_.function_at(image_, address_of(id));
}

std::span<const ElfRange> FunctionTable::parts_of(FunctionId id) const {
  const std::optional<std::size_t> head = index_holding(pieces_, address_of(id), &CodePiece::range);
  if (!head) return {&head_of(id).range, 1};
  return std::span(parts_).subspan(first_part_[*head], first_part_[*head + 1] - first_part_[*head]);
}

std::optional<ElfRange> FunctionTable::part_holding(FunctionId id, ElfAddress address) const {
  const std::span<const ElfRange> parts = parts_of(id);
  const std::optional<std::size_t> part = index_holding(parts, address);
  return part ? std::optional(parts[*part]) : std::nullopt;
}

std::optional<FunctionId> FunctionTable::function_at(ElfAddress inside) const {
  const std::optional<std::size_t> piece = index_holding(pieces_, inside, &CodePiece::range);
  const CodePiece* head = piece ? &pieces_[heads_[*piece]] : uncovered_.function_at(image_, inside);
  return head != nullptr ? std::optional(function_starting_at(head->range.start)) : std::nullopt;
}

const AddedName* FunctionTable::added_name_of(FunctionId id) const {
  const auto after = added_names_.upper_bound(address_of(id));
  if (after == added_names_.begin()) return nullptr;
  const auto& [start, name] = *std::prev(after);
  return address_of(id) - start < std::max<std::uint64_t>(name.size, 1) ? &name : nullptr;
}

std::string FunctionTable::name_of(FunctionId id) const {
  const CodePiece& head = head_of(id);
  if (head.name.empty()) {
    if (const AddedName* added = added_name_of(id)) return demangle(added->symbol);
    if (const auto found = guessed_names_.find(head.range.start); found != guessed_names_.end())
      return demangle(found->second);
    return fmt::format("{}+{:#x}", file_name(image_.path()), raw(head.range.start));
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
    for (auto entry = std::ranges::lower_bound(entries_with_handlers_, part.start, {}, start_of);
         entry != entries_with_handlers_.end() && entry->range.start < part.end; ++entry) {
      if (entry->range.start < next || entry->range.end > part.end) continue;
      const std::vector<CallSite> found = read_call_sites(image_, *entry);
      sites.insert(sites.end(), found.begin(), found.end());
      next = entry->range.end;
    }
  }
  return sites;
}

ByteView FunctionTable::code_at(ElfAddress address) const {
  constexpr std::uint64_t kEnoughBytes = 32;  // a decoder may look at what follows, as after a retpoline's call
  return image_.bytes_from(address, kEnoughBytes);
}

std::optional<DecodedInstruction> FunctionTable::decode_at(ElfAddress address) const {
  const ByteView code = code_at(address);
  return code.empty() || isa_ == nullptr ? std::nullopt : std::optional(isa_->decode(code, address));
}

bool FunctionTable::has_lost_target(const DecodedInstruction& transfer) const {
  return image_.named_functions() && (transfer.is_direct_jump() || transfer.kind() == InstructionKind::Call) &&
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

std::optional<ElfAddress> FunctionTable::address_used_by(ElfAddress instruction) const {
  const std::optional<DecodedInstruction> decoded = decode_at(instruction);
  return decoded ? decoded->fixed_address() : std::nullopt;
}

Destination FunctionTable::destination_in(ElfAddress slot) const {
  if (const std::optional<SlotBinding> binding = relocations_.binding_at(slot)) {
    return {binding->symbol, binding->chosen_at_run_time ? std::nullopt : binding->definition};
  }
  if (!got_ || !got_->contains(slot)) return {};
  const std::optional<ElfAddress> pointer = relocations_.read_pointer(image_, slot);
  return {.address = pointer == ElfAddress{} ? std::nullopt : pointer};
}

std::optional<std::uint64_t> FunctionTable::read_data(ElfAddress address, std::size_t width) const {
  if (width == sizeof(ElfAddress)) {
    const std::optional<ElfAddress> pointer = relocations_.read_pointer(image_, address);
    return pointer ? std::optional(raw(*pointer)) : std::nullopt;
  }
  const ByteView bytes = image_.bytes_from(address, width);
  std::uint64_t value = 0;
  if (width > std::min(bytes.size(), sizeof value)) return std::nullopt;
  std::memcpy(&value, bytes.data(), width);
  return value;
}

}  // namespace cfgprof
