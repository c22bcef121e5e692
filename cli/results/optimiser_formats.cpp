#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "cli/results/profile_formats.h"
#include "output/formats/bolt_profile.h"
#include "output/formats/gcov_profile.h"
#include "output/formats/llvm_profile.h"
#include "output/shared/wording.h"
#include "query/pgo/line_profile.h"
#include "query/pgo/probe_profile.h"

namespace cfgprof {
namespace {

/// Of the selection's time. What is missing from colder code is not worth a warning.
constexpr double kNoticeableShare = 0.01;
/// A profile with less of the time is of a program's libraries, rather than of the program.
constexpr double kMinCoverage = 0.25;

std::string_view debug_flags(Compiler compiler) {
  return compiler == Compiler::Clang ? "-g -fdebug-info-for-profiling" : "-g";
}

void warn_of_shared_names(const std::vector<std::string>& names, Compiler compiler) {
  constexpr std::size_t kMaxNamed = 3;
  if (names.empty()) return;
  log_warning("the profile has only the hottest of the static functions that share a name ({}{}){}",
              fmt::join(std::span(names).first(std::min(names.size(), kMaxNamed)), ", "),
              names.size() > kMaxNamed ? ", ..." : "",
              compiler == Compiler::Clang ? "; compile with -funique-internal-linkage-names, both times" : "");
}

/// An edit moves lines and probes, so the counts of two versions of a file cannot be added. This takes the one that
/// `--binary` gives, or else the latest.
std::vector<const StoredBuild*> one_version_of_each(const Catalogue& catalogue, ExportedProfile& profile) {
  const Result<ElfImage> given = ElfImage::open(catalogue.query().binary.value_or(""));
  const std::string given_identity = given ? given->module().identity : "";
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
    profile.other_versions += catalogue.share_of(build);
    if (catalogue.share_of(build) >= kNoticeableShare) {
      log_note("left out another build of {}, with {}; --binary {} would take it instead", module.path,
               counted(build.summary.samples, "sample"), id_of(module));
    }
  }
  return builds;
}

/// One profile for a program and its libraries.
class CompilerExport {
 public:
  CompilerExport(const Catalogue& catalogue, Compiler compiler)
      : catalogue_(catalogue), compiler_(compiler), others_(catalogue) {}

  Result<ExportedProfile> run(std::string (*format)(const SampleProfile&)) && {
    RETURN_IF_ERROR(catalogue_.require_samples());
    std::optional<Error> first_failure;
    std::vector<std::string> warnings;
    double in_files = 0;
    double left_out = 0;
    for (const StoredBuild* build : one_version_of_each(catalogue_, profile_)) {
      const Result<> added = add(*build);
      in_files += catalogue_.share_of(*build);
      if (added) continue;
      left_out += catalogue_.share_of(*build);
      if (!first_failure) first_failure = added.error();
      if (const double share = catalogue_.share_of(*build); share >= kNoticeableShare) {
        warnings.push_back(fmt::format("{} of the time is left out: {}", percent(share), added.error().message));
      }
    }
    if (bodies_.empty())
      return first_failure ? Failure(*first_failure) : fail("no sample fell in code that a compiler made");
    if (first_failure && in_files - left_out < kMinCoverage * in_files) {
      return fail("{}\n  that leaves out {} of the time; --binary would export one of the other files",
                  first_failure->message, percent(left_out));
    }
    std::ranges::for_each(warnings, log_warning);
    profile_.content = format(bodies_);
    return std::move(profile_);
  }

 private:
  Result<> add(const StoredBuild& stored) {
    ASSIGN_OR_RETURN(ExportedBuild build, ExportedBuild::open(catalogue_, stored));
    const bool by_probes = compiler_ == Compiler::Clang && build.has_probes();
    if (!bodies_.empty() && bodies_.begin()->second.checksum.has_value() != by_probes) {
      return fail("{} was compiled {} -fpseudo-probe-for-profiling, unlike a hotter build; export it by itself",
                  stored.summary.module.path, by_probes ? "with" : "without");
    }
    return by_probes ? add_probes(stored, std::move(build)) : add_lines(stored, std::move(build));
  }

  Result<> add_probes(const StoredBuild& stored, ExportedBuild build) {
    ASSIGN_OR_RETURN(const ProbeTable table, build.read_probes());
    const Module& module = stored.summary.module;
    const SymbolTable symbols = build.symbols();
    ProbeProfile probes(module, symbols, table);
    bool has_calls = false;
    const auto write = [&](const FunctionProfile& function) {
      const bool is_added = probes.add(function);
      has_calls = has_calls || (is_added && !function.calls.empty());
      return is_added;
    };
    ASSIGN_OR_RETURN(const double omitted, write_build(stored, std::move(build), write, others_, profile_));
    probes.add_to(bodies_);
    if (omitted >= kNoticeableShare) {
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

  Result<> add_lines(const StoredBuild& stored, ExportedBuild build) {
    RETURN_IF_ERROR(build.has_debug_info());
    const Module& module = stored.summary.module;
    const SymbolTable symbols = build.symbols();
    const bool is_first = bodies_.empty();
    LineProfile lines(compiler_, module, symbols);
    const auto write = [&](const FunctionProfile& function) { return lines.add(function); };
    ASSIGN_OR_RETURN(const double omitted, write_build(stored, std::move(build), write, others_, profile_));
    warn_of_shared_names(lines.add_to(bodies_), compiler_);
    if (bodies_.empty()) {
      return fail("the sampled functions of {} lack debug information; compile with {}", module.path,
                  debug_flags(compiler_));
    }
    if (omitted >= kNoticeableShare) {
      log_warning("{} of the time is in functions of {} that lack debug information; compile with {}", percent(omitted),
                  module.path, debug_flags(compiler_));
    } else if (compiler_ == Compiler::Clang && !lines.has_discriminators() && is_first) {
      log_warning("{} does not tell apart the branches within a line; compile with {}", module.path,
                  debug_flags(compiler_));
    }
    return {};
  }

  const Catalogue& catalogue_;
  Compiler compiler_;
  CalleeNames others_;
  SampleProfile bodies_;
  ExportedProfile profile_;
};

Result<> check_for_bolt(const ExportedBuild& build) {
  const ElfImage& image = build.image();
  if (image.section_named(".note.bolt_info") != nullptr || image.section_named(".bolt.org.text") != nullptr) {
    return fail(
        "BOLT has already rewritten {}, so its addresses are not those of BOLT's input; record the binary that BOLT "
        "was given",
        image.path());
  }
  if (build.symbols().symbols.empty()) {
    return fail(
        "{} is stripped, and BOLT knows functions by their symbols; give the unstripped file with --binary, or its "
        "debug file's folder with --debug-dir",
        image.path());
  }
  if (image.section_named(".symtab") != nullptr && image.section_named(".rela.text") == nullptr) {
    log_warning("BOLT can reorder the functions of {} only if it is linked with -Wl,--emit-relocs", image.path());
  }
  return {};
}

}  // namespace

Result<ExportedProfile> export_llvm(const Catalogue& catalogue) {
  return CompilerExport(catalogue, Compiler::Clang).run(llvm_profile);
}

Result<ExportedProfile> export_gcov(const Catalogue& catalogue) {
  return CompilerExport(catalogue, Compiler::Gcc).run(gcov_profile);
}

Result<ExportedProfile> export_bolt(const Catalogue& catalogue) {
  RETURN_IF_ERROR(catalogue.require_samples());
  const Result<const StoredBuild*> stored = catalogue.only_sampled_build();
  if (!stored) return fail("a BOLT profile holds the addresses of one build, but {}", stored.error().message);
  ASSIGN_OR_RETURN(ExportedBuild build, ExportedBuild::open(catalogue, **stored));
  RETURN_IF_ERROR(check_for_bolt(build));
  const Module& module = (*stored)->summary.module;
  const SymbolTable symbols = build.symbols();
  BoltProfile bolt(module, symbols);
  CalleeNames others;  // BOLT takes no names from other modules
  ExportedProfile profile;
  const auto write = [&](const FunctionProfile& function) { return bolt.add(function); };
  ASSIGN_OR_RETURN(const double omitted, write_build(**stored, std::move(build), write, others, profile));
  profile.content = std::move(bolt).finish();
  if (profile.content.empty()) return fail("no sample fell in a function of {} that has a symbol", module.path);
  if (omitted >= kNoticeableShare) {
    log_warning("{} of the time is in code of {} that has no symbol, and is left out", percent(omitted), module.path);
  }
  return profile;
}

}  // namespace cfgprof
