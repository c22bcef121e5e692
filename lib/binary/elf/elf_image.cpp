#include "binary/elf/elf_image.h"

#include <gelf.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "binary/elf/segment_hash.h"

namespace cfgprof {

void ElfImage::Unmap::operator()(std::uint8_t* start) const { munmap(start, size); }

Result<ElfImage> ElfImage::open(FileDescriptor file, std::string path, ElfUse use) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) return fail_errno("cannot read {}", path);
  if (!S_ISREG(status.st_mode)) return fail("{} is not a regular file; name an executable or a shared library", path);
  if (status.st_size == 0) return fail("{} is empty; name an executable or a shared library", path);
  const auto size = static_cast<std::size_t>(status.st_size);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) return fail_errno("cannot map {}", path);
  ElfImage image(std::move(path), static_cast<std::uint8_t*>(start), size);
  Result<ElfHeaders> headers = read_elf_headers(image.bytes(), use);
  if (!headers) return fail("{} {}", image.path(), headers.error().message);
  image.headers_ = std::move(*headers);
  return image;
}

Result<ElfImage> ElfImage::open(const std::string& path, ElfUse use) {
  ASSIGN_OR_RETURN(FileDescriptor file, open_regular_file(path));
  return open(std::move(file), path, use);
}

/// Drops each page once it is hashed, so that any file needs only a few megabytes of resident memory.
std::string ElfImage::hash_of(std::span<const LoadSegment> parts) const {
  // One fault can map a whole huge page, including a part that was already dropped.
  constexpr std::uint64_t kHugePageBytes = std::uint64_t{2} << 20;
  return hash_segments(bytes(), parts, headers_.end, [&](FileRange hashed) {
    const std::uint64_t start = raw(hashed.start) - (raw(hashed.start) % kHugePageBytes);
    madvise(mapping_.get() + start, raw(hashed.end) - start, MADV_DONTNEED);
  });
}

Module ElfImage::module() const {
  return {
      .identity = build_id().empty() ? identity_from_content(hash_of(segments())) : identity_from_build_id(build_id()),
      .path = path(),
      .build_id = build_id(),
      .architecture = architecture()};
}

std::string ElfImage::code_hash() const {
  std::vector<LoadSegment> code = headers_.segments;
  std::erase_if(code, [](const LoadSegment& segment) { return !segment.executable; });
  return hash_of(code);
}

std::vector<FileRange> ElfImage::analysis_extents() const { return merged(headers_.needed); }

Architecture ElfImage::architecture() const {
  if (!headers_.is_little_endian_64) return Architecture::Unknown;
  if (headers_.machine == EM_X86_64) return Architecture::X86_64;
  return headers_.machine == EM_AARCH64 ? Architecture::AArch64 : Architecture::Unknown;
}

std::string ElfImage::machine_name() const {
  switch (headers_.machine) {
    case EM_X86_64:
      return headers_.is_little_endian_64 ? "x86-64" : "x32";
    case EM_386:
      return "32-bit x86";
    case EM_AARCH64:
      return "AArch64";
    case EM_ARM:
      return "32-bit Arm";
    case EM_RISCV:
      return "RISC-V";
    case EM_PPC:
      return "PowerPC";
    case EM_PPC64:
      return "PowerPC64";
    case EM_S390:
      return "IBM Z";
    case EM_MIPS:
      return "MIPS";
    case EM_LOONGARCH:
      return "LoongArch";
    case EM_BPF:
      return "BPF";
    default:
      return fmt::format("ELF machine {}", headers_.machine);
  }
}

const Section* ElfImage::section_named(std::string_view name) const {
  const auto found = std::ranges::find(sections(), name, &Section::name);
  return found == sections().end() ? nullptr : &*found;
}

std::optional<ElfRange> ElfImage::program_header(std::uint32_t type) const {
  for (const ProgramHeader& header : headers_.others) {
    if (header.type == type) return header.range;
  }
  return std::nullopt;
}

ByteView ElfImage::bytes_from(ElfAddress address) const {
  for (const LoadSegment& segment : segments()) {
    const std::uint64_t skipped = address - segment.address;
    if (skipped < segment.size) return bytes().subspan(raw(segment.offset) + skipped, segment.size - skipped);
  }
  return {};
}

}  // namespace cfgprof
