#include "query/catalogue/catalogue.h"

#include <fnmatch.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/files/audience.h"
#include "base/files/path.h"
#include "base/log.h"
#include "base/text.h"
#include "query/catalogue/event_choice.h"
#include "query/catalogue/locked_reader.h"
#include "query/catalogue/replaced_runs.h"
#include "storage/clickhouse/fleet_reader.h"
#include "storage/sqlite/sqlite_reader.h"

namespace cfgprof {
namespace {

/// Whether a file with this identity and code is one of that build.
bool is_copy_of(const StoredBuild& build, const Module& file, const std::string& code_hash) {
  const std::string& identity = build.summary.module.identity;
  if (identity == identity_from_content(code_hash)) return true;
  return identity == file.identity && (build.code_hash.empty() || build.code_hash == code_hash);
}

bool is_provisional(const StoredBuild& build) { return build.summary.module.is_provisional(); }

bool is_code(const StoredBuild& build) { return !is_time_only(build.summary.module); }

/// Shows how the times were read, and why they miss.
std::string times_text(const Selection& selection, const std::vector<StoredBuild>& everything) {
  std::optional<TimeRange> held;
  for (const StoredBuild& build : everything) {
    if (build.summary.seen) held = covering(held, *build.summary.seen);
  }
  if (!held) return {};
  std::string text;
  if (const auto& since = selection.since) {
    text += fmt::format("\n  --since is {}{}", iso_time(*since),
                        *since > std::chrono::system_clock::now() ? ", which is still to come" : "");
  }
  if (selection.until) text += "\n  --until is " + iso_time(*selection.until);
  return text + fmt::format("\n  its samples are from {} to {}", iso_time(held->start), iso_time(held->end));
}

bool has_build_id(const Module& module, const std::string& start) {
  constexpr std::size_t kShortest = 4;
  return start.size() >= kShortest && ::strncasecmp(id_of(module).c_str(), start.c_str(), start.size()) == 0;
}

std::string listing(std::span<const StoredBuild> builds) {
  constexpr std::size_t kMost = 20;
  constexpr std::size_t kShortId = 12;
  const std::span<const StoredBuild> listed = builds.first(std::min(builds.size(), kMost));
  const auto short_id = [](const StoredBuild& build) { return id_of(build.summary.module).substr(0, kShortId); };
  std::string text;
  for (const StoredBuild& build : listed) {
    const Module& module = build.summary.module;
    // BOLT changes only the last bit of a build-id.
    const std::string id = std::ranges::count(listed, short_id(build), short_id) > 1 ? id_of(module) : short_id(build);
    text += fmt::format("\n  {:12}  {:>8} {:7}  {}", printable(id), build.summary.samples,
                        build.summary.samples == 1 ? "sample" : "samples", printable(module.path));
  }
  if (builds.size() > kMost) text += fmt::format("\n  and {} more; see `cfgprof list builds`", builds.size() - kMost);
  return text;
}

/// As `db:8123/fleet`, and unlike `run-14:30.db`.
bool resembles_server(const std::string& name) {
  return ::fnmatch("+([!/]):[0-9][0-9]+([0-9])?(/*)", name.c_str(), FNM_EXTMATCH) == 0;
}

}  // namespace

bool is_called(std::string_view file_name, std::string_view typed) {
  return file_name == typed ||
         (is_library_name(file_name) && file_name.starts_with(typed) && file_name[typed.size()] == '.');
}

Result<std::unique_ptr<EvidenceReader>> open_database(const std::string& database) {
  if (is_url(database)) return access_from_environment(database).and_then(open_fleet_reader);
  if (::access(database.c_str(), F_OK) != 0 && errno == ENOENT) {
    if (resembles_server(database)) {
      return fail("there is no database {}; a server's URL begins with http:// or https://", database);
    }
    return fail("there is no database {}; make one with `cfgprof record -- COMMAND`, or name one with --db", database);
  }
  ASSIGN_OR_RETURN(auto reader, open_sqlite_reader(database));
  return std::make_unique<LockedReader>(std::move(reader));
}

Result<Catalogue> Catalogue::open(Query query) {
  ASSIGN_OR_RETURN(auto reader, open_database(query.database));
  Catalogue catalogue(std::move(query), std::move(reader));
  RETURN_IF_ERROR(catalogue.load());
  return catalogue;
}

Result<> Catalogue::load() {
  Selection& selection = query_.selection;
  selection.omitted = {};
  ASSIGN_OR_RETURN(builds_, reader_->builds(selection));
  sort_builds();
  Matches matches;
  if (query_.binary) {
    ASSIGN_OR_RETURN(matches, match_binary(*query_.binary));
  }

  ASSIGN_OR_RETURN(std::vector<StoredRun> runs, reader_->local_runs(selection));
  if (query_.event || !query_.all_events) RETURN_IF_ERROR(omit_other_events(matches, runs));
  if (!query_.all_runs && !selection.since && !selection.until) omit_replaced_runs(matches, runs);
  if (!selection.omitted.empty()) {
    ASSIGN_OR_RETURN(builds_, reader_->builds(selection));
  }
  if (query_.binary && query_.with_its_kernel_time) {
    ASSIGN_OR_RETURN(const std::optional<std::string> command, own_command(matches, runs));
    if (command) {
      selection.labels["command"] = *command;
      ASSIGN_OR_RETURN(builds_, reader_->builds(selection));
      matches.all.insert({kernel_module().identity, unsampled_module().identity});
      has_its_kernel_time_ = true;
    }
  }
  measure_ = measure_of(measure_.event, builds_);
  sort_builds();

  std::vector<Module> sampled;
  for (const StoredBuild& build : sampled_builds()) {
    total_ += amount_of(build);
    sampled.push_back(build.summary.module);
  }
  names_ = BuildNames(sampled);
  if (query_.binary) {
    std::erase_if(builds_,
                  [&](const StoredBuild& build) { return !matches.all.contains(build.summary.module.identity); });
  }
  return {};
}

void Catalogue::sort_builds() {
  std::ranges::stable_sort(builds_, std::greater(), [&](const StoredBuild& build) {
    return std::pair(build.summary.seen.has_value(), amount_of(build));
  });
}

Result<> Catalogue::omit_other_events(const Matches& matches, std::vector<StoredRun>& runs) {
  std::vector<StoredBuild> wanted;
  std::ranges::copy_if(builds_, std::back_inserter(wanted),
                       [&](const StoredBuild& build) { return matches.all.contains(build.summary.module.identity); });
  Omissions& omitted = query_.selection.omitted;
  ASSIGN_OR_RETURN(EventChoice choice, choose_events(query_.event, builds_, wanted, runs, omitted));
  measure_.event = std::move(choice.event);
  other_events_ = std::move(choice.others);
  if (!query_.event && !other_events_.empty()) notes_.push_back(other_events_note(other_events_));
  for (StoredRun& run : runs) {
    std::erase_if(run.parts,
                  [&](const StoredRun::Part& part) { return omitted.events.contains(event_of(part.source)); });
  }
  return {};
}

Result<std::optional<std::string>> Catalogue::own_command(const Matches& matches,
                                                          std::span<const StoredRun> runs) const {
  std::set<std::string> commands;
  std::set<std::string> present;  // also programs that ran without a sample
  for (const StoredRun& run : runs) {
    if (query_.selection.omitted.runs.contains(run.name)) continue;
    for (const StoredRun::Part& part : run.parts) {
      present.insert(part.identity);
      if (matches.all.contains(part.identity)) commands.insert(part.command);
    }
  }
  std::vector<const Module*> modules;
  for (const StoredBuild& build : builds_) {
    if (build.summary.seen || present.contains(build.summary.module.identity)) modules.push_back(&build.summary.module);
  }
  const auto is_match = [&](const Module* module) { return matches.all.contains(module->identity); };
  if (std::ranges::count_if(modules, is_match) != 1) return std::nullopt;
  const Module& program = **std::ranges::find_if(modules, is_match);
  const bool has_namesake = std::ranges::count(modules, program.name(), &Module::name) > 1;
  if (program.kind != ModuleKind::File || is_library_name(program.name()) || has_namesake) return std::nullopt;

  ASSIGN_OR_RETURN(const std::vector<LabelSummary> labels, reader_->labels(query_.selection, {program.identity}));
  for (const LabelSummary& label : labels) {
    if (label.key == "command") commands.insert(label.value);
  }
  return commands.size() == 1 && !commands.contains("") ? std::optional(*commands.begin()) : std::nullopt;
}

void Catalogue::omit_replaced_runs(const Matches& matches, std::span<const StoredRun> runs) {
  std::vector<ReplacedRun> missed;
  for (const ReplacedRun& each :
       find_replaced_runs(runs, builds_, matches.exact.empty() ? matches.all : matches.exact)) {
    query_.selection.omitted.runs.insert(each.run->name);
    const auto is_wanted = [&](const StoredRun::Part& part) { return matches.all.contains(part.identity); };
    if (!query_.binary || std::ranges::any_of(each.run->parts, is_wanted)) missed.push_back(each);
  }
  if (missed.empty()) return;
  notes_.push_back(replaced_runs_note(missed));
  std::set<std::string> listed;
  for (const ReplacedRun& each : missed) {
    if (listed.insert(each.rebuilt->summary.module.identity).second) replaced_builds_.push_back(each.rebuilt->summary);
  }
}

Result<Catalogue::Matches> Catalogue::match_binary(const std::string& binary) {
  const std::string resolved = real_path(binary);
  const Result<ElfImage> image = ElfImage::open(resolved);
  if (image) given_file_ = {image->module(), image->code_hash()};
  const auto is_given = [&](const StoredBuild& build) {
    return given_file_ && is_copy_of(build, given_file_->module, given_file_->code_hash);
  };
  if (given_file_) given_file_->binds = std::ranges::none_of(sampled_builds(), is_given);

  const auto matches = [&](const StoredBuild& build) {
    if (has_build_id(build.summary.module, binary) || is_given(build)) return true;
    return std::ranges::any_of(build.paths, [&](const std::string& path) {
      const bool binds =
          given_file_ && given_file_->binds && is_provisional(build) && file_name(path) == file_name(binary);
      return binds || path == binary || path == resolved || is_called(file_name(path), binary);
    });
  };
  const bool exists = ::access(resolved.c_str(), F_OK) == 0;
  const bool is_path = binary.find('/') != std::string::npos;
  if (!builds_.empty() && std::ranges::none_of(builds_, matches)) {
    const std::string why = !image && (exists || is_path) ? fmt::format(" ({})", image.error().message) : "";
    return fail("{} holds no build that matches --binary {}{}; it holds:{}", query_.database, printable(binary), why,
                listing(builds_));
  }
  if (!image && exists && is_path) log_warning("--binary selects by its path alone: {}", image.error().message);
  Matches found;
  for (const StoredBuild& build : builds_) {
    const Module& module = build.summary.module;
    if (matches(build)) found.all.insert(module.identity);
    if (build.summary.seen && (has_build_id(module, binary) || is_given(build))) found.exact.insert(module.identity);
  }
  return found;
}

std::span<const StoredBuild> Catalogue::sampled_builds() const {
  return {builds_.begin(), std::ranges::find_if(builds_, [](const StoredBuild& build) { return !build.summary.seen; })};
}

Result<> Catalogue::require_samples() const {
  if (!sampled_builds().empty()) return {};
  if (!builds_.empty() && (!query_.selection.takes_all() || query_.binary)) {
    const Selection& selection = query_.selection;
    ASSIGN_OR_RETURN(const std::vector<StoredBuild> everything, reader_->builds({}));
    return fail(
        "no samples in {} match the selection; `cfgprof list builds` and `cfgprof list labels` show what it holds{}",
        query_.database, selection.since || selection.until ? times_text(selection, everything) : "");
  }
  if (is_url(query_.database)) return fail("{} holds no samples; no cfgprofd has shipped any yet", query_.database);
  return fail("{} holds no samples; record some with `cfgprof record -- COMMAND`", query_.database);
}

Result<const StoredBuild*> Catalogue::only_sampled_build() const {
  RETURN_IF_ERROR(require_samples());
  std::vector<StoredBuild> sampled;
  std::ranges::copy_if(sampled_builds(), std::back_inserter(sampled), is_code);
  if (sampled.empty()) return fail("no sample fell in a program's code; `cfgprof top` shows where the time went");
  if (sampled.size() == 1) return &*std::ranges::find_if(builds_, is_code);
  const auto real_builds = std::ranges::count_if(sampled, std::not_fn(is_provisional));
  if (real_builds == 1) {
    std::vector<StoredBuild> left_out;
    std::ranges::copy_if(sampled, std::back_inserter(left_out), is_provisional);
    log_warning("samples in code of no known build are left out:{}", listing(left_out));
    return &*std::ranges::find_if(builds_,
                                  [](const StoredBuild& build) { return is_code(build) && !is_provisional(build); });
  }
  return fail("the selection holds {} builds; choose one with --binary and its {}:{}", sampled.size(),
              real_builds == 0 ? "path, and with --since, --until or --label" : "build-id, name or path",
              listing(sampled));
}

double Catalogue::amount_of(const Source& source, double weight) const {
  return cfgprof::amount_of(measure_, source, weight);
}

double Catalogue::amount_of(const StoredBuild& build) const {
  double amount = 0;
  for (const auto& [source, weight] : build.exposures) amount += amount_of(source, weight);
  return amount;
}

double Catalogue::share_of(const Source& source, double weight) const {
  return total_ > 0 ? std::min(amount_of(source, weight) / total_, 1.0) : 0;
}

double Catalogue::share_of(const StoredBuild& build) const { return total_ > 0 ? amount_of(build) / total_ : 0; }

Result<Evidence> Catalogue::evidence(const StoredBuild& build, EvidenceDetail detail) const {
  return reader_->evidence(query_.selection, build.summary.module.identity, detail);
}

Result<Evidence> Catalogue::evidence_in(const CodePart& part, EvidenceDetail detail) const {
  return reader_->evidence_in(query_.selection, part, detail);
}

Result<ElfImage> Catalogue::image(const StoredBuild& build) const {
  const Module& module = build.summary.module;
  if (given_file_ &&
      (module.is_provisional() ? given_file_->binds : is_copy_of(build, given_file_->module, given_file_->code_hash))) {
    // Of two copies of a build the larger has the symbols.
    ASSIGN_OR_RETURN(ElfImage given, ElfImage::open(given_file_->module.path));
    if (given.file_size() >= build.file_size) return given;
  }
  if (build.summary.code_stored) {
    ASSIGN_OR_RETURN(FileDescriptor code, reader_->code(module.identity));
    return ElfImage::open(std::move(code), module.path);
  }
  if (is_time_only(module)) return fail("{} is a total of time, so it has no graphs", module.path);
  if (module.kind != ModuleKind::File) return fail("{} is not code from a file, so it has no graphs", module.path);
  for (const std::string& path : build.paths) {
    Result<ElfImage> found = ElfImage::open(path);
    if (!found || !is_copy_of(build, found->module(), found->code_hash())) continue;
    note_shown_file(path);
    return found;
  }
  if (given_file_ && !module.is_provisional()) {
    return fail("the code of {} is not in the database, and --binary {} is another build; give a file of build {}",
                module.path, given_file_->module.path, id_of(module));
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
