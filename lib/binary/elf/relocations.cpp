#include "binary/elf/relocations.h"

#include <elf.h>

#include <algorithm>
#include <utility>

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

ElfRange dynamic_range(const ElfImage& image, std::int64_t address_tag, std::int64_t size_tag) {
  const std::optional<std::uint64_t> start = dynamic_value(image, address_tag);
  if (!start) return {};
  return {ElfAddress{*start},
          ElfAddress{*start} + image.size_from(ElfAddress{*start}, dynamic_value(image, size_tag).value_or(0))};
}

template <typename Visit>
void for_each_relocation(ByteView table, const Isa& isa, const Visit& visit) {
  for (ByteReader reader(table); reader.remaining() >= sizeof(Elf64_Rela);) {
    const auto relocation = reader.read<Elf64_Rela>("relocation");
    visit(isa.relocation_kind(ELF64_R_TYPE(relocation.r_info)), ElfAddress{relocation.r_offset},
          ElfAddress{static_cast<std::uint64_t>(relocation.r_addend)},
          static_cast<std::uint32_t>(ELF64_R_SYM(relocation.r_info)));
  }
}

}  // namespace

Relocations::Relocations(const ElfImage& image, const Isa& isa)
    : isa_(&isa),
      strings_(dynamic_bytes(image, DT_STRTAB, DT_STRSZ)),
      tables_{dynamic_range(image, DT_RELA, DT_RELASZ), dynamic_range(image, DT_JMPREL, DT_PLTRELSZ)} {
  const Section* static_table = image.section_named(".rela.plt");
  if (static_table != nullptr && static_table->loaded && !image.program_header(PT_DYNAMIC)) {
    tables_.push_back(static_table->range);
  }
  // So many at the start of the first table are relative ones, which bind nothing.
  std::uint64_t relative = dynamic_value(image, DT_RELACOUNT).value_or(0);
  for (const ElfRange table : tables_) {
    const std::uint64_t skipped =
        std::min(std::exchange(relative, 0), table.size() / sizeof(Elf64_Rela)) * sizeof(Elf64_Rela);
    read_bindings(image.bytes_from(table.start + skipped, table.size() - skipped));
  }
  sort_by_slot(bindings_);
  const std::optional<std::uint64_t> symbols = dynamic_value(image, DT_SYMTAB);
  if (!symbols || bindings_.empty()) return;
  const std::uint64_t last = std::ranges::max(bindings_, {}, &Binding::symbol).symbol;
  symbols_ = image.bytes_from(ElfAddress{*symbols}, (last + 1) * sizeof(Elf64_Sym));
}

void Relocations::read_bindings(ByteView table) {
  for_each_relocation(table, *isa_, [&](RelocationKind kind, ElfAddress slot, ElfAddress addend, std::uint32_t symbol) {
    if (kind == RelocationKind::Ifunc) bindings_.push_back({.slot = slot, .resolver = addend});
    if (kind == RelocationKind::Symbol) bindings_.push_back({.slot = slot, .symbol = symbol});
  });
}

const std::vector<Relocations::Pointer>& Relocations::pointers(const ElfImage& image) const {
  std::vector<Pointer>& all = pointers_->by_slot;
  std::call_once(pointers_->once, [&] {
    for (const ElfRange table : tables_) {
      const ByteView bytes = image.bytes_from(table.start, table.size());
      all.reserve(all.size() + (bytes.size() / sizeof(Elf64_Rela)));
      for_each_relocation(bytes, *isa_, [&](RelocationKind kind, ElfAddress slot, ElfAddress addend, std::uint32_t) {
        if (kind == RelocationKind::Relative) all.push_back({slot, addend});
      });
    }
    sort_by_slot(all);
  });
  return all;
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
  if (const Pointer* relocated = find_slot(pointers(image), slot)) return relocated->value;
  const ByteView bytes = image.bytes_from(slot, sizeof(ElfAddress));
  if (bytes.size() < sizeof(ElfAddress)) return std::nullopt;
  return ByteReader(bytes).read<ElfAddress>("pointer");
}

}  // namespace cfgprof
