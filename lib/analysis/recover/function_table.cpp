#include "analysis/recover/function_table.h"

#include <elf.h>

#include <cstring>
#include <numeric>

#include "analysis/recover/cold_parts.h"
#include "base/files/path.h"
#include "binary/elf/demangle.h"

namespace cfgprof {
namespace {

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
  pieces_ = find_code_pieces(image_, isa, relocations_, unwind_entries);
  group_pieces(find_parents(image_, isa, pieces_, unwind_entries));
  std::ranges::copy_if(unwind_entries, std::back_inserter(entries_with_handlers_),
                       [](const UnwindEntry& entry) { return entry.exception_table.has_value(); });
  std::ranges::stable_sort(entries_with_handlers_, {}, start_of);
}

FunctionTable::FunctionTable(ElfImage image)
    : image_(std::move(image)),
      isa_(find_isa(image_.architecture())),
      pieces_(named_code_pieces(*image_.named_functions(), isa_ != nullptr)) {
  std::vector<std::uint32_t> parents(pieces_.size());
  std::iota(parents.begin(), parents.end(), 0);
  group_pieces(parents);
}

void FunctionTable::group_pieces(std::span<const std::uint32_t> parents) {
  owners_.resize(pieces_.size());
  for (std::uint32_t i = 0; i < pieces_.size(); ++i) {
    if (parents[i] != i) continue;
    owners_[i] = function_id(heads_.size());
    heads_.push_back(i);
  }
  first_part_.resize(heads_.size() + 1);
  for (std::size_t i = 0; i < pieces_.size(); ++i) {
    owners_[i] = owners_[parents[i]];
    ++first_part_[index_of(owners_[i])];
  }
  std::partial_sum(first_part_.begin(), first_part_.end(), first_part_.begin());
  parts_.resize(pieces_.size());
  for (std::size_t i = pieces_.size(); i-- > 0;) parts_[--first_part_[index_of(owners_[i])]] = pieces_[i].range;
}

std::span<const ElfRange> FunctionTable::parts_of(FunctionId id) const {
  const std::uint32_t first = first_part_[index_of(id)];
  return std::span(parts_).subspan(first, first_part_[index_of(id) + 1] - first);
}

std::optional<ElfRange> FunctionTable::part_holding(FunctionId id, ElfAddress address) const {
  const std::span<const ElfRange> parts = parts_of(id);
  const std::optional<std::size_t> part = index_holding(parts, address);
  return part ? std::optional(parts[*part]) : std::nullopt;
}

std::optional<FunctionId> FunctionTable::function_at(ElfAddress inside) const {
  const std::optional<std::size_t> piece = index_holding(pieces_, inside, &CodePiece::range);
  return piece ? std::optional(owners_[*piece]) : std::nullopt;
}

std::string FunctionTable::name_of(FunctionId id) const {
  const CodePiece& head = head_of(id);
  if (head.name.empty()) {
    for (const auto* names : {&added_names_, &guessed_names_}) {
      if (const auto found = names->find(head.range.start); found != names->end()) return demangle(found->second);
    }
    return fmt::format("{}+{:#x}", file_name(image_.path()), raw(head.range.start));
  }
  return head.kind == CodePiece::Kind::PltStub ? demangle(head.name) + "@plt" : demangle(head.name);
}

bool FunctionTable::has_symbol(FunctionId id) const {
  return !head_of(id).name.empty() || added_names_.contains(address_of(id));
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

std::optional<DecodedInstruction> FunctionTable::decode_at(ElfAddress address) const {
  const ByteView code = image_.bytes_from(address);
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
  const ByteView bytes = image_.bytes_from(address);
  std::uint64_t value = 0;
  if (width > std::min(bytes.size(), sizeof value)) return std::nullopt;
  std::memcpy(&value, bytes.data(), width);
  return value;
}

}  // namespace cfgprof
