#include "binary/debug/debug_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fmt/format.h>
#include <gelf.h>
#include <sys/stat.h>
#include <zlib.h>
#include <zstd.h>

#include <cstdlib>

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_slices.h"

namespace cfgprof {
namespace {

constexpr Elf64_Word kCompressedWithZstd = 2;  // ELFCOMPRESS_ZSTD, which older headers lack

/// zlib cannot expand more than a thousandfold. The rest is for zstd's tables of abbreviations, which repeat in every
/// unit.
std::uint64_t max_unpacked_bytes(std::uint64_t packed_bytes) { return (std::uint64_t{16} << 20) + 1032 * packed_bytes; }

std::string in_hex(const void* bytes, ssize_t size) {
  return size > 0 ? to_hex(ByteView(static_cast<const std::uint8_t*>(bytes), size)) : std::string();
}

struct NamedSection {
  std::string_view name;
  GElf_Shdr header{};
  Elf_Scn* handle = nullptr;
};

std::vector<NamedSection> named_sections(Elf* elf) {
  std::vector<NamedSection> sections;
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return sections;
  for (NamedSection section; (section.handle = elf_nextscn(elf, section.handle)) != nullptr;) {
    if (gelf_getshdr(section.handle, &section.header) == nullptr) continue;
    const char* name = elf_strptr(elf, names, section.header.sh_name);
    section.name = name != nullptr ? name : "";
    sections.push_back(section);
  }
  return sections;
}

ByteView bytes_in(const Elf_Data* data) {
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const std::uint8_t*>(data->d_buf), data->d_size};
}

/// With -fdebug-types-section, GCC gives each type of a `.dwo` file a section of its own, and all have the same name.
bool starts_with_type_unit(ByteView info) {
  ByteReader header(info);
  if (header.read<std::uint32_t>("size") == UINT32_MAX) header.skip(8, "size");
  return header.read<std::uint16_t>("version") >= 5 && header.read<std::uint8_t>("type") == DW_UT_split_type;
}

}  // namespace

void DebugFile::Close::operator()(Elf* elf) const { elf_end(elf); }
void DebugFile::Close::operator()(void* memory) const { std::free(memory); }

Result<DebugFile> DebugFile::open(const std::string& path) {
  ASSIGN_OR_RETURN(const FileDescriptor descriptor, open_regular_file(path));
  struct stat status{};
  if (::fstat(descriptor.get(), &status) != 0) return fail_errno("cannot read {}", path);
  DebugFile file;
  file.path_ = path;
  file.owner_ = status.st_uid;
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  file.elf_.reset(elf_begin(descriptor.get(), ELF_C_READ_MMAP_PRIVATE, nullptr));
  if (elf_kind(file.elf_.get()) != ELF_K_ELF) return fail("{} is not an ELF file", path);
  // The descriptor is given up, since a program can have more `.dwo` files than a process may keep open.
  if (elf_cntl(file.elf_.get(), ELF_C_FDREAD) != 0) return fail("cannot read {}: {}", path, elf_errmsg(-1));
  return file;
}

std::string DebugFile::build_id() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_.get(), &bytes);
  return in_hex(bytes, size);
}

std::optional<DebugFile::Link> DebugFile::link() const {
  GElf_Word checksum = 0;
  const char* name = dwelf_elf_gnu_debuglink(elf_.get(), &checksum);
  return name != nullptr ? std::optional(Link{name, checksum}) : std::nullopt;
}

std::uint32_t DebugFile::checksum() const {
  std::size_t size = 0;
  const char* bytes = elf_rawfile(elf_.get(), &size);
  return debug_link_checksum({reinterpret_cast<const std::uint8_t*>(bytes), size});
}

std::uint32_t debug_link_checksum(ByteView file) {
  return static_cast<std::uint32_t>(crc32_z(0, file.data(), file.size()));
}

std::vector<ElfRange> DebugFile::code() const {
  std::vector<ElfRange> ranges;
  for (const NamedSection& section : named_sections(elf_.get())) {
    if ((section.header.sh_flags & SHF_EXECINSTR) == 0 || section.header.sh_size == 0) continue;
    const ElfAddress start{section.header.sh_addr};
    // A section at 0 was not loaded, and 0 is also the address of dropped code.
    if (raw(start) != 0) ranges.push_back({start, start + section.header.sh_size});
  }
  std::ranges::sort(ranges, {}, &ElfRange::start);
  return ranges;
}

Result<bool> DebugFile::read_dwarf() {
  RETURN_IF_ERROR(read_sections(""));
  Result<DwarfHandle> handle = DwarfHandle::open(sections_);
  if (handle) dwarf_ = std::move(*handle);
  if (sections_.info.empty()) return false;
  if (!handle) return fail("the DWARF in {} cannot be read: {}", path_, handle.error().message);
  return true;
}

Result<> DebugFile::read_split_dwarf() { return read_sections(".dwo"); }

Result<> DebugFile::read_sections(std::string_view name_ending) {
  const std::vector<NamedSection> all = named_sections(elf_.get());
  // Many sections can claim the same bytes, so the limit holds for their sum too.
  std::size_t file_size = 0;
  elf_rawfile(elf_.get(), &file_size);
  std::uint64_t unpacked = 0;
  for (const auto& [kind, member] : kDwarfSectionNames) {
    const std::string name = fmt::format("debug_{}{}", kind, member == &DwarfSections::cu_index ? "" : name_ending);
    ByteView& bytes = sections_.*member;
    for (const NamedSection& section : all) {
      const bool has_gnu_name = section.name == ".z" + name;
      if ((!has_gnu_name && section.name != "." + name) || section.header.sh_type == SHT_NOBITS) continue;
      const std::optional<ByteView> plain = decompressed(section.handle, has_gnu_name);
      if (plain) unpacked += plain->size();
      if (!plain || unpacked > max_unpacked_bytes(file_size)) {
        return fail("the DWARF in {} cannot be unpacked: {} is damaged or too large", path_, section.name);
      }
      bytes = *plain;
      if (member != &DwarfSections::info || !starts_with_type_unit(bytes)) break;
    }
  }
  return {};
}

std::optional<ByteView> DebugFile::decompressed(Elf_Scn* section, bool has_gnu_name) {
  if (GElf_Chdr header; gelf_getchdr(section, &header) != nullptr) {
    // libelf knows zstd only from 0.189, and only if it was built with it.
    if (header.ch_type == kCompressedWithZstd) return decompressed_zstd(bytes_in(elf_rawdata(section, nullptr)));
    if (elf_compress(section, 0, 0) < 0) return std::nullopt;
  } else if (has_gnu_name && as_text(bytes_in(elf_rawdata(section, nullptr))).starts_with("ZLIB")) {
    if (elf_compress_gnu(section, 0, 0) < 0) return std::nullopt;
  }
  return bytes_in(elf_getdata(section, nullptr));
}

std::optional<ByteView> DebugFile::decompressed_zstd(ByteView section) {
  const std::uint64_t size = ByteReader(section).read<Elf64_Chdr>("header").ch_size;
  const ByteView frames = bytes_after(section, sizeof(Elf64_Chdr));
  if (size > max_unpacked_bytes(frames.size())) return std::nullopt;
  void* plain = buffers_.emplace_back(std::malloc(size + 1)).get();
  if (plain == nullptr || ZSTD_decompress(plain, size, frames.data(), frames.size()) != size) return std::nullopt;
  return ByteView(static_cast<const std::uint8_t*>(plain), size);
}

std::optional<DebugFile::AltLink> DebugFile::alt_link() const {
  for (const NamedSection& section : named_sections(elf_.get())) {
    if (section.name != ".gnu_debugaltlink") continue;
    ByteReader link(bytes_in(elf_getdata(section.handle, nullptr)));
    const std::string path(link.c_string("path"));
    if (link.ok() && link.remaining() > 0) return AltLink{path, to_hex(link.take(link.remaining(), "build-id"))};
  }
  return std::nullopt;
}

void DebugFile::use_supplementary_file(DebugFile part) {
  supplementary_file_ = std::make_unique<DebugFile>(std::move(part));
  dwarf_setalt(dwarf_.get(), supplementary_file_->dwarf());
}

}  // namespace cfgprof
