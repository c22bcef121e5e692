#include <unistd.h>

#include <algorithm>
#include <memory>

#include "base/log.h"
#include "cli/commands/commands.h"
#include "cli/confined_run.h"
#include "cli/options/query_options.h"
#include "cli/results/output.h"
#include "cli/results/profile_formats.h"
#include "options/values.h"
#include "output/formats/evidence_table.h"
#include "output/json/profile_json.h"
#include "output/shared/wording.h"
#include "query/function/build_profile.h"
#include "query/function/for_each_function.h"
#include "query/names/inlined_copies.h"
#include "query/pgo/exported_build.h"
#include "query/summary/raw_branches.h"

namespace cfgprof {
namespace {

/// Below either of these, an optimiser's choices would be down to chance.
constexpr double kThinBacking = 0.5;
constexpr std::uint64_t kFewSamples = 100;
constexpr double kRoundingError = 1e-9;

struct ExportSettings;
using Exporter = Result<> (*)(const Catalogue&, const ExportSettings&);

struct ExportSettings {
  Query query;
  Exporter exporter = nullptr;
  OutputChoice output;
  double infrequent_share = 0;
  std::optional<double> min_measured;
};

/// What every format's measured share is of: the selected code of programs, whether or not the format can hold it.
/// These are shares of the selection's time.
struct ProgramTime {
  double whole = 0;
  double anonymous = 0;
  double untraced = 0;
};

ProgramTime program_time_in(const Catalogue& catalogue) {
  ProgramTime time;
  for (const StoredBuild& build : catalogue.sampled_builds()) {
    if (is_time_only(build.summary.module)) continue;
    const double share = catalogue.share_of(build);
    time.whole += share;
    if (build.summary.module.kind == ModuleKind::Anonymous) time.anonymous += share;
    if (!is_mostly_traced(catalogue, build)) time.untraced += share;
  }
  return time;
}

std::string remedy_for(const ProgramTime& time, bool holds_branches) {
  constexpr double kNotablePart = 0.2;
  if (const double part = share_of(time.anonymous, time.whole); part >= kNotablePart) {
    return percent(part) +
           " of it is anonymous code, such as a JIT's, which has no functions; --binary selects one file";
  }
  return holds_branches && time.untraced > time.whole / 2
             ? "the timer sees few branches, so record with another source (`cfgprof status`), or for much longer"
             : "record for longer, or select more windows or hosts";
}

template <Result<ExportedProfile> (*kMake)(const Catalogue&)>
Result<> export_profile(const Catalogue& catalogue, const ExportSettings& settings) {
  if (settings.output.is_standard_output() && ::isatty(STDOUT_FILENO) != 0 &&
      (kMake == export_gcov || kMake == export_pprof)) {
    return wrong_usage("this format is not text; name a file for it with -o");
  }
  ASSIGN_OR_RETURN(const ExportedProfile profile, kMake(catalogue));
  const ProgramTime time = program_time_in(catalogue);
  const double measured = std::min(share_of(profile.measured, time.whole - profile.other_versions), 1.0);
  const std::string summary =
      fmt::format("{}; {} of the hot code is measured", counted(profile.samples, "sample"), percent(measured));
  const std::string remedy = remedy_for(time, kMake != export_pprof);
  if (settings.min_measured && measured < *settings.min_measured - kRoundingError) {
    return fail("{}, but --min-measured asks for {}; {}", summary, percent(*settings.min_measured), remedy);
  }
  RETURN_IF_ERROR(deliver(profile.content));
  log_note(summary);
  if (measured < kThinBacking || profile.samples < kFewSamples) {
    log_warning("that is too little to rely on; " + remedy);
  }
  return {};
}

Result<> export_json(const Catalogue& catalogue, const ExportSettings& settings) {
  ASSIGN_OR_RETURN(const StoredBuild* const stored, catalogue.only_sampled_build());
  ASSIGN_OR_RETURN(Program program, named_program(catalogue, *stored));
  ASSIGN_OR_RETURN(const BuildProfile build, BuildProfile::load(catalogue, *stored, std::move(program)));
  ASSIGN_OR_RETURN(JsonProfileOutput output, JsonProfileOutput::open(build.context()));
  const auto render = [&](FunctionId function) {
    return build.profile(function, settings.infrequent_share).map([](const FunctionProfile& profile) {
      return function_json(profile, HeatScale::Relative);
    });
  };
  ASSIGN_OR_RETURN(const auto skipped,
                   render_each(
                       build.program(), build.functions_with_evidence(), render,
                       [&](const std::string& json) { return output.add(json); }, terminal_progress()));
  warn_of_skipped(skipped);
  return output.finish(skipped);
}

Result<> export_evidence(const Catalogue& catalogue, const ExportSettings& /*settings*/) {
  ASSIGN_OR_RETURN(const RawBranches branches, raw_branches(catalogue));
  RETURN_IF_ERROR(deliver(evidence_table(branches)));
  return {};
}

Result<int> run_export(const ExportSettings& settings) {
  if (settings.min_measured && (settings.exporter == export_json || settings.exporter == export_evidence)) {
    return wrong_usage("--min-measured applies to the formats llvm, gcov, bolt, pprof and callgrind");
  }
  Query query = settings.query;
  query.all_events = settings.exporter == export_evidence;  // raw counts are not weighted, so they are of no measure
  ASSIGN_OR_RETURN(const Catalogue catalogue, open_catalogue(query));
  RETURN_IF_ERROR(settings.exporter(catalogue, settings));
  return 0;
}

}  // namespace

void add_export_command(Command& program) {
  const auto settings = std::make_shared<ExportSettings>();
  Command command = program.subcommand("export", "Write a profile for compilers and other programs");
  const Choices<Exporter> formats{{"json", export_json},
                                  {"evidence", export_evidence},
                                  {"bolt", export_profile<export_bolt>},
                                  {"llvm", export_profile<export_llvm>},
                                  {"gcov", export_profile<export_gcov>},
                                  {"pprof", export_profile<export_pprof>},
                                  {"callgrind", export_profile<export_callgrind>}};
  command.option(
      {.names = "--format", .value_name = formats.words(), .help = "The form of the output", .required = true},
      settings->exporter, formats);
  add_output_option(command, settings->output);
  add_query_options(command, settings->query);
  add_debug_option(command, settings->query.debug);
  command.option({"--min-measured", "PERCENT", "Fail if less of the hot code is backed by measurement"},
                 settings->min_measured, parse_percent);
  add_infrequent_option(command, settings->infrequent_share);
  command.examples(
      "  cfgprof export --binary app --format llvm --min-measured 80 -o app.prof\n"
      "  cfgprof export --since 1h --format pprof -o cpu.pb.gz");
  command.on_run([settings] {
    return run_confined({.queries = {settings->query}, .output = settings->output},
                        [&] { return run_export(*settings); });
  });
}

}  // namespace cfgprof
