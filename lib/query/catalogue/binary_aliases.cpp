#include "query/catalogue/binary_aliases.h"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/files/path.h"
#include "base/text_fields.h"
#include "binary/elf/dynamic_table.h"
#include "binary/elf/symbols.h"
#include "query/catalogue/binary_choice.h"
#include "query/catalogue/build_code.h"

namespace cfgprof {
namespace {

using Identities = std::set<std::string>;

bool is_program(const Module& module) { return module.kind == ModuleKind::File && !is_library_name(module.name()); }

Result<Identities> programs_run_as(const Database& database, Selection selection, const std::string& command) {
  constexpr std::size_t kMaxCommandBytes = 15;  // the kernel cuts longer names
  const std::string label = command.substr(0, kMaxCommandBytes);
  if (selection.labels.try_emplace("command", label).first->second != label) return Identities{};
  ASSIGN_OR_RETURN(const std::vector<StoredBuild> builds, database->builds(selection));
  Identities found;
  for (const StoredBuild& build : builds) {
    if (build.summary.seen && is_program(build.summary.module)) found.insert(build.summary.module.identity);
  }
  return found;
}

/// The file that a shell would run; empty if there is none.
std::string found_in_path(const std::string& command) {
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder : split_fields(folders != nullptr ? folders : "", ":")) {
    const std::string path = fmt::format("{}/{}", folder, command);
    if (::access(path.c_str(), X_OK) == 0) return real_path(path);
  }
  return {};
}

Identities linked_as(std::span<const StoredBuild> builds, const std::string& name) {
  const std::string in_path = found_in_path(name);
  const auto is_target = [&](const std::string& path) {
    return path.starts_with('/') && (path == in_path || path == real_path(path.substr(0, path.rfind('/') + 1) + name));
  };
  // A hard link, or a container's copy of the program, has another path but the same build-id.
  const std::string build_id =
      ElfImage::open(in_path).map([](const ElfImage& image) { return image.build_id(); }).value_or("");
  Identities found;
  for (const StoredBuild& build : builds) {
    const Module& module = build.summary.module;
    if (std::ranges::any_of(build.paths, is_target) || (!build_id.empty() && module.build_id == build_id))
      found.insert(module.identity);
  }
  return found;
}

/// Fetching a build's code is slow, so this tries only a few libraries whose file name begins as the soname does.
Identities with_soname(const Database& database, std::span<const StoredBuild> builds, const std::string& name) {
  constexpr int kMaxOpened = 16;
  const std::string_view stem = std::string_view(name).substr(0, name.find(".so"));
  int opened = 0;
  Identities found;
  for (const StoredBuild& build : builds) {
    const Module& module = build.summary.module;
    if (!build.summary.code_stored || is_program(module) || !module.name().starts_with(stem)) continue;
    if (++opened > kMaxOpened) break;
    const Result<ElfImage> image = open_stored_image(database, build);
    const std::optional<std::uint64_t> soname = image ? dynamic_value(*image, DT_SONAME) : std::nullopt;
    if (soname && matches_file_name(string_at(dynamic_bytes(*image, DT_STRTAB, DT_STRSZ), *soname), name))
      found.insert(module.identity);
  }
  return found;
}

}  // namespace

Result<Identities> builds_with_alias(const Database& database, const Selection& selection,
                                     std::span<const StoredBuild> builds, const std::string& name) {
  ASSIGN_OR_RETURN(Identities found, programs_run_as(database, selection, name));
  if (!found.empty() || name.find('/') != std::string::npos) return found;
  found = linked_as(builds, name);
  return found.empty() ? with_soname(database, builds, name) : found;
}

}  // namespace cfgprof
