#include "query/catalogue/binary_choice.h"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/files/path.h"
#include "base/log.h"
#include "base/text.h"
#include "binary/elf/elf_image.h"
#include "model/code/build_names.h"
#include "query/catalogue/binary_aliases.h"

namespace cfgprof {
namespace {

bool has_build_id(const Module& module, const std::string& start) {
  constexpr std::size_t kMinDigits = 4;
  return start.size() >= kMinDigits && ::strncasecmp(id_of(module).c_str(), start.c_str(), start.size()) == 0;
}

/// The builds that tables call `typed`, in the forms "app@3f9a61c0" and "app@unknown-1".
std::set<std::string> builds_shown_as(std::span<const StoredBuild> builds, const std::string& typed) {
  std::vector<Module> sampled;
  for (const StoredBuild& build : builds) {
    if (build.summary.seen) sampled.push_back(build.summary.module);
  }
  const BuildNames names(sampled);
  const std::size_t at = typed.rfind('@');
  std::set<std::string> identities;
  for (const StoredBuild& build : builds) {
    const Module& module = build.summary.module;
    const bool has_name_and_id =
        at != std::string::npos && module.name() == typed.substr(0, at) && has_build_id(module, typed.substr(at + 1));
    if (has_name_and_id || names(module) == typed) identities.insert(module.identity);
  }
  return identities;
}

/// For an option that is no path, file name or build-id of any build.
Result<> choose_by_other_name(const Query& query, const Database& database, std::span<const StoredBuild> builds,
                              BinaryChoice& choice) {
  choice.identities = choice.exact_identities = builds_shown_as(builds, *query.binary);
  if (lower_case(*query.binary) == "kernel") choice.identities = kernels_among(builds);
  if (choice.identities.empty() && !builds.empty()) {
    ASSIGN_OR_RETURN(choice.identities, builds_with_alias(database, query.selection, builds, *query.binary));
  }
  return {};
}

}  // namespace

bool matches_file_name(std::string_view file_name, std::string_view typed) {
  return file_name == typed ||
         (is_library_name(file_name) && file_name.starts_with(typed) && file_name[typed.size()] == '.');
}

bool is_copy_of(const StoredBuild& build, const Module& file, const std::string& code_hash) {
  const std::string& identity = build.summary.module.identity;
  if (identity == identity_from_content(code_hash)) return true;
  return identity == file.identity && (build.code_hash.empty() || build.code_hash == code_hash);
}

std::string build_listing(std::span<const StoredBuild> builds) {
  constexpr std::size_t kMaxListed = 20;
  const std::span<const StoredBuild> listed = builds.first(std::min(builds.size(), kMaxListed));
  const auto short_id = [](const StoredBuild& build) { return short_id_of(build.summary.module); };
  std::string text;
  for (const StoredBuild& build : listed) {
    const Module& module = build.summary.module;
    // Show whole ids where the prefixes are equal: BOLT changes only the last bit of a build-id.
    const std::string id = std::ranges::count(listed, short_id(build), short_id) > 1 ? id_of(module) : short_id(build);
    text += fmt::format("\n  {:12}  {:>8} {:7}  {}", printable(id), build.summary.samples,
                        build.summary.samples == 1 ? "sample" : "samples", printable(module.path));
  }
  if (builds.size() > kMaxListed)
    text += fmt::format("\n  and {} more; see `cfgprof list builds`", builds.size() - kMaxListed);
  return text;
}

std::set<std::string> kernels_among(std::span<const StoredBuild> builds) {
  std::set<std::string> identities;
  for (const StoredBuild& build : builds) {
    if (build.summary.module.kind == ModuleKind::Kernel) identities.insert(build.summary.module.identity);
  }
  return identities;
}

Result<BinaryChoice> choose_binary(const Query& query, const Database& database, std::span<const StoredBuild> builds) {
  BinaryChoice choice;
  if (!query.binary) return choice;
  const std::string& typed = *query.binary;
  std::error_code error;
  // The file may be gone.
  const std::string resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(typed, error), error);
  const Result<ElfImage> image = ElfImage::open(resolved);
  std::optional<BinaryChoice::File>& file = choice.file;
  const auto is_copy = [&](const StoredBuild& build) {
    return file && is_copy_of(build, file->module, file->code_hash);
  };
  if (image) {
    file = {image->module(), image->code_hash()};
    file->supplies_provisional =
        std::ranges::none_of(builds, [&](const StoredBuild& build) { return build.summary.seen && is_copy(build); });
  }

  for (const StoredBuild& build : builds) {
    const Module& module = build.summary.module;
    const bool is_supplied = file && file->supplies_provisional && module.is_provisional();
    const auto matches_path = [&](const std::string& path) {
      return path == typed || path == resolved || matches_file_name(file_name(path), typed) ||
             (is_supplied && file_name(path) == file_name(typed));
    };
    const bool is_exact = has_build_id(module, typed) || is_copy(build);
    if (is_exact || std::ranges::any_of(build.paths, matches_path)) choice.identities.insert(module.identity);
    if (is_exact && build.summary.seen) choice.exact_identities.insert(module.identity);
  }

  if (choice.identities.empty()) RETURN_IF_ERROR(choose_by_other_name(query, database, builds, choice));

  const bool exists = ::access(resolved.c_str(), F_OK) == 0;
  const bool is_path = typed.find('/') != std::string::npos;
  if (!builds.empty() && choice.identities.empty()) {
    const std::string why = !image && (exists || is_path) ? fmt::format(" ({})", image.error().message) : "";
    return fail("{} holds no build that matches --binary {}{}; it holds:{}", query.database, printable(typed), why,
                build_listing(builds));
  }
  if (!image && exists && is_path) log_warning("--binary selects by its path alone: {}", image.error().message);
  return choice;
}

Result<std::optional<std::string>> unique_command_of(const BinaryChoice& choice, std::span<const StoredBuild> builds,
                                                     std::span<const StoredRun> runs, const Selection& selection,
                                                     const Database& database) {
  std::set<std::string> commands;
  std::set<std::string> present;  // includes programs that ran without being sampled
  for (const StoredRun& run : runs) {
    if (selection.omitted.runs.contains(run.name)) continue;
    for (const StoredRun::Part& part : run.parts) {
      present.insert(part.identity);
      if (choice.identities.contains(part.identity)) commands.insert(part.command);
    }
  }
  std::vector<const Module*> modules;
  for (const StoredBuild& build : builds) {
    if (build.summary.seen || present.contains(build.summary.module.identity)) modules.push_back(&build.summary.module);
  }
  const auto is_match = [&](const Module* module) { return choice.identities.contains(module->identity); };
  if (std::ranges::count_if(modules, is_match) != 1) return std::nullopt;
  const Module& program = **std::ranges::find_if(modules, is_match);
  const bool name_is_shared = std::ranges::count(modules, program.name(), &Module::name) > 1;
  if (program.kind != ModuleKind::File || is_library_name(program.name()) || name_is_shared) return std::nullopt;

  ASSIGN_OR_RETURN(const std::vector<LabelSummary> labels, database->labels(selection, std::vector{program.identity}));
  for (const LabelSummary& label : labels) {
    if (label.key == "command") commands.insert(label.value);
  }
  return commands.size() == 1 && !commands.contains("") ? std::optional(*commands.begin()) : std::nullopt;
}

}  // namespace cfgprof
