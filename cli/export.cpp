#include <memory>

#include "commands.h"
#include "common/values.h"
#include "export/evidence_table.h"
#include "export/profile_json.h"
#include "output.h"
#include "pipeline/build_profile.h"
#include "pipeline/raw_branches.h"
#include "pipeline/rendering.h"
#include "query_options.h"

namespace cfgprof {
namespace {

struct Settings;
using Exporter = Result<> (*)(const Catalogue&, const Settings&);

struct Settings {
  Query query;
  Exporter exporter = nullptr;
  std::string path;
  double infrequent_share = 0;
};

Result<> export_json(const Catalogue& catalogue, const Settings& settings) {
  ASSIGN_OR_RETURN(const StoredBuild* const stored, catalogue.only_sampled_build());
  ASSIGN_OR_RETURN(Program program, catalogue.program(*stored));
  ASSIGN_OR_RETURN(const BuildProfile build, BuildProfile::load(catalogue, *stored, std::move(program)));
  ASSIGN_OR_RETURN(JsonProfileOutput output, JsonProfileOutput::open(settings.path, build.context()));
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

Result<> export_evidence(const Catalogue& catalogue, const Settings& settings) {
  ASSIGN_OR_RETURN(const RawBranches branches, raw_branches(catalogue));
  RETURN_IF_ERROR(deliver(evidence_table(branches), settings.path));
  return {};
}

Result<int> run(const Settings& settings) {
  ASSIGN_OR_RETURN(const Catalogue catalogue, Catalogue::open(settings.query));
  RETURN_IF_ERROR(settings.exporter(catalogue, settings));
  return 0;
}

}  // namespace

void add_export_command(Command& program) {
  const auto settings = std::make_shared<Settings>();
  Command command = program.subcommand("export", "Write a build's profile for other programs");
  const Choices<Exporter> formats{{"json", export_json}, {"evidence", export_evidence}};
  command.option(
      {.names = "--format", .value_name = formats.words(), .help = "The form of the output", .required = true},
      settings->exporter, formats);
  add_output_option(command, settings->path);
  add_query_options(command, settings->query);
  add_infrequent_option(command, settings->infrequent_share);
  command.on_run([settings] { return run(*settings); });
}

}  // namespace cfgprof
