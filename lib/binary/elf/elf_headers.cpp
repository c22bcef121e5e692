#include "binary/elf/elf_headers.h"

#include <gelf.h>

#include <algorithm>
#include <memory>

#include "binary/elf/mini_debug_info.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxProgramHeaders = 1024;
constexpr std::size_t kMaxBuildIdBytes = 128;
constexpr std::uint64_t kMaxNoteBytes = 1U << 20;
constexpr std::string_view kRemedy = "name an executable or a shared library";

bool fits(ByteView file, std::uint64_t offset, std::uint64_t size) {
  return offset <= file.size() && size <= file.size() - offset;
}

Failure truncated(ByteView file, std::string_view what) {
  return fail("is truncated or corrupt: its {} bytes do not hold {}; copy or build it again", file.size(), what);
}

Result<> check_magic(ByteView file) {
  const std::string_view text = as_text(file);
  if (text.starts_with("#!")) return fail("is a script, not an ELF file; name the interpreter that runs it");
  if (text.starts_with("!<arch>")) return fail("is a static library; name a program that is linked with it");
  if (!text.starts_with(ELFMAG)) return fail("is not an ELF file; {}", kRemedy);
  if (file.size() < sizeof(Elf64_Ehdr)) return truncated(file, "the ELF header");
  return {};
}

Result<> check_type(const GElf_Ehdr& header) {
  if (header.e_type == ET_EXEC || header.e_type == ET_DYN) return {};
  if (header.e_type == ET_REL) return fail("is an object file; link it, and name the result");
  if (header.e_type == ET_CORE) return fail("is a core dump; {}", kRemedy);
  return fail("is an ELF file of unknown type {}; {}", header.e_type, kRemedy);
}

/// Reads the program and section headers, and lists the parts of the file that recovery needs.
class HeaderReader {
 public:
  HeaderReader(ByteView file, const LazyBytes* lazy, Elf* elf, const GElf_Ehdr& header)
      : file_(file), lazy_(lazy), elf_(elf), header_(header) {}

  Result<ElfHeaders> read(ElfUse use) {
    result_.machine = header_.e_machine;
    result_.is_little_endian_64 = header_.e_ident[EI_CLASS] == ELFCLASS64 && header_.e_ident[EI_DATA] == ELFDATA2LSB;
    result_.entry_point = ElfAddress{header_.e_entry};
    mark_needed(0, sizeof(Elf64_Ehdr));
    read_sections();
    if (use == ElfUse::SectionsOnly) return std::move(result_);
    if (holds_only_debug_information()) {
      return fail("holds debug information but no code; name the program that it was split from");
    }
    RETURN_IF_ERROR(read_program_headers());
    if (header_.e_shoff != 0 && !fits(file_, header_.e_shoff, std::uint64_t{header_.e_shnum} * header_.e_shentsize)) {
      return truncated(file_, "the section headers");
    }
    if (result_.segments.empty()) return fail("has nothing to load; {}", kRemedy);
    return std::move(result_);
  }

 private:
  void mark_needed(std::uint64_t offset, std::uint64_t size) {
    if (fits(file_, offset, size)) result_.needed.push_back({FileOffset{offset}, FileOffset{offset + size}});
  }
  void mark_needed(const Section& section) {
    if (!section.bytes.empty()) mark_needed(section.bytes.data() - file_.data(), section.bytes.size());
    load(section.bytes);
  }
  void load(ByteView part) const {
    if (lazy_ != nullptr) lazy_->load(part);
  }

  Result<> read_program_headers() {
    const std::size_t count = header_.e_phnum;
    if (count > kMaxProgramHeaders) return fail("is corrupt: it claims {} program headers", count);
    const std::uint64_t table_size = gelf_fsize(elf_, ELF_T_PHDR, count, EV_CURRENT);
    if (!fits(file_, header_.e_phoff, table_size)) return truncated(file_, "the program headers");
    mark_needed(header_.e_phoff, table_size);
    const std::uint64_t header_size = gelf_fsize(elf_, ELF_T_EHDR, 1, EV_CURRENT);
    result_.end = FileOffset{header_size + (header_.e_phoff == header_size ? table_size : 0)};
    for (std::size_t i = 0; i < count; ++i) {
      GElf_Phdr segment;
      if (gelf_getphdr(elf_, static_cast<int>(i), &segment) == nullptr) return fail("is corrupt: {}", elf_errmsg(-1));
      RETURN_IF_ERROR(add_segment(segment));
    }
    return {};
  }

  Result<> add_segment(const GElf_Phdr& segment) {
    const ElfAddress address{segment.p_vaddr};
    if (segment.p_type == PT_NOTE) read_notes(segment.p_offset, segment.p_filesz, segment.p_align);
    if (segment.p_type != PT_LOAD) {
      result_.others.push_back({segment.p_type, {address, address + segment.p_filesz}});
      return {};
    }
    if (segment.p_filesz == 0) return {};
    if (!fits(file_, segment.p_offset, segment.p_filesz)) return truncated(file_, "all of its code and data");
    if (address + segment.p_filesz < address) return fail("is corrupt: a segment runs past the last address");
    mark_needed(segment.p_offset, segment.p_filesz);
    result_.segments.push_back({.offset = FileOffset{segment.p_offset},
                                .address = address,
                                .size = segment.p_filesz,
                                .executable = (segment.p_flags & PF_X) != 0});
    return {};
  }

  void read_notes(std::uint64_t offset, std::uint64_t size, std::uint64_t alignment) {
    if (size > kMaxNoteBytes || !fits(file_, offset, size)) return;
    mark_needed(offset, size);
    if (!result_.build_id.empty()) return;
    load(file_.subspan(offset, size));
    Elf_Data* notes =
        elf_getdata_rawchunk(elf_, static_cast<std::int64_t>(offset), size, alignment == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
    if (notes == nullptr) return;
    const ByteView bytes(static_cast<const std::uint8_t*>(notes->d_buf), notes->d_size);
    GElf_Nhdr note;
    std::size_t name = 0;
    std::size_t value = 0;
    for (std::size_t next = 0; (next = gelf_getnote(notes, next, &note, &name, &value)) != 0;) {
      if (note.n_type != NT_GNU_BUILD_ID || note.n_descsz > kMaxBuildIdBytes) continue;
      if (as_text(bytes.subspan(name, note.n_namesz)) != std::string_view("GNU\0", 4)) continue;
      const ByteView id = bytes.subspan(value, note.n_descsz);
      // Some build systems leave the note blank, and that identifies nothing.
      if (std::ranges::any_of(id, [](std::uint8_t byte) { return byte != 0; })) result_.build_id = to_hex(id);
      return;
    }
  }

  /// The loader ignores section headers, so a file with corrupt ones is accepted, without its sections.
  void read_sections() {
    std::size_t count = 0;
    std::size_t names = 0;
    if (elf_getshdrnum(elf_, &count) != 0 || elf_getshdrstrndx(elf_, &names) != 0) return;
    mark_needed(header_.e_shoff, gelf_fsize(elf_, ELF_T_SHDR, count, EV_CURRENT));
    std::vector<std::uint32_t> name_offsets;
    for (std::size_t i = 0; i < count; ++i) {
      GElf_Shdr section{};
      if (gelf_getshdr(elf_getscn(elf_, i), &section) == nullptr) section = {};
      name_offsets.push_back(section.sh_name);
      add_section(section);
    }
    if (names < count) name_sections(result_.sections[names], name_offsets);
    for (const Section& section : result_.sections) {
      if (section.name == MiniDebugInfo::kSectionName) mark_needed(section);
      if (section.type != SHT_SYMTAB && section.type != SHT_DYNSYM) continue;
      mark_needed(section);
      if (section.link < count) mark_needed(result_.sections[section.link]);
    }
  }

  void add_section(const GElf_Shdr& section) {
    const bool held = section.sh_type != SHT_NOBITS && fits(file_, section.sh_offset, section.sh_size);
    result_.sections.push_back({.type = section.sh_type,
                                .link = section.sh_link,
                                .loaded = (section.sh_flags & SHF_ALLOC) != 0,
                                .executable = (section.sh_flags & SHF_EXECINSTR) != 0,
                                .range = {ElfAddress{section.sh_addr}, ElfAddress{section.sh_addr + section.sh_size}},
                                .bytes = held ? file_.subspan(section.sh_offset, section.sh_size) : ByteView{}});
    // Go's linker leaves the build-id out of PT_NOTE.
    if (section.sh_type == SHT_NOTE && result_.sections.back().loaded && result_.sections.size() < kMaxProgramHeaders) {
      read_notes(section.sh_offset, section.sh_size, section.sh_addralign);
    }
  }

  void name_sections(const Section& names, const std::vector<std::uint32_t>& offsets) {
    constexpr std::size_t kMaxNameLength = 256;
    mark_needed(names);
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      if (offsets[i] >= names.bytes.size()) continue;
      const std::string_view rest = as_text(names.bytes).substr(offsets[i], kMaxNameLength);
      result_.sections[i].name = rest.substr(0, rest.find('\0'));
    }
  }

  [[nodiscard]] bool holds_only_debug_information() const {
    return std::ranges::any_of(
        result_.sections, [](const Section& section) { return section.name == ".text" && section.type == SHT_NOBITS; });
  }

  ByteView file_;
  const LazyBytes* lazy_;  // may be null
  Elf* elf_;
  GElf_Ehdr header_;
  ElfHeaders result_;
};

struct OpenedElf {
  std::unique_ptr<Elf, decltype(&elf_end)> elf;
  GElf_Ehdr header{};
};

Result<OpenedElf> open_elf(ByteView file) {
  RETURN_IF_ERROR(check_magic(file));
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): libelf only reads it
  char* const start = const_cast<char*>(as_text(file).data());
  OpenedElf opened{{elf_memory(start, file.size()), elf_end}};
  if (!opened.elf || gelf_getehdr(opened.elf.get(), &opened.header) == nullptr)
    return truncated(file, "a valid ELF header");
  RETURN_IF_ERROR(check_type(opened.header));
  return opened;
}

}  // namespace

Result<ElfHeaders> read_elf_headers(ByteView file, ElfUse use) {
  ASSIGN_OR_RETURN(const OpenedElf opened, open_elf(file));
  return HeaderReader(file, nullptr, opened.elf.get(), opened.header).read(use);
}

Result<ElfHeaders> read_elf_headers(const LazyBytes& file) {
  const ByteView all = file.unloaded();
  const auto load = [&](std::uint64_t offset, std::uint64_t size) {
    if (offset < all.size()) file.load(all.subspan(offset, std::min(size, all.size() - offset)));
  };
  // libelf may read both tables of headers as it opens a file, so a first look only finds them.
  load(0, sizeof(Elf64_Ehdr));
  ASSIGN_OR_RETURN(const GElf_Ehdr header, open_elf(all).map([](const OpenedElf& first) { return first.header; }));
  load(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  if (header.e_shoff != 0) load(header.e_shoff, header.e_shnum != 0 ? header.e_shnum * sizeof(Elf64_Shdr) : all.size());
  ASSIGN_OR_RETURN(const OpenedElf opened, open_elf(all));
  return HeaderReader(all, &file, opened.elf.get(), header).read(ElfUse::Code);
}

}  // namespace cfgprof
