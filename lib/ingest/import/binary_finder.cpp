#include "ingest/import/binary_finder.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/clocks.h"
#include "base/files/path.h"
#include "binary/debug/debug_search.h"
#include "collect/process/file_identity.h"

namespace cfgprof {
namespace {

constexpr std::size_t kPerfBuildIdDigits = 40;

/// perf pads a short build-id with zeros, and truncates a long one.
bool same_build(const std::string& recorded, const std::string& of_file) {
  return !of_file.empty() &&
         identity_from_build_id(recorded) == identity_from_build_id(of_file.substr(0, kPerfBuildIdDigits));
}

/// A separate debug file has the build-id and the headers of its binary, but none of the code.
bool has_code(const ElfImage& image) {
  const auto is_empty_text = [](const Section& section) {
    return section.name == ".text" && section.type == SHT_NOBITS;
  };
  const auto is_code = [](const LoadSegment& segment) { return segment.executable && segment.size > 0; };
  return std::ranges::any_of(image.segments(), is_code) && std::ranges::none_of(image.sections(), is_empty_text);
}

struct OpenBinary {
  ElfImage image;
  FileDescriptor file;
};

Result<OpenBinary> open_binary(const std::string& path) {
  ASSIGN_OR_RETURN(FileDescriptor file, open_regular_file(path));
  ASSIGN_OR_RETURN(ElfImage image, ElfImage::open(FileDescriptor(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0)), path));
  if (!has_code(image)) return fail("{} holds no code; name the binary itself, not its debug file", path);
  return OpenBinary{std::move(image), std::move(file)};
}

bool is_unchanged_since(const FileDescriptor& file, Timestamp time) {
  struct stat status{};
  return ::fstat(file.get(), &status) == 0 && Timestamp(to_duration(status.st_mtim)) <= time;
}

}  // namespace

bool BinaryFinder::Given::has_name_of(const RecordedModule& module) const {
  const std::string_view name = file_name(module.path);
  return module.kind == ModuleKind::File && (name == file_name(path) || name == file_name(real_path));
}

bool BinaryFinder::Given::matches(const RecordedModule& module, std::span<const RecordedModule> all) const {
  if (!module.build_id.empty()) return same_build(module.build_id, build_id);
  if (!has_name_of(module)) return false;
  // A matching name is the weakest evidence, so it does not count if another module has this file's path or build-id.
  return module.path == real_path || std::ranges::none_of(all, [&](const RecordedModule& other) {
           return other.path == real_path || (!other.build_id.empty() && same_build(other.build_id, build_id));
         });
}

Result<BinaryFinder> BinaryFinder::open(std::span<const std::string> given_paths) {
  BinaryFinder finder;
  for (const std::string& path : given_paths) {
    ASSIGN_OR_RETURN(const OpenBinary binary, open_binary(path));
    finder.given_.push_back({path, real_path(path), binary.image.build_id()});
  }
  return finder;
}

std::optional<FoundBinary> BinaryFinder::find(const RecordedModule& module, std::span<const RecordedModule> all,
                                              Timestamp recorded) {
  FileDescriptor file = open_file_of(module, all, recorded);
  if (!file.is_open()) return std::nullopt;
  const Result<ElfImage> image = ElfImage::open(FileDescriptor(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0)), module.path);
  return image ? std::optional(FoundBinary{outline_file(*image), std::move(file)}) : std::nullopt;
}

FileDescriptor BinaryFinder::open_file_of(const RecordedModule& module, std::span<const RecordedModule> all,
                                          Timestamp recorded) {
  if (module.kind != ModuleKind::File && module.kind != ModuleKind::Vdso) return {};
  for (Given& given : given_) {
    if (!given.matches(module, all)) continue;
    Result<OpenBinary> binary = open_binary(given.path);
    if (!binary) continue;
    given.used = true;
    return std::move(binary->file);
  }
  if (!module.build_id.empty()) {
    std::vector<std::string> spellings{module.build_id};
    if (module.build_id.size() < kPerfBuildIdDigits)
      spellings.emplace_back(module.build_id).resize(kPerfBuildIdDigits, '0');
    for (const std::string& path : binary_candidates(module.path, spellings)) {
      Result<OpenBinary> binary = open_binary(path);
      if (binary && same_build(module.build_id, binary->image.build_id())) return std::move(binary->file);
    }
  } else if (module.file.inode != 0 && module.path.starts_with('/')) {
    Result<OpenBinary> binary = open_binary(module.path);
    if (binary && is_recorded_file(binary->file, module.file) && is_unchanged_since(binary->file, recorded)) {
      return std::move(binary->file);
    }
  }
  return {};
}

std::vector<std::string> BinaryFinder::unused_warnings(std::span<const RecordedModule> all) const {
  std::vector<std::string> warnings;
  for (const Given& given : given_) {
    const auto is_same_and_used = [&](const Given& other) { return other.used && other.real_path == given.real_path; };
    if (std::ranges::any_of(given_, is_same_and_used)) continue;
    const auto other_build = std::ranges::find_if(all, [&](const RecordedModule& module) {
      return given.has_name_of(module) && !module.build_id.empty() && !same_build(module.build_id, given.build_id);
    });
    warnings.push_back(
        other_build == all.end()
            ? fmt::format("--binary {} is not used: no sampled file that is still missing has its build-id or name",
                          given.path)
            : fmt::format("--binary {} is not used: its build-id is {}, but {} was recorded with {}", given.path,
                          given.build_id.empty() ? "missing" : given.build_id, other_build->path,
                          other_build->build_id));
  }
  return warnings;
}

}  // namespace cfgprof
