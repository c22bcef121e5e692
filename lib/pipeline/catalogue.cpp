#include "pipeline/catalogue.h"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "model/text.h"
#include "store/sqlite_reader.h"

namespace cfgprof {
namespace {

/// Typical rates. They matter only where one selection mixes units.
double nanoseconds_per(PeriodUnit unit) {
  switch (unit) {
    case PeriodUnit::Cycles:
      return 0.33;
    case PeriodUnit::Instructions:
      return 0.2;
    case PeriodUnit::TakenBranches:
      return 2;
    case PeriodUnit::Time:
    case PeriodUnit::Branches:
    case PeriodUnit::OtherEvents:
      break;
  }
  return 1;
}

double time_of(const StoredBuild& build) {
  double time = 0;
  for (const Exposure& exposure : build.exposures) time += exposure.weight * nanoseconds_per(exposure.source.unit);
  return time;
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// "libc.so.6" is also called "libc.so" and "libc".
bool is_called(std::string_view name, std::string_view wanted) {
  return name == wanted || (name.starts_with(wanted) && name[wanted.size()] == '.' && name.find(".so") != name.npos);
}

/// The build-id, or the hash that stands in for it.
std::string id_of(const Module& module) {
  if (!module.build_id.empty() || module.is_provisional()) return module.build_id;
  return module.identity.substr(module.identity.find(':') + 1);
}

bool has_build_id(const Module& module, const std::string& start) {
  constexpr std::size_t kShortest = 4;
  return start.size() >= kShortest && ::strncasecmp(id_of(module).c_str(), start.c_str(), start.size()) == 0;
}

std::string listing(std::span<const StoredBuild> builds) {
  constexpr std::size_t kMost = 20;
  std::string text;
  for (const StoredBuild& build : builds.first(std::min(builds.size(), kMost))) {
    const Module& module = build.summary.module;
    text += fmt::format("\n  {:12.12}  {:>8} samples  {}", printable(id_of(module)), build.summary.samples,
                        printable(module.path));
  }
  if (builds.size() > kMost) text += fmt::format("\n  and {} more; see `cfgprof list builds`", builds.size() - kMost);
  return text;
}

}  // namespace

Result<std::unique_ptr<EvidenceReader>> open_database(const std::string& database) {
  if (::access(database.c_str(), F_OK) != 0 && errno == ENOENT) {
    return fail("there is no database {}; make one with `cfgprof record -- COMMAND`, or name one with --db", database);
  }
  return open_sqlite_reader(database);
}

Result<Catalogue> Catalogue::open(Query query) {
  ASSIGN_OR_RETURN(auto reader, open_database(query.database));
  Catalogue catalogue(std::move(query), std::move(reader));
  ASSIGN_OR_RETURN(catalogue.builds_, catalogue.reader_->builds(catalogue.query_.selection));
  for (const StoredBuild& build : catalogue.builds_) catalogue.total_time_ += time_of(build);
  std::ranges::stable_sort(catalogue.builds_, std::greater(), [](const StoredBuild& build) {
    return std::pair(build.summary.seen.has_value(), time_of(build));
  });
  if (const auto& binary = catalogue.query_.binary) RETURN_IF_ERROR(catalogue.keep_matching_binary(*binary));
  return catalogue;
}

Result<> Catalogue::keep_matching_binary(const std::string& binary) {
  const std::string resolved = real_path(binary);
  if (const Result<ElfImage> image = ElfImage::open(resolved)) given_file_ = image->module();

  const auto matches = [&](const StoredBuild& build) {
    const Module& module = build.summary.module;
    if (has_build_id(module, binary) || (given_file_ && given_file_->identity == module.identity)) return true;
    return std::ranges::any_of(build.paths, [&](const std::string& path) {
      const bool binds = given_file_ && module.is_provisional() && file_name(path) == file_name(binary);
      return binds || path == binary || path == resolved || is_called(file_name(path), binary);
    });
  };
  if (!builds_.empty() && std::ranges::none_of(builds_, matches)) {
    return fail("{} holds no build that matches --binary {}; it holds:{}", query_.database, printable(binary),
                listing(builds_));
  }
  std::erase_if(builds_, std::not_fn(matches));
  return {};
}

std::span<const StoredBuild> Catalogue::sampled_builds() const {
  return {builds_.begin(), std::ranges::find_if(builds_, [](const StoredBuild& build) { return !build.summary.seen; })};
}

Result<> Catalogue::require_samples() const {
  if (!sampled_builds().empty()) return {};
  if (!builds_.empty() && (!query_.selection.takes_all() || query_.binary)) {
    return fail(
        "no samples in {} match the selection; `cfgprof list builds` and `cfgprof list labels` show what it holds",
        query_.database);
  }
  return fail("{} holds no samples; record some with `cfgprof record -- COMMAND`", query_.database);
}

Result<const StoredBuild*> Catalogue::only_sampled_build() const {
  RETURN_IF_ERROR(require_samples());
  const std::span<const StoredBuild> sampled = sampled_builds();
  if (sampled.size() == 1) return sampled.data();
  return fail("the selection holds {} builds; choose one with --binary and its build-id, name or path:{}",
              sampled.size(), listing(sampled));
}

double Catalogue::share_of(const Source& source, double weight) const {
  return total_time_ > 0 ? std::min(weight * nanoseconds_per(source.unit) / total_time_, 1.0) : 0;
}

double Catalogue::share_of(const StoredBuild& build) const {
  return total_time_ > 0 ? time_of(build) / total_time_ : 0;
}

Result<Evidence> Catalogue::evidence(const StoredBuild& build, EvidenceDetail detail) const {
  return reader_->evidence(query_.selection, build.summary.module.identity, detail);
}

Result<ElfImage> Catalogue::image(const StoredBuild& build) const {
  const Module& module = build.summary.module;
  if (given_file_ && (given_file_->identity == module.identity || module.is_provisional())) {
    // Of two copies of a build the larger has the symbols.
    ASSIGN_OR_RETURN(ElfImage given, ElfImage::open(given_file_->path));
    if (given.file_size() >= build.file_size) return given;
  }
  if (build.summary.code_stored) {
    ASSIGN_OR_RETURN(FileDescriptor code, reader_->code(module.identity));
    return ElfImage::open(std::move(code), module.path);
  }
  if (module.kind != ModuleKind::File) return fail("{} is not code from a file, so it has no graphs", module.path);
  for (const std::string& path : build.paths) {
    Result<ElfImage> found = ElfImage::open(path);
    if (found && found->module().identity == module.identity) return found;
  }
  return fail("the code of {} is not in the database; give that file with --binary", module.path);
}

Result<Program> Catalogue::program(const StoredBuild& build) const { return image(build).and_then(Program::open); }

Result<std::vector<LabelSummary>> Catalogue::labels() const {
  std::vector<std::string> identities;
  for (const StoredBuild& build : sampled_builds()) identities.push_back(build.summary.module.identity);
  return reader_->labels(query_.selection, identities);
}

std::vector<SourceKind> sources_of(std::span<const StoredBuild> builds) {
  std::set<SourceKind> kinds;
  for (const StoredBuild& build : builds) {
    for (const Exposure& exposure : build.exposures) kinds.insert(exposure.source.kind);
  }
  return {kinds.begin(), kinds.end()};
}

}  // namespace cfgprof
