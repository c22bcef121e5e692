#include <unistd.h>

#include <functional>
#include <memory>

#include "base/log.h"
#include "cli/commands/commands.h"
#include "cli/confined_run.h"
#include "cli/options/query_options.h"
#include "cli/results/output.h"
#include "options/values.h"
#include "output/formats/bolt_profile.h"
#include "output/formats/callgrind_profile.h"
#include "output/formats/file_formats.h"
#include "output/formats/go_profile.h"
#include "query/function/build_profile.h"
#include "query/pgo/exports.h"
#include "query/pgo/go_export.h"
#include "query/stacks/call_tree.h"
#include "query/stacks/stack_calls.h"
#include "query/stacks/time_profile.h"
#include "query/summary/raw_branches.h"

namespace cfgprof {
namespace {

struct ExportSettings;
using Exporter = Result<int> (*)(const Catalogue&, const ExportSettings&);

struct ExportSettings {
  Query query;
  Exporter exporter = nullptr;
  OutputChoice output;
  double infrequent_share = 0;
  std::optional<double> min_measured;
  std::optional<unsigned> gcc_version;
};

using ExportedFile = Exported<std::string>;

Result<unsigned> parse_gcc_version(std::string_view text) {
  constexpr unsigned kFirstWithAutoProfile = 5;
  constexpr unsigned kLargest = 99;
  const std::uint64_t version = parse_whole_number(text).value_or(0);
  if (version < kFirstWithAutoProfile || version > kLargest) {
    return fail("expected GCC's major version, such as 16; the first that reads such a profile is {}",
                kFirstWithAutoProfile);
  }
  return static_cast<unsigned>(version);
}

Result<ExportedFile> llvm_file(const Catalogue& catalogue) {
  ASSIGN_OR_RETURN(const auto exported, export_for_clang(catalogue, terminal_progress()));
  return ExportedFile{llvm_profile(exported.profile), exported.coverage};
}

Result<ExportedFile> gcov_file(const Catalogue& catalogue, std::optional<unsigned> gcc_version) {
  ASSIGN_OR_RETURN(const auto exported, export_for_gcc(catalogue, gcc_version, terminal_progress()));
  return ExportedFile{gcov_profile(exported.profile.functions, exported.profile.gcc_version), exported.coverage};
}

Result<ExportedFile> bolt_file(const Catalogue& catalogue) {
  ASSIGN_OR_RETURN(ExportedBuild build, open_for_bolt(catalogue));
  BoltProfile bolt(build.module(), build.symbols());
  return export_for_bolt(
      build, std::bind_front(&BoltProfile::add, &bolt), [&] { return std::move(bolt).finish(); }, terminal_progress());
}

Result<ExportedFile> pprof_file(const Catalogue& catalogue) {
  ASSIGN_OR_RETURN(const auto exported, export_times(catalogue, terminal_progress()));
  return ExportedFile{pprof_profile(exported.profile), exported.coverage};
}

Result<ExportedFile> go_file(const Catalogue& catalogue) {
  ASSIGN_OR_RETURN(const auto builds, builds_of_go_program(catalogue));
  if (!has_traced_calls(catalogue, builds)) return pprof_file(catalogue);
  ASSIGN_OR_RETURN(const auto exported, export_go_calls(catalogue, builds, terminal_progress()));
  return ExportedFile{go_profile(exported.profile), exported.coverage};
}

Result<ExportedFile> folded_file(const Catalogue& catalogue) {
  ASSIGN_OR_RETURN(const auto exported, export_times(catalogue, terminal_progress()));
  return ExportedFile{folded_stacks(call_tree_of(exported.profile)), exported.coverage};
}

Result<ExportedFile> callgrind_file(const Catalogue& catalogue) {
  ASSIGN_OR_RETURN(const TimeProfile times, times_of_modules(catalogue, terminal_progress()));
  CallgrindProfile callgrind(times, catalogue.names());
  const auto start_module = std::bind_front(&CallgrindProfile::start_module, &callgrind);
  const auto write = [&](const FunctionProfile& function) {
    callgrind.add(function);
    return true;
  };
  ASSIGN_OR_RETURN(const Coverage coverage, export_modules(catalogue, start_module, write, terminal_progress()));
  return ExportedFile{std::move(callgrind).finish(stack_calls_of(times)), coverage};
}

enum class Encoding : std::uint8_t { Text, Binary };

/// Exports in one of the formats whose coverage is checked.
Result<int> export_checked(const Catalogue& catalogue, const ExportSettings& settings, Encoding encoding,
                           const std::function<Result<ExportedFile>(const Catalogue&)>& make) {
  if (encoding == Encoding::Binary && settings.output.is_standard_output() && ::isatty(STDOUT_FILENO) != 0) {
    return wrong_usage("this format is not text; name a file for it with -o");
  }
  ASSIGN_OR_RETURN(const ExportedFile file, make(catalogue));
  ASSIGN_OR_RETURN(const CoverageVerdict verdict, judge_coverage(catalogue, file.coverage, settings.min_measured));
  RETURN_IF_ERROR(write_result(file.profile));
  log_note(verdict.summary);
  if (verdict.warning) log_warning(*verdict.warning);
  return 0;
}

template <Result<ExportedFile> (*kMake)(const Catalogue&), Encoding kEncoding = Encoding::Text>
Result<int> export_profile(const Catalogue& catalogue, const ExportSettings& settings) {
  return export_checked(catalogue, settings, kEncoding, kMake);
}

Result<int> export_gcov(const Catalogue& catalogue, const ExportSettings& settings) {
  return export_checked(catalogue, settings, Encoding::Binary,
                        [&](const Catalogue& selected) { return gcov_file(selected, settings.gcc_version); });
}

/// Only a viewer reads these, so their coverage is judged only on request.
Result<int> export_folded(const Catalogue& catalogue, const ExportSettings& settings) {
  if (settings.min_measured) return export_profile<folded_file>(catalogue, settings);
  ASSIGN_OR_RETURN(const TimeProfile times, load_time_profile(catalogue, terminal_progress(), {.ticks = false}));
  if (times.stacks.frames.empty()) RETURN_IF_ERROR(catalogue.require_samples());
  return write_result(folded_stacks(call_tree_of(times)));
}

Result<int> export_json(const Catalogue& catalogue, const ExportSettings& settings) {
  ASSIGN_OR_RETURN(const StoredBuild* const stored, catalogue.only_sampled_build());
  ASSIGN_OR_RETURN(const BuildProfile build, BuildProfile::open(catalogue, *stored));
  return write_json_profiles(build.context(), build.program(), build.functions_with_evidence(), HeatScale::Relative,
                             [&](FunctionId function) { return build.profile(function, settings.infrequent_share); });
}

Result<int> export_evidence(const Catalogue& catalogue, const ExportSettings& /*settings*/) {
  return raw_branches(catalogue).map(evidence_table).and_then(write_result);
}

Result<int> run_export(const ExportSettings& settings) {
  if (settings.min_measured && (settings.exporter == export_json || settings.exporter == export_evidence)) {
    return wrong_usage("--min-measured applies to the formats llvm, gcov, bolt, go, pprof, folded and callgrind");
  }
  if (settings.gcc_version && settings.exporter != export_gcov) return wrong_usage("--gcc applies to the format gcov");
  Query query = settings.query;
  query.all_events = settings.exporter == export_evidence;  // raw branch counts can be added across events
  ASSIGN_OR_RETURN(const Catalogue catalogue, open_catalogue(query));
  return settings.exporter(catalogue, settings);
}

}  // namespace

void add_export_command(Command& program) {
  const auto settings = std::make_shared<ExportSettings>();
  Command command = program.subcommand("export", "Write a profile for compilers and other programs");
  const Choices<Exporter> formats{{"json", export_json},
                                  {"evidence", export_evidence},
                                  {"bolt", export_profile<bolt_file>},
                                  {"llvm", export_profile<llvm_file>},
                                  {"gcov", export_gcov},
                                  {"go", export_profile<go_file, Encoding::Binary>},
                                  {"pprof", export_profile<pprof_file, Encoding::Binary>},
                                  {"folded", export_folded},
                                  {"callgrind", export_profile<callgrind_file>}};
  command.option({.names = "--format", .value_name = formats.words(), .help = "The output format", .required = true},
                 settings->exporter, formats);
  add_output_option(command, settings->output);
  add_query_options(command, settings->query);
  add_debug_option(command, settings->query.debug);
  command.option({"--min-measured", "PERCENT", "Fail unless this much of the hot code was measured, not estimated"},
                 settings->min_measured, parse_percent);
  command.option({"--gcc", "MAJOR", "The version of GCC that will read a gcov profile [the one that built the binary]"},
                 settings->gcc_version, parse_gcc_version);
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
