#include "binary/elf/elf_image.h"

#include <endian.h>
#include <gelf.h>
#include <nettle/sha2.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <map>

#include "binary/elf/mini_debug_info.h"

namespace cfgprof {
namespace {

/// Sorts ranges, joins those that touch or overlap, and leaves out the empty ones.
std::vector<FileRange> merged(std::vector<FileRange> ranges) {
  std::ranges::sort(ranges, {}, &FileRange::start);
  std::vector<FileRange> result;
  for (const FileRange& range : ranges) {
    if (range.size() == 0) continue;
    if (!result.empty() && range.start <= result.back().end) {
      result.back().end = std::max(result.back().end, range.end);
    } else {
      result.push_back(range);
    }
  }
  return result;
}

}  // namespace

const NamedFunction* function_in_slot(std::span<const NamedFunction> functions, FileOffset offset) {
  const auto found = std::ranges::lower_bound(functions, slot_holding(offset), {}, &NamedFunction::start);
  return found != functions.end() && found->start == slot_holding(offset) ? &*found : nullptr;
}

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
  RETURN_IF_ERROR(image.adopt(read_elf_headers(image.bytes(), use)));
  return image;
}

Result<ElfImage> ElfImage::of_stored_code(std::shared_ptr<const LazyBytes> code, Module module, std::string code_hash) {
  ElfImage image(module.path, nullptr, 0);
  image.file_ = code->unloaded();
  image.lazy_ = std::move(code);
  RETURN_IF_ERROR(image.adopt(read_elf_headers(*image.lazy_)));
  module.architecture = image.architecture();
  image.known_module_ = std::move(module);
  image.known_code_hash_ = std::move(code_hash);
  return image;
}

Result<> ElfImage::adopt(Result<ElfHeaders> headers) {
  RETURN_IF_ERROR(status());
  if (!headers) return fail("{} {}", path_, headers.error().message);
  headers_ = std::move(*headers);
  if (const Section* section = section_named(MiniDebugInfo::kSectionName)) {
    mini_debug_info_ = std::make_shared<MiniDebugInfo>(section->bytes);
  }
  return {};
}

Result<ElfImage> ElfImage::open(const std::string& path, ElfUse use) {
  ASSIGN_OR_RETURN(FileDescriptor file, open_regular_file(path));
  return open(std::move(file), path, use);
}

ElfImage ElfImage::of_named_functions(Module module, std::vector<NamedFunction> functions) {
  constexpr std::uint64_t kEndOfSlots = std::uint64_t{1} << 63;
  // The list comes from a database, which may be damaged.
  std::erase_if(functions, [](const NamedFunction& each) {
    return each.start != slot_holding(each.start) || raw(each.start) == 0 || raw(each.start) >= kEndOfSlots;
  });
  std::ranges::stable_sort(functions, {}, &NamedFunction::start);
  functions.erase(std::ranges::unique(functions, {}, &NamedFunction::start).begin(), functions.end());

  ElfImage image(module.path, nullptr, 0);
  image.headers_.segments.push_back({.size = kEndOfSlots, .executable = true});
  image.named_ = std::make_shared<const std::vector<NamedFunction>>(std::move(functions));
  image.known_module_ = std::move(module);
  return image;
}

/// The SHA-256, in hex, of the positions of these segments and of their bytes after the headers, which `strip`
/// rewrites. Databases store these hashes, so the definition in docs/internals/storage.md must never change.
/// Drops each page once it is hashed, so that any file needs only a few megabytes of resident memory.
std::string ElfImage::hash_of(std::span<const LoadSegment> parts) const {
  constexpr std::uint64_t kHugePageBytes = std::uint64_t{2} << 20;
  constexpr std::uint64_t kMaxStepBytes = std::uint64_t{1} << 20;
  sha256_ctx hash{};
  sha256_init(&hash);
  const auto add_number = [&](std::uint64_t number) {
    const std::uint64_t little = htole64(number);
    sha256_update(&hash, sizeof little, reinterpret_cast<const std::uint8_t*>(&little));
  };

  add_number(parts.size());
  std::vector<FileRange> held;
  for (const LoadSegment& segment : parts) {
    for (const std::uint64_t number : {raw(segment.offset), raw(segment.address), segment.size}) add_number(number);
    held.push_back({std::max(segment.offset, headers_.end), std::max(segment.offset + segment.size, headers_.end)});
  }
  // Merged, so that a thousand segments over the same bytes cost no more than one.
  for (const FileRange& range : merged(std::move(held))) {
    for (FileRange step{range.start, range.start}; step.end < range.end; step.start = step.end) {
      step.end = step.start + std::min(range.end - step.start, kMaxStepBytes);
      sha256_update(&hash, step.size(), bytes().subspan(raw(step.start)).data());
      // One fault can map a whole huge page, including a part that was already dropped.
      const std::uint64_t start = raw(step.start) - (raw(step.start) % kHugePageBytes);
      madvise(mapping_.get() + start, raw(step.end) - start, MADV_DONTNEED);
    }
  }

  std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(&hash, digest.size(), digest.data());
  return to_hex(digest);
}

Module ElfImage::module() const {
  if (!mapping_) return known_module_;
  return {
      .identity = build_id().empty() ? identity_from_content(hash_of(segments())) : identity_from_build_id(build_id()),
      .path = path(),
      .build_id = build_id(),
      .architecture = architecture()};
}

std::string ElfImage::code_hash() const {
  if (!mapping_) return known_code_hash_;
  std::vector<LoadSegment> code = headers_.segments;
  std::erase_if(code, [](const LoadSegment& segment) { return !segment.executable; });
  return hash_of(code);
}

std::vector<FileRange> ElfImage::analysis_extents() const { return merged(headers_.needed); }

Architecture ElfImage::architecture() const {
  if (named_) return known_module_.architecture;
  return architecture_of_elf(headers_.is_little_endian_64, headers_.machine);
}

std::string ElfImage::machine_name() const {
  if (headers_.machine == EM_X86_64) return headers_.is_little_endian_64 ? "x86-64" : "x32";
  if (headers_.machine == EM_AARCH64) return headers_.is_little_endian_64 ? "AArch64" : "big-endian or ILP32 Arm";
  static const std::map<std::uint16_t, std::string> names{
      {EM_386, "32-bit x86"}, {EM_ARM, "32-bit Arm"},      {EM_RISCV, "RISC-V"},
      {EM_PPC, "PowerPC"},    {EM_PPC64, "PowerPC64"},     {EM_S390, "IBM Z"},
      {EM_MIPS, "MIPS"},      {EM_LOONGARCH, "LoongArch"}, {EM_BPF, "BPF"}};
  const auto found = names.find(headers_.machine);
  return found != names.end() ? found->second : fmt::format("ELF machine {}", headers_.machine);
}

const Section* ElfImage::section_named(std::string_view name) const {
  const auto found = std::ranges::find(sections(), name, &Section::name);
  return found == sections().end() ? nullptr : &*found;
}

std::span<const Section> ElfImage::mini_debug_sections() const {
  return mini_debug_info_ ? mini_debug_info_->sections() : std::span<const Section>();
}

std::optional<ElfRange> ElfImage::program_header(std::uint32_t type) const {
  for (const ProgramHeader& header : headers_.others) {
    if (header.type == type) return header.range;
  }
  return std::nullopt;
}

ByteView ElfImage::bytes_from(ElfAddress address, std::uint64_t max_size) const {
  return loaded(unloaded_from(address, max_size));
}

ByteView ElfImage::unloaded_from(ElfAddress address, std::uint64_t max_size) const {
  if (named_) {
    const FileOffset offset{raw(address)};
    const NamedFunction* function = function_in_slot(*named_, offset);
    if (function == nullptr || !function->code || offset - function->start >= function->code->bytes.size()) return {};
    const ByteView rest = ByteView(function->code->bytes).subspan(offset - function->start);
    return rest.first(std::min(rest.size(), max_size));
  }
  for (const LoadSegment& segment : segments()) {
    const std::uint64_t skipped = address - segment.address;
    if (skipped >= segment.size) continue;
    return file_.subspan(raw(segment.offset) + skipped, std::min(segment.size - skipped, max_size));
  }
  return {};
}

}  // namespace cfgprof
