#include "query/function/function_report.h"

#include <unistd.h>

#include <algorithm>

#include "analysis/estimate/estimate.h"
#include "base/log.h"
#include "base/text.h"
#include "query/catalogue/function_time.h"
#include "query/catalogue/unreadable_builds.h"
#include "query/function/build_profile.h"
#include "query/function/function_details.h"
#include "query/names/function_search.h"
#include "query/names/inlined_copies.h"
#include "storage/clickhouse/access.h"

namespace cfgprof {
namespace {

struct Choice {
  const StoredBuild* build;
  Program program;
  FunctionId function;
};

/// Opens builds in turn until `wanted(build)` is false, and gives those whose code cannot be had. If none could be
/// opened, it fails as the first did.
Result<UnreadBuilds> visit_programs(const Catalogue& catalogue, const Progress& progress,
                                    const std::function<bool(const StoredBuild&)>& wanted,
                                    const std::function<Result<>(const StoredBuild&, Program)>& visit) {
  const std::span<const StoredBuild> builds = catalogue.builds();
  std::optional<Result<>> outcome;
  UnreadBuilds unread;
  for (std::size_t i = 0; i < builds.size() && wanted(builds[i]); ++i) {
    if (is_time_only(builds[i].summary.module)) continue;
    progress("reading builds", i, builds.size());
    Result<Program> program = named_program(catalogue, builds[i]);
    if (!program) {
      if (!outcome) outcome = Failure(program.error());
      unread.add(builds[i], program.error());
      continue;
    }
    outcome = Result<>();
    RETURN_IF_ERROR(visit(builds[i], std::move(*program)));
  }
  if (outcome) RETURN_IF_ERROR(*outcome);
  return unread;
}

Result<Choice> choose_hottest(const Catalogue& catalogue, const Progress& progress) {
  RETURN_IF_ERROR(catalogue.require_samples());
  std::optional<Choice> choice;
  double hottest = 0;
  const auto may_be_hotter = [&](const StoredBuild& build) { return catalogue.share_of(build) > hottest; };
  const auto look = [&](const StoredBuild& build, Program program) -> Result<> {
    ASSIGN_OR_RETURN(const Evidence evidence, catalogue.evidence(build, EvidenceDetail::SamplesOnly));
    std::optional<FunctionId> hotter;
    for (const auto& [function, time] : time_by_function(catalogue, evidence, program)) {
      if (!function || time.share <= hottest) continue;
      hotter = function;
      hottest = time.share;
    }
    if (hotter) choice = Choice{&build, std::move(program), *hotter};
    return {};
  };
  ASSIGN_OR_RETURN(const UnreadBuilds unread, visit_programs(catalogue, progress, may_be_hotter, look));
  if (!choice) return fail("no sample fell in a known function; `cfgprof top` shows where they fell{}", unread.lines());
  unread.warn();
  return std::move(*choice);
}

/// For a name that is no function's.
std::string where_else(const Catalogue& catalogue, const std::string& name) {
  const auto is_meant = [&](const StoredBuild& build) { return is_called(build.summary.module.name(), name); };
  if (std::ranges::any_of(catalogue.builds(), is_meant)) {
    return fmt::format("for that binary's hottest function, use --binary {}", printable(name));
  }
  if (::access(name.c_str(), F_OK) == 0) return "that is a file; give a database with --db, a binary with --binary";
  return fmt::format("this searched {}; --db names another database, and --binary a copy of a build that has symbols",
                     printable(catalogue.query().database));
}

std::string hosts_text(const StoredBuild& build, const Program& program, std::span<const InlinedCopy> copies) {
  constexpr std::size_t kMost = 5;
  std::string text;
  for (const InlinedCopy& copy : copies.first(std::min(copies.size(), kMost))) {
    text += fmt::format("\n  {:>7}  {}+{:#x}  {}", copy.samples, printable(build.summary.module.name()),
                        raw(program.address_of(copy.host)), shortened(printable(program.name_of(copy.host)), 80));
  }
  return text + (copies.size() > kMost ? fmt::format("\n  and {} more", copies.size() - kMost) : "");
}

/// The function in which inlined code of that name has most samples. Reading DWARF is slow, so few builds are tried.
std::optional<Choice> choose_host(const Catalogue& catalogue, const std::string& name) {
  constexpr std::size_t kMaxBuilds = 8;
  const std::span<const StoredBuild> builds = catalogue.sampled_builds();
  for (const StoredBuild& build : builds.first(std::min(builds.size(), kMaxBuilds))) {
    Result<Program> program = named_program(catalogue, build);
    const std::vector<InlinedCopy> copies =
        program ? find_inlined(catalogue, build, *program, name) : std::vector<InlinedCopy>{};
    if (copies.empty()) continue;
    log_note("{} was inlined; this is the first of the functions in which it has samples:{}", printable(name),
             hosts_text(build, *program, copies));
    return Choice{&build, std::move(*program), copies.front().host};
  }
  return std::nullopt;
}

void mention_inlined(const Catalogue& catalogue, const Choice& choice, const std::string& name) {
  if (!choice.build->summary.seen) return;
  const std::vector<InlinedCopy> copies = find_inlined(catalogue, *choice.build, choice.program, name);
  if (copies.empty()) return;
  log_note("{} has samples only where it was inlined:{}", printable(name),
           hosts_text(*choice.build, choice.program, copies));
}

Result<Choice> choose_named(const Catalogue& catalogue, const std::string& name, const Progress& progress) {
  if (catalogue.builds().empty()) RETURN_IF_ERROR(catalogue.require_samples());
  for (const StoredBuild& build : catalogue.sampled_builds()) {
    const Module& module = build.summary.module;
    if (is_time_only(module) && module.path == name) return Failure(catalogue.image(build).error());
  }
  FunctionSearch search(name);
  std::optional<Choice> choice;
  // Builds with no samples in the selection count only if no sampled one has the name. A fleet has too many of them.
  const bool tries_unsampled = catalogue.query().binary || !is_url(catalogue.query().database);
  if (!tries_unsampled) RETURN_IF_ERROR(catalogue.require_samples());
  const auto wanted = [&](const StoredBuild& build) {
    return build.summary.seen || (tries_unsampled && (!choice || !choice->build->summary.seen));
  };
  const auto look = [&](const StoredBuild& build, Program program) -> Result<> {
    const auto times = [&](std::span<const FunctionId> functions) {
      return time_of_functions(catalogue, build, program, functions);
    };
    ASSIGN_OR_RETURN(const bool is_better, search.look_in(build.summary.module, program, times));
    if (is_better) choice = Choice{&build, std::move(program), {}};
    return {};
  };
  ASSIGN_OR_RETURN(const UnreadBuilds unread, visit_programs(catalogue, progress, wanted, look));
  const Result<FunctionId> function = search.result();
  if (!search.has_match() || !choice) {
    if (std::optional<Choice> host = choose_host(catalogue, name)) return std::move(*host);
    return fail("{}{}\n  {}", function.error().message, unread.lines(), where_else(catalogue, name));
  }
  if (!function) return Failure(function.error());
  choice->function = *function;
  if (search.match_is_idle()) mention_inlined(catalogue, *choice, name);
  return std::move(*choice);
}

Result<FunctionReport> profile_or_estimate(const BuildProfile& build, FunctionId function, double infrequent_share) {
  if (std::ranges::binary_search(build.functions_with_evidence(), function)) {
    ASSIGN_OR_RETURN(FunctionProfile profile, build.profile(function, infrequent_share));
    return FunctionReport{build.context(), std::move(profile)};
  }
  ASSIGN_OR_RETURN(AnalysedFunction analysed, build.analysis(function));
  return FunctionReport{{.binary = build.context().binary, .build_suffix = build.context().build_suffix},
                        static_profile(std::move(analysed), infrequent_share)};
}

}  // namespace

Result<FunctionName> find_function(const Catalogue& catalogue, const std::string& name, const Progress& progress) {
  ASSIGN_OR_RETURN(const Choice choice, choose_named(catalogue, name, progress));
  return name_at(choice.build->summary.module, choice.program, choice.program.address_of(choice.function));
}

Result<FunctionReport> report_function(const Catalogue& catalogue, const std::optional<std::string>& name,
                                       double infrequent_share, const Progress& progress) {
  ASSIGN_OR_RETURN(Choice choice,
                   name ? choose_named(catalogue, *name, progress) : choose_hottest(catalogue, progress));
  ASSIGN_OR_RETURN(const BuildProfile build,
                   BuildProfile::load_for(catalogue, *choice.build, std::move(choice.program), {choice.function}));
  ASSIGN_OR_RETURN(FunctionReport report, report_function(build, choice.function, infrequent_share));
  CalleeNames others(catalogue);
  FunctionDetails details(catalogue, build, others);
  details.add_to(report.function);
  report.why_no_source = details.why_no_source();
  if (!report.function.lines.empty()) {
    const CodePart code = code_of(*choice.build, build.program(), {&choice.function, 1});
    ASSIGN_OR_RETURN(const Evidence evidence, catalogue.evidence_in(code, EvidenceDetail::SamplesOnly));
    report.samples = samples_by_address(evidence, build.program());
  }
  return report;
}

Result<FunctionReport> report_function(const BuildProfile& build, FunctionId function, double infrequent_share) {
  Result<FunctionReport> report = profile_or_estimate(build, function, infrequent_share);
  if (!report) return fail("cannot analyse {}: {}", build.program().name_of(function), report.error().message);
  build.program().describe(report->function);
  return report;
}

}  // namespace cfgprof
