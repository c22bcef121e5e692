#include "binary/elf/relocations.h"

#include <elf.h>

#include <algorithm>

#include "base/bytes/byte_reader.h"
#include "binary/elf/dynamic_table.h"
#include "binary/elf/symbols.h"

namespace cfgprof {
namespace {

template <typename Entry>
void sort_by_slot(std::vector<Entry>& entries) {
  // Linkers usually sort them already, and a large library has hundreds of thousands.
  if (!std::ranges::is_sorted(entries, {}, &Entry::slot)) std::ranges::stable_sort(entries, {}, &Entry::slot);
}

template <typename Entry>
const Entry* find_slot(const std::vector<Entry>& entries, ElfAddress slot) {
  const auto found = std::ranges::lower_bound(entries, slot, {}, &Entry::slot);
  return found != entries.end() && found->slot == slot ? &*found : nullptr;
}

}  // namespace

Relocations::Relocations(const ElfImage& image, const Isa& isa)
    : symbols_(dynamic_bytes(image, DT_SYMTAB)), strings_(dynamic_bytes(image, DT_STRTAB, DT_STRSZ)) {
  read(dynamic_bytes(image, DT_RELA, DT_RELASZ), isa);
  read(dynamic_bytes(image, DT_JMPREL, DT_PLTRELSZ), isa);
  const Section* static_table = image.section_named(".rela.plt");
  if (static_table != nullptr && static_table->loaded && !image.program_header(PT_DYNAMIC)) {
    read(image.bytes_from(static_table->range.start, static_table->range.size()), isa);
  }
  sort_by_slot(pointers_);
  sort_by_slot(bindings_);
}

void Relocations::read(ByteView table, const Isa& isa) {
  for (ByteReader reader(table); reader.remaining() >= sizeof(Elf64_Rela);) {
    const auto relocation = reader.read<Elf64_Rela>("relocation");
    const ElfAddress slot{relocation.r_offset};
    const ElfAddress addend{static_cast<std::uint64_t>(relocation.r_addend)};
    switch (isa.relocation_kind(ELF64_R_TYPE(relocation.r_info))) {
      case RelocationKind::Relative:
        pointers_.push_back({slot, addend});
        break;
      case RelocationKind::Ifunc:
        bindings_.push_back({.slot = slot, .resolver = addend});
        break;
      case RelocationKind::Symbol:
        bindings_.push_back({.slot = slot, .symbol = static_cast<std::uint32_t>(ELF64_R_SYM(relocation.r_info))});
        break;
      case RelocationKind::Other:
        break;
    }
  }
}

std::optional<SlotBinding> Relocations::binding_at(ElfAddress slot) const {
  const Binding* binding = find_slot(bindings_, slot);
  if (binding == nullptr) return std::nullopt;
  if (binding->symbol == 0) return SlotBinding{.definition = binding->resolver, .chosen_at_run_time = true};
  ByteReader reader(symbols_);
  reader.skip(binding->symbol * sizeof(Elf64_Sym), "symbols");
  const auto symbol = reader.read<Elf64_Sym>("symbol");
  if (!reader.ok()) return std::nullopt;
  return SlotBinding{
      .symbol = string_at(strings_, symbol.st_name),
      .definition = symbol.st_shndx == SHN_UNDEF ? std::nullopt : std::optional(ElfAddress{symbol.st_value}),
      .chosen_at_run_time = ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC};
}

std::optional<ElfAddress> Relocations::read_pointer(const ElfImage& image, ElfAddress slot) const {
  if (const Pointer* relocated = find_slot(pointers_, slot)) return relocated->value;
  const ByteView bytes = image.bytes_from(slot);
  if (bytes.size() < sizeof(ElfAddress)) return std::nullopt;
  return ByteReader(bytes).read<ElfAddress>("pointer");
}

}  // namespace cfgprof
