#include "binary/debug/dwarf/handle.h"

#include <elfutils/libdw.h>
#include <libelf.h>

#include <vector>

#include "base/bytes/byte_writer.h"

namespace cfgprof {
namespace {

constexpr std::size_t kFirstDwarfSection = 2;  // after the null section, and that of the names

/// An ELF file that has each of DWARF's sections, with a placeholder of one byte for its content.
Bytes placeholder_elf() {
  std::string names(1, '\0');
  std::vector<Elf64_Shdr> sections(kFirstDwarfSection);
  for (const auto& [name, member] : kDwarfSectionNames) {
    sections.push_back({.sh_name = static_cast<Elf64_Word>(names.size()), .sh_type = SHT_PROGBITS, .sh_size = 1});
    names += fmt::format(".debug_{}", name) + '\0';
  }
  sections[1] = {.sh_type = SHT_STRTAB,
                 .sh_offset = sizeof(Elf64_Ehdr) + sections.size() * sizeof(Elf64_Shdr),
                 .sh_size = names.size()};
  ByteWriter out;
  out.write(Elf64_Ehdr{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                       .e_type = ET_EXEC,
                       .e_version = EV_CURRENT,
                       .e_shoff = sizeof(Elf64_Ehdr),
                       .e_ehsize = sizeof(Elf64_Ehdr),
                       .e_shentsize = sizeof(Elf64_Shdr),
                       .e_shnum = static_cast<Elf64_Half>(sections.size()),
                       .e_shstrndx = 1});
  for (const Elf64_Shdr& section : sections) out.write(section);
  out.append(as_bytes(names));
  return out.take();
}

/// libdw would read past the end of a string table whose last string is not terminated.
ByteView terminated_strings(ByteView table) { return table.first(as_text(table).rfind('\0') + 1); }

}  // namespace

void DwarfHandle::End::operator()(Elf* elf) const { elf_end(elf); }
void DwarfHandle::End::operator()(Dwarf* dwarf) const { dwarf_end(dwarf); }

Result<DwarfHandle> DwarfHandle::open(DwarfSections sections) {
  sections.str = terminated_strings(sections.str);
  sections.line_str = terminated_strings(sections.line_str);
  sections.cu_index = {};  // a newer libdw would take the sections for a whole package

  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  DwarfHandle handle;
  handle.headers_ = placeholder_elf();
  handle.elf_.reset(elf_memory(reinterpret_cast<char*>(handle.headers_.data()), handle.headers_.size()));
  std::size_t index = kFirstDwarfSection;
  for (const auto& [name, member] : kDwarfSectionNames) {
    Elf_Scn* section = elf_getscn(handle.elf_.get(), index++);
    // Releases of libdw differ in which of the two they ask for.
    for (Elf_Data* data : {elf_getdata(section, nullptr), elf_rawdata(section, nullptr)}) {
      if (data == nullptr) return fail("{}", elf_errmsg(-1));
      data->d_buf = const_cast<std::uint8_t*>((sections.*member).data());  // libdw only reads it
      data->d_size = (sections.*member).size();
    }
  }
  handle.dwarf_.reset(dwarf_begin_elf(handle.elf_.get(), DWARF_C_READ, nullptr));
  if (!handle.dwarf_) return fail("{}", dwarf_errmsg(-1));
  return handle;
}

}  // namespace cfgprof
