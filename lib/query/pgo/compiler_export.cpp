#include <fmt/format.h>

#include <algorithm>

#include "base/files/path.h"
#include "base/log.h"
#include "base/number_text.h"
#include "binary/debug/pseudo_probes.h"
#include "query/pgo/exports.h"
#include "query/pgo/gcc_layout.h"
#include "query/pgo/go_export.h"
#include "query/pgo/line_profile.h"
#include "query/pgo/probe_profile.h"

namespace cfgprof {
namespace {

/// A profile that covers less of the time has probably caught only a program's libraries, and not the program.
constexpr double kMinExportedPart = 0.25;

/// For a binary that names no GCC. The file also suits 13 to 15.
constexpr unsigned kDefaultGcc = 12;

enum class Compiler : std::uint8_t { Clang, Gcc };

/// Rust reads Clang's format, but has flags of its own.
bool has_rust_code(const SymbolTable& symbols) {
  return std::ranges::any_of(symbols.symbols,
                             [](const LinkerSymbol& each) { return each.name == "rust_eh_personality"; });
}

std::string_view debug_flags(Compiler compiler, const SymbolTable& symbols) {
  if (compiler == Compiler::Clang && has_rust_code(symbols)) return "-Cdebuginfo=1 -Zdebug-info-for-profiling";
  return compiler == Compiler::Clang ? "-g -fdebug-info-for-profiling" : "-g";
}

void warn_of_shared_names(const std::vector<std::string>& names, const Module& module, Compiler compiler) {
  constexpr std::size_t kMaxNamed = 3;
  if (names.empty()) return;
  log_warning("the profile has only the hottest of the static functions that share a name ({}{}) in {}{}",
              fmt::join(std::span(names).first(std::min(names.size(), kMaxNamed)), ", "),
              names.size() > kMaxNamed ? ", ..." : "", module.name(),
              compiler == Compiler::Clang
                  ? "; compile both the profiled and the optimised build with -funique-internal-linkage-names"
                  : "; GCC 16 tells them apart if their files' names differ");
}

/// Chooses one build of each file: the one given with `--binary`, or else the latest. An edit moves lines and probes,
/// so the counts of two versions cannot be added.
std::vector<const StoredBuild*> one_version_of_each(const Catalogue& catalogue, Coverage& coverage) {
  const std::optional<BinaryChoice::File>& given = catalogue.given_file();
  const std::string given_identity = given ? given->module.identity : "";
  const auto precedence = [&](const StoredBuild* build) {
    const TimeRange seen = build->summary.seen.value_or(TimeRange());
    return std::tuple(build->summary.module.identity == given_identity, seen.end, seen.start);
  };
  std::map<std::string_view, const StoredBuild*> chosen;
  for (const StoredBuild& build : catalogue.sampled_builds()) {
    const StoredBuild*& best = chosen[build.summary.module.name()];
    if (best == nullptr || precedence(&build) > precedence(best)) best = &build;
  }
  std::vector<const StoredBuild*> builds;
  for (const StoredBuild& build : catalogue.sampled_builds()) {
    const Module& module = build.summary.module;
    if (module.kind != ModuleKind::File) continue;
    if (chosen[module.name()] == &build) {
      builds.push_back(&build);
      continue;
    }
    coverage.other_versions_share += catalogue.share_of(build);
    if (catalogue.share_of(build) >= kMinShareForWarning) {
      log_note("left out another build of {}, with {}; --binary {} would take it instead", module.path,
               counted(build.summary.samples, "sample"), id_of(module));
    }
  }
  return builds;
}

/// Sums the builds of a program and its libraries into one profile, by source lines or by pseudo-probes.
class CompilerExport {
 public:
  CompilerExport(const Catalogue& catalogue, Compiler compiler, std::optional<unsigned> gcc_version,
                 const Progress& progress)
      : catalogue_(catalogue),
        compiler_(compiler),
        gcc_version_(gcc_version),
        progress_(progress),
        callees_(catalogue) {}

  /// The one that was asked for, or else the one that built the first file in the profile to name one.
  [[nodiscard]] std::optional<unsigned> gcc_version() const { return gcc_version_; }

  /// Call it once.
  Result<Exported<SampleProfile>> run() {
    RETURN_IF_ERROR(catalogue_.require_samples());
    std::optional<Error> first_failure;
    std::vector<std::string> warnings;
    double in_files = 0;
    double left_out = 0;
    std::vector<const StoredBuild*> builds = one_version_of_each(catalogue_, coverage_);
    // The first to name a GCC decides the format, and a library is less likely than a program to be rebuilt.
    if (compiler_ == Compiler::Gcc) {
      std::ranges::stable_partition(
          builds, [](const StoredBuild* each) { return !is_library_name(each->summary.module.name()); });
    }
    for (const StoredBuild* build : builds) {
      const Result<> added = add(*build);
      in_files += catalogue_.share_of(*build);
      if (added) continue;
      left_out += catalogue_.share_of(*build);
      if (!first_failure) first_failure = added.error();
      if (const double share = catalogue_.share_of(*build); share >= kMinShareForWarning) {
        warnings.push_back(fmt::format("{} of the time is left out: {}", percent(share), added.error().message));
      }
    }
    if (profile_.empty())
      return first_failure
                 ? Failure(*first_failure)
                 : fail("no sample fell in a program's or library's file, so there is nothing for a compiler");
    if (first_failure && in_files - left_out < kMinExportedPart * in_files) {
      return fail("{}\n  that leaves out {} of the time; --binary would export one of the other files",
                  first_failure->message, percent(left_out));
    }
    std::ranges::for_each(warnings, log_warning);
    return Exported<SampleProfile>{std::move(profile_), coverage_};
  }

 private:
  Result<> add(const StoredBuild& stored) {
    ASSIGN_OR_RETURN(ExportedBuild build, ExportedBuild::open(catalogue_, stored));
    if (profile_.empty() && is_go_program(build.image())) {
      log_warning("{} is a Go program, whose compiler takes --format go", stored.summary.module.path);
    }
    const bool by_probes = compiler_ == Compiler::Clang && has_pseudo_probes(build.image());
    if (!profile_.empty() && profile_.begin()->second.checksum.has_value() != by_probes) {
      return fail("{} was compiled {} -fpseudo-probe-for-profiling, unlike a hotter build; export it by itself",
                  stored.summary.module.path, by_probes ? "with" : "without");
    }
    return by_probes ? add_probes(build) : add_lines(build);
  }

  Result<> add_probes(ExportedBuild& build) {
    ASSIGN_OR_RETURN(const ProbeTable table, build.read_probes());
    const Module& module = build.module();
    ProbeProfile probes(module, build.symbols(), table, build.folded_names());
    bool has_calls = false;
    const auto write = [&](const FunctionProfile& function) {
      const bool is_added = probes.add(function);
      has_calls = has_calls || (is_added && !function.calls.empty());
      return is_added;
    };
    ASSIGN_OR_RETURN(const double omitted, build.write_functions(write, callees_, coverage_, progress_));
    probes.add_to(profile_);
    if (omitted >= kMinShareForWarning) {
      log_warning(
          "{} of the time is in functions of {} that lack probes or share a name; compile every file with "
          "-fpseudo-probe-for-profiling -funique-internal-linkage-names",
          percent(omitted), module.path);
    }
    if (has_calls && std::ranges::none_of(table.probes, &ProbeTable::Probe::is_call)) {
      log_warning("the probes of {} lack calls and inlining; compile with -g too", module.path);
    }
    return {};
  }

  [[nodiscard]] LineDialect dialect_of(std::optional<unsigned> built_by_gcc) const {
    if (compiler_ == Compiler::Clang) return LineDialect::Clang;
    return built_by_gcc >= kGccWithFormat3 ? LineDialect::Gcc16 : LineDialect::Gcc;
  }

  Result<> add_lines(ExportedBuild& build) {
    RETURN_IF_ERROR(build.require_debug_info());
    const Module& module = build.module();
    const bool is_first = profile_.empty();
    const std::optional<unsigned> built_by = compiler_ == Compiler::Gcc ? build.gcc_version() : std::nullopt;
    LineProfile lines(dialect_of(built_by), module, build.symbols(), build.folded_names());
    const auto write = [&](const FunctionProfile& function) { return lines.add(function); };
    ASSIGN_OR_RETURN(const double omitted, build.write_functions(write, callees_, coverage_, progress_));
    const std::optional<unsigned> gcc_version = gcc_version_ ? gcc_version_ : built_by;
    warn_of_shared_names(lines.add_to(profile_, gcc_version >= kGccWithFormat3), module, compiler_);
    const std::string remedy = build.lacks_split_dwarf()
                                   ? "give the folder of their split DWARF with --debug-dir"
                                   : fmt::format("compile with {}", debug_flags(compiler_, build.symbols()));
    if (profile_.empty()) return fail("the sampled functions of {} lack debug information; {}", module.path, remedy);
    if (is_first && built_by && gcc_version != built_by) {
      log_note("the profile is for GCC {}, and GCC {} built {}", gcc_version.value_or(0), *built_by, module.path);
    }
    gcc_version_ = gcc_version;
    if (omitted >= kMinShareForWarning) {
      log_warning("{} of the time is in functions of {} that lack debug information; {}", percent(omitted), module.path,
                  remedy);
    } else if (compiler_ == Compiler::Clang && !lines.has_discriminators() && is_first) {
      log_warning("{} has no discriminators, which tell apart the branches within a line; compile with {}", module.path,
                  debug_flags(compiler_, build.symbols()));
    }
    return {};
  }

  const Catalogue& catalogue_;
  Compiler compiler_;
  std::optional<unsigned> gcc_version_;
  const Progress& progress_;
  CalleeNames callees_;
  SampleProfile profile_;
  Coverage coverage_;
};

}  // namespace

Result<Exported<SampleProfile>> export_for_clang(const Catalogue& catalogue, const Progress& progress) {
  return CompilerExport(catalogue, Compiler::Clang, std::nullopt, progress).run();
}

Result<Exported<GccProfile>> export_for_gcc(const Catalogue& catalogue, std::optional<unsigned> gcc_version,
                                            const Progress& progress) {
  CompilerExport builds(catalogue, Compiler::Gcc, gcc_version, progress);
  ASSIGN_OR_RETURN(Exported<SampleProfile> exported, builds.run());
  if (!builds.gcc_version()) {
    log_warning("the binary does not say which GCC built it, so the profile is for GCC 12 to 15; --gcc names another");
  }
  GccProfile profile{std::move(exported.profile), builds.gcc_version().value_or(kDefaultGcc)};
  arrange_for_gcc(profile.functions, profile.gcc_version);
  return Exported<GccProfile>{std::move(profile), exported.coverage};
}

}  // namespace cfgprof
