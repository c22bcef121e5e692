#include "binary/elf/elf_image.h"

#include <gelf.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "binary/elf/elf_headers.h"
#include "binary/elf/segment_hash.h"

namespace cfgprof {
namespace {

struct Unmap {
  std::size_t size = 0;
  void operator()(std::uint8_t* start) const { munmap(start, size); }
};
using MappedFile = std::unique_ptr<std::uint8_t, Unmap>;

Result<MappedFile> map_file(const FileDescriptor& file, const std::string& path) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) return fail_errno("cannot read {}", path);
  if (!S_ISREG(status.st_mode)) return fail("{} is not a regular file; name an executable or a shared library", path);
  if (status.st_size == 0) return fail("{} is empty; name an executable or a shared library", path);
  const auto size = static_cast<std::size_t>(status.st_size);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) return fail_errno("cannot map {}", path);
  return MappedFile(static_cast<std::uint8_t*>(start), Unmap{size});
}

/// Hashes segments, and drops each page once it is hashed, so that any file needs only a few megabytes of resident
/// memory.
std::string hash_mapped(const MappedFile& mapping, std::span<const LoadSegment> segments, FileOffset headers_end) {
  // One fault can map a whole huge page, including a part that was already dropped.
  constexpr std::uint64_t kHugePageBytes = std::uint64_t{2} << 20;
  return hash_segments({mapping.get(), mapping.get_deleter().size}, segments, headers_end, [&](FileRange hashed) {
    const std::uint64_t start = raw(hashed.start) - (raw(hashed.start) % kHugePageBytes);
    madvise(mapping.get() + start, raw(hashed.end) - start, MADV_DONTNEED);
  });
}

}  // namespace

struct ElfImage::State {
  std::string path;
  MappedFile mapping;
  ByteView bytes;
  ElfHeaders headers;
};

ElfImage::ElfImage(std::unique_ptr<State> state) : state_(std::move(state)) {}
ElfImage::ElfImage(ElfImage&& other) noexcept = default;
ElfImage& ElfImage::operator=(ElfImage&& other) noexcept = default;
ElfImage::~ElfImage() = default;

Result<ElfImage> ElfImage::open(FileDescriptor file, std::string path, ElfUse use) {
  auto state = std::make_unique<State>();
  ASSIGN_OR_RETURN(state->mapping, map_file(file, path));
  state->bytes = {state->mapping.get(), state->mapping.get_deleter().size};
  auto headers = read_elf_headers(state->bytes, use);
  if (!headers) return fail("{} {}", path, headers.error().message);
  state->headers = std::move(*headers);
  state->path = std::move(path);
  return ElfImage(std::move(state));
}

Result<ElfImage> ElfImage::open(const std::string& path, ElfUse use) {
  ASSIGN_OR_RETURN(FileDescriptor file, open_regular_file(path));
  return open(std::move(file), path, use);
}

Module ElfImage::module() const {
  return {.identity = build_id().empty()
                          ? identity_from_content(hash_mapped(state_->mapping, segments(), state_->headers.end))
                          : identity_from_build_id(build_id()),
          .path = path(),
          .build_id = build_id(),
          .architecture = architecture()};
}

std::string ElfImage::code_hash() const {
  std::vector<LoadSegment> code = state_->headers.segments;
  std::erase_if(code, [](const LoadSegment& segment) { return !segment.executable; });
  return hash_mapped(state_->mapping, code, state_->headers.end);
}

const std::string& ElfImage::build_id() const { return state_->headers.build_id; }
const std::string& ElfImage::path() const { return state_->path; }
std::span<const LoadSegment> ElfImage::segments() const { return state_->headers.segments; }
std::uint64_t ElfImage::file_size() const { return state_->bytes.size(); }
ByteView ElfImage::bytes() const { return state_->bytes; }
std::vector<FileRange> ElfImage::analysis_extents() const { return merged(state_->headers.needed); }

Architecture ElfImage::architecture() const {
  const ElfHeaders& headers = state_->headers;
  if (!headers.is_little_endian_64) return Architecture::Unknown;
  if (headers.machine == EM_X86_64) return Architecture::X86_64;
  return headers.machine == EM_AARCH64 ? Architecture::AArch64 : Architecture::Unknown;
}

std::string ElfImage::machine_name() const {
  const ElfHeaders& headers = state_->headers;
  switch (headers.machine) {
    case EM_X86_64:
      return headers.is_little_endian_64 ? "x86-64" : "x32";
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
      return fmt::format("ELF machine {}", headers.machine);
  }
}

bool ElfImage::is_position_independent() const { return state_->headers.position_independent; }
ElfAddress ElfImage::entry_point() const { return state_->headers.entry_point; }
std::span<const Section> ElfImage::sections() const { return state_->headers.sections; }

const Section* ElfImage::section_named(std::string_view name) const {
  const auto found = std::ranges::find(sections(), name, &Section::name);
  return found == sections().end() ? nullptr : &*found;
}

std::optional<ElfRange> ElfImage::program_header(std::uint32_t type) const {
  for (const ProgramHeader& header : state_->headers.others) {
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
