#include "binary/debug/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fmt/format.h>
#include <gelf.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/bytes/bytes.h"
#include "binary/debug/wide_discriminators.h"

namespace cfgprof {
namespace {

std::string in_hex(const void* bytes, ssize_t size) {
  return size > 0 ? to_hex(ByteView(static_cast<const std::uint8_t*>(bytes), size)) : std::string();
}

Elf_Scn* debug_section(Elf* elf, std::string_view kind) {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return nullptr;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr; section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type == SHT_NOBITS) continue;
    const char* found = elf_strptr(elf, names, header.sh_name);
    const std::string_view name = found != nullptr ? found : "";
    if (name == fmt::format(".debug_{}", kind) || name == fmt::format(".zdebug_{}", kind)) return section;
  }
  return nullptr;
}

}  // namespace

void DebugFile::Close::operator()(Elf* elf) const { elf_end(elf); }
void DebugFile::Close::operator()(Dwarf* dwarf) const { dwarf_end(dwarf); }

Result<DebugFile> DebugFile::open(const std::string& path) {
  DebugFile file;
  file.path_ = path;
  ASSIGN_OR_RETURN(file.file_, open_regular_file(path));
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  file.elf_.reset(elf_begin(file.file_.get(), ELF_C_READ_MMAP_PRIVATE, nullptr));
  if (elf_kind(file.elf_.get()) != ELF_K_ELF) return fail("{} is not an ELF file", path);
  return file;
}

uid_t DebugFile::owner() const {
  struct stat status{};
  return ::fstat(file_.get(), &status) == 0 ? status.st_uid : static_cast<uid_t>(-1);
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
  return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes), size));
}

Result<bool> DebugFile::read_dwarf() {
  constexpr Elf64_Word kZstd = 2;
  Elf_Scn* units = debug_section(elf_.get(), "info");
  dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
  // libdw silently ignores a section that it cannot decompress.
  if (GElf_Chdr compression; units != nullptr && gelf_getchdr(units, &compression) != nullptr) {
    return fail("the DWARF in {} {}", path_,
                compression.ch_type == kZstd ? "is compressed with zstd, which needs elfutils 0.189; convert it with "
                                               "`objcopy --compress-debug-sections=zlib`"
                                             : "cannot be unpacked");
  }
  if (units != nullptr && !dwarf_) return fail("the DWARF in {} cannot be read: {}", path_, dwarf_errmsg(-1));
  // libdw has decompressed the line table by now, and reads it later from this same memory.
  const Elf_Data* lines = elf_getdata(debug_section(elf_.get(), "line"), nullptr);
  if (lines != nullptr && lines->d_buf != nullptr)
    narrow_discriminators({static_cast<std::uint8_t*>(lines->d_buf), lines->d_size});
  return units != nullptr;
}

std::optional<DebugFile::AltLink> DebugFile::alt_link() const {
  const char* name = nullptr;
  const void* bytes = nullptr;
  const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf_.get(), &name, &bytes);
  return size > 0 ? std::optional(AltLink{name, in_hex(bytes, size)}) : std::nullopt;
}

void DebugFile::use_supplementary_file(DebugFile part) {
  supplementary_file_ = std::make_unique<DebugFile>(std::move(part));
  dwarf_setalt(dwarf_.get(), supplementary_file_->dwarf());
}

}  // namespace cfgprof
