#include "query/catalogue/catalogue.h"

#include <algorithm>
#include <map>

#include "base/log.h"
#include "base/text.h"
#include "query/catalogue/event_choice.h"
#include "query/catalogue/replaced_runs.h"
#include "storage/clickhouse/access.h"

namespace cfgprof {
namespace {

bool is_provisional(const StoredBuild& build) { return build.summary.module.is_provisional(); }

bool has_code(const StoredBuild& build) { return !is_time_only(build.summary.module); }

/// Shows how --since and --until were understood, next to the times that the database covers.
std::string time_mismatch_text(const Selection& selection, const std::vector<StoredBuild>& everything) {
  const std::optional<TimeRange> stored = window_of(everything);
  if (!stored) return {};
  std::string text;
  if (const auto& since = selection.since) {
    text += fmt::format("\n  --since is {}{}", iso_time(*since),
                        *since > std::chrono::system_clock::now() ? ", which is still to come" : "");
  }
  if (selection.until) text += "\n  --until is " + iso_time(*selection.until);
  return text +
         fmt::format("\n  the database has samples from {} to {}", iso_time(stored->start), iso_time(stored->end));
}

std::vector<std::string> commands_in(std::span<const StoredRun> runs, const Omissions& omitted,
                                     std::uint64_t all_samples) {
  std::map<std::string, std::uint64_t> samples;
  std::uint64_t of_runs = 0;
  for (const StoredRun& run : runs) {
    if (omitted.runs.contains(run.name)) continue;
    for (const StoredRun::Part& part : run.parts) {
      if (!part.command.empty() && part.samples > 0) samples[part.command] += part.samples;
      of_runs += part.samples;
    }
  }
  if (of_runs < all_samples) return {};
  std::vector<std::string> commands;
  commands.reserve(samples.size());
  for (const auto& [command, count] : samples) commands.push_back(command);
  std::ranges::stable_sort(commands, std::greater(), [&](const std::string& each) { return samples.at(each); });
  return commands;
}

/// Finds the stored lines of the builds that have any. The database must outlive the result.
StoredLinesFinder stored_lines_in(EvidenceReader& database, std::vector<StoredBuild> builds) {
  std::erase_if(builds, [](const StoredBuild& build) { return !build.has_debug_extract; });
  return [&database, builds = std::move(builds)](const ElfImage& image) -> std::optional<StoredLines> {
    std::optional<Module> module;
    for (const StoredBuild& build : builds) {
      if (build.summary.module.build_id != image.build_id()) continue;
      if (!module) module = image.module();
      // Different code under one build-id is stored by its hash.
      const std::string& identity = build.summary.module.identity;
      const bool may_be_it = identity == module->identity || identity == identity_from_content(build.code_hash);
      if (!may_be_it || build.code_hash != image.code_hash()) continue;
      Result<std::optional<DebugExtract>> extract = database.debug_extract(identity);
      if (!extract) log_warning(extract.error().message);
      if (extract && *extract) return StoredLines(std::move((*extract)->lines), std::move((*extract)->sections));
    }
    return std::nullopt;
  };
}

}  // namespace

Result<Catalogue> Catalogue::open(Query query) {
  ASSIGN_OR_RETURN(Database database, open_database(query.database));
  Catalogue catalogue(std::move(query), std::move(database));
  RETURN_IF_ERROR(catalogue.load());
  return catalogue;
}

Result<> Catalogue::load() {
  Selection& selection = query_.selection;
  selection.omitted = {};
  ASSIGN_OR_RETURN(builds_, database_->builds(selection));
  query_.debug.find_stored_lines = stored_lines_in(*database_, builds_);
  sort_builds();
  ASSIGN_OR_RETURN(binary_, choose_binary(query_, database_, builds_));

  ASSIGN_OR_RETURN(std::vector<StoredRun> runs, database_->local_runs(selection));
  if (query_.event || !query_.all_events) RETURN_IF_ERROR(omit_other_events(runs));
  if (!query_.all_runs && !selection.since && !selection.until) omit_replaced_runs(runs);
  if (!selection.omitted.empty()) {
    ASSIGN_OR_RETURN(builds_, database_->builds(selection));
  }
  if (query_.binary && query_.with_its_kernel_time) {
    ASSIGN_OR_RETURN(const std::optional<std::string> command,
                     unique_command_of(binary_, builds_, runs, selection, database_));
    if (command) {
      selection.labels["command"] = *command;
      ASSIGN_OR_RETURN(builds_, database_->builds(selection));
      binary_.identities.insert({kernel_module().identity, unsampled_module().identity});
      has_its_kernel_time_ = true;
    }
  }
  measure_ = measure_of(measure_.event, builds_);
  sort_builds();

  std::vector<Module> sampled;
  for (const StoredBuild& build : sampled_builds()) {
    total_ += amount_of(build);
    total_samples_ += build.summary.samples;
    sampled.push_back(build.summary.module);
  }
  names_ = BuildNames(sampled);
  commands_ = commands_in(runs, selection.omitted, total_samples_);
  if (query_.binary) std::erase_if(builds_, [&](const StoredBuild& build) { return !binary_.contains(build); });
  return {};
}

ChosenBuilds Catalogue::chosen_builds() const {
  if (!query_.binary) return std::nullopt;
  std::vector<std::string> identities(builds_.size());
  std::ranges::transform(builds_, identities.begin(),
                         [](const StoredBuild& each) { return each.summary.module.identity; });
  return identities;
}

void Catalogue::sort_builds() {
  std::ranges::stable_sort(builds_, std::greater(), [&](const StoredBuild& build) {
    return std::pair(build.summary.seen.has_value(), amount_of(build));
  });
}

Result<> Catalogue::omit_other_events(std::vector<StoredRun>& runs) {
  std::vector<StoredBuild> wanted;
  std::ranges::copy_if(builds_, std::back_inserter(wanted),
                       [&](const StoredBuild& build) { return binary_.contains(build); });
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

void Catalogue::omit_replaced_runs(std::span<const StoredRun> runs) {
  std::vector<ReplacedRun> missed;  // the omitted runs that the user could have expected to see
  for (const ReplacedRun& each : find_replaced_runs(
           runs, builds_, binary_.exact_identities.empty() ? binary_.identities : binary_.exact_identities)) {
    query_.selection.omitted.runs.insert(each.run->name);
    const auto is_wanted = [&](const StoredRun::Part& part) { return binary_.identities.contains(part.identity); };
    if (!query_.binary || std::ranges::any_of(each.run->parts, is_wanted)) missed.push_back(each);
  }
  if (missed.empty()) return;
  notes_.push_back(replaced_runs_note(missed));
  std::set<std::string> listed;
  for (const ReplacedRun& each : missed) {
    if (listed.insert(each.rebuilt->summary.module.identity).second) replaced_builds_.push_back(each.rebuilt->summary);
  }
}

std::span<const StoredBuild> Catalogue::sampled_builds() const {
  return {builds_.begin(), std::ranges::find_if(builds_, [](const StoredBuild& build) { return !build.summary.seen; })};
}

Result<> Catalogue::require_samples() const {
  if (!sampled_builds().empty()) return {};
  if (!builds_.empty() && (!query_.selection.takes_all() || query_.binary)) {
    const Selection& selection = query_.selection;
    ASSIGN_OR_RETURN(const std::vector<StoredBuild> everything, database_->builds({}));
    return fail(
        "no samples in {} match the selection; `cfgprof list builds` and `cfgprof list labels` show what it holds{}",
        query_.database, selection.since || selection.until ? time_mismatch_text(selection, everything) : "");
  }
  if (is_url(query_.database)) return fail("{} holds no samples; no cfgprofd has shipped any yet", query_.database);
  return fail("{} holds no samples; record some with `cfgprof record -- COMMAND`", query_.database);
}

Result<const StoredBuild*> Catalogue::only_sampled_build() const {
  RETURN_IF_ERROR(require_samples());
  std::vector<StoredBuild> sampled;
  std::ranges::copy_if(sampled_builds(), std::back_inserter(sampled), has_code);
  if (sampled.empty()) return fail("no sample fell in a program's code; `cfgprof top` shows where the time went");
  if (sampled.size() == 1) return &*std::ranges::find_if(builds_, has_code);
  const auto real_builds = std::ranges::count_if(sampled, std::not_fn(is_provisional));
  if (real_builds == 1) {
    std::erase_if(sampled, std::not_fn(is_provisional));
    log_warning("left out the samples in code whose build could not be identified:{}", build_listing(sampled));
    return &*std::ranges::find_if(builds_,
                                  [](const StoredBuild& build) { return has_code(build) && !is_provisional(build); });
  }
  return fail("the selection holds {} builds; choose one with --binary and its {}:{}", sampled.size(),
              real_builds == 0 ? "path, and with --since, --until or --label" : "build-id, name or path",
              build_listing(sampled));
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
  return database_->evidence(query_.selection, build.summary.module.identity, detail);
}

Result<Evidence> Catalogue::evidence_in(const CodePart& part, EvidenceDetail detail) const {
  return database_->evidence_in(query_.selection, part, detail);
}

std::vector<SourceKind> sources_of(std::span<const StoredBuild> builds) {
  std::set<SourceKind> kinds;
  for (const StoredBuild& build : builds) {
    for (const Exposure& exposure : build.exposures) kinds.insert(exposure.source.kind);
  }
  return {kinds.begin(), kinds.end()};
}

std::optional<TimeRange> window_of(std::span<const StoredBuild> builds) {
  std::optional<TimeRange> window;
  for (const StoredBuild& build : builds) {
    if (build.summary.seen) window = covering(window, *build.summary.seen);
  }
  return window;
}

}  // namespace cfgprof
