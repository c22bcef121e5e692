#include "query/catalogue/build_code.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "analysis/recover/ifunc.h"
#include "base/files/audience.h"
#include "base/log.h"
#include "base/text.h"
#include "binary/elf/symbols.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxNamedBuilds = 5;

std::map<ElfAddress, AddedName> symbol_names_in(const ElfImage& debug_file) {
  std::map<ElfAddress, AddedName> names;
  for (const CodeSymbol& symbol : read_code_symbols(debug_file)) {
    if (symbol.name.empty()) continue;
    // Prefer the shortest alias, which is the name in the source: glibc adds others such as __GI_NAME.
    AddedName& name = names[symbol.address];
    if (name.symbol.empty() || symbol.name.size() < name.symbol.size()) name.symbol = symbol.name;
    name.size = std::max(name.size, symbol.size);
  }
  return names;
}

Result<Program> open_and_name(const Catalogue& catalogue, const StoredBuild& build) {
  ASSIGN_OR_RETURN(Program program, open_program(catalogue, build));
  if (program.image().named_functions() || program.image().section_named(".symtab") != nullptr) return program;
  for (const ElfImage& file : open_symbol_files(catalogue, build, program.image()))
    program.add_names(symbol_names_in(file));
  program.add_guessed_names(ifunc_target_names(program));
  return program;
}

}  // namespace

Result<ElfImage> open_stored_image(const Database& database, const StoredBuild& build) {
  ASSIGN_OR_RETURN(std::shared_ptr<LazyBytes> code, database->code(build.summary.module.identity));
  return ElfImage::of_stored_code(std::move(code), build.summary.module, build.code_hash);
}

Result<ElfImage> open_image(const Catalogue& catalogue, const StoredBuild& build) {
  const Module& module = build.summary.module;
  if (module.kind == ModuleKind::Kernel || module.kind == ModuleKind::Jit) {
    ASSIGN_OR_RETURN(std::vector<NamedFunction> functions,
                     catalogue.database()->named_functions(catalogue.query().selection, module.identity));
    if (!functions.empty()) return ElfImage::of_named_functions(module, std::move(functions));
  }
  const std::optional<BinaryChoice::File>& given = catalogue.given_file();
  if (given && module.kind != ModuleKind::Jit && !is_time_only(module) &&
      (module.is_provisional() ? given->supplies_provisional : is_copy_of(build, given->module, given->code_hash))) {
    // Prefer the larger of two copies of a build: it is the one with symbols.
    ASSIGN_OR_RETURN(ElfImage image, ElfImage::open(given->module.path));
    if (image.file_size() >= build.file_size) return image;
  }
  if (build.summary.code_stored) return open_stored_image(catalogue.database(), build);
  if (is_time_only(module)) return fail("{} is only a total of time, with no code, so it has no graphs", module.path);
  if (module.kind != ModuleKind::File) return fail("{} is not code from a file, so it has no graphs", module.path);
  for (const std::string& path : build.paths) {
    Result<ElfImage> found = ElfImage::open(path);
    if (!found || !is_copy_of(build, found->module(), found->code_hash())) continue;
    note_shown_file(path);
    return found;
  }
  if (given && !module.is_provisional()) {
    return fail("the code of {} is not in the database, and --binary {} is another build; give a file of build {}",
                module.path, given->module.path, id_of(module));
  }
  return fail("the code of {} is not in the database; give that file with --binary", module.path);
}

Result<Program> open_program(const Catalogue& catalogue, const StoredBuild& build) {
  return open_image(catalogue, build).and_then(Program::open);
}

std::vector<ElfImage> open_symbol_files(const Catalogue& catalogue, const StoredBuild& build, const ElfImage& image) {
  std::vector<ElfImage> files;
  if (image.named_functions() || image.section_named(".symtab") != nullptr) return files;
  const auto add = [&](const std::string& path) {
    if (Result<ElfImage> file = ElfImage::open(path, ElfUse::SectionsOnly)) files.push_back(std::move(*file));
  };
  const DebugSearch& search = catalogue.query().debug;
  for (const std::string& path : find_symbol_files(image, build.paths, search)) add(path);
  if (!files.empty() || !build.has_debug_extract) return files;
  if (const std::optional<StoredLines> stored = search.find_stored_lines(image)) add(stored->path());
  return files;
}

Result<Program> open_named_program(const Catalogue& catalogue, const StoredBuild& build) {
  return catalogue.programs().program_of(build.summary.module.identity,
                                         [&] { return open_and_name(catalogue, build); });
}

Result<DebugInfo> open_debug_info(const ElfImage& image, std::span<const std::string> paths,
                                  const DebugSearch& search) {
  if (image.named_functions()) return DebugInfo(image.named_functions());
  std::optional<StoredLines> stored = search.find_stored_lines ? search.find_stored_lines(image) : std::nullopt;
  Result<DebugFile> file = find_debug_file(image, paths, search, stored ? &*stored : nullptr);
  if (file) return DebugInfo(DwarfLines(std::move(*file)), std::move(stored));
  if (stored && stored->has_positions()) return DebugInfo(std::move(*stored));
  if (std::optional<GoLines> lines = GoLines::find(image, paths)) return DebugInfo(std::move(*lines));
  return Failure(file.error());
}

void UnreadableBuilds::add(const StoredBuild& build, const Error& why) {
  const Module& module = build.summary.module;
  if (module.kind != ModuleKind::File && !build.summary.code_stored) return;
  if (++count_ <= kMaxNamedBuilds)
    named_ += fmt::format("\n  {}: {}", printable(module.name()), printable(why.message));
}

std::string UnreadableBuilds::lines() const {
  return count_ > kMaxNamedBuilds ? fmt::format("{}\n  and {} more builds", named_, count_ - kMaxNamedBuilds) : named_;
}

void UnreadableBuilds::warn() const {
  // One command may go through the builds several times, as for its list and then for its findings.
  static std::mutex mutex;
  static std::string last;
  const std::scoped_lock lock(mutex);
  if (count_ == 0 || lines() == last) return;
  last = lines();
  log_warning("some samples cannot be attributed to functions:{}", last);
}

}  // namespace cfgprof
