#include "query/pgo/exported_build.h"

#include "analysis/derive/unseen_code.h"
#include "binary/debug/gcc_version.h"
#include "binary/debug/pseudo_probes.h"
#include "binary/elf/symbols.h"
#include "query/catalogue/build_code.h"
#include "query/function/call_finder.h"
#include "query/function/for_each_function.h"

namespace cfgprof {

Result<ExportedBuild> ExportedBuild::open(const Catalogue& catalogue, const StoredBuild& build) {
  ASSIGN_OR_RETURN(Program program, open_program(catalogue, build));
  return ExportedBuild(catalogue, build, std::move(program));
}

ExportedBuild::ExportedBuild(const Catalogue& catalogue, const StoredBuild& build, Program program)
    : catalogue_(&catalogue),
      build_(&build),
      program_(std::move(program)),
      debug_(open_debug_info(image(), build.paths, catalogue.query().debug)),
      symbols_(read_linker_symbols(image())) {
  if (symbols_.symbols.empty() && debug_) {
    symbols_ = open_debug_file().map(read_linker_symbols).value_or(SymbolTable());
    std::map<ElfAddress, AddedName> names;
    for (const LinkerSymbol& symbol : symbols_.symbols) names.emplace(symbol.range.start, AddedName{symbol.name});
    program_.add_names(std::move(names));
  }
}

Result<ElfImage> ExportedBuild::open_debug_file() const {
  if (!debug_) return Failure(debug_.error());
  return ElfImage::open(debug_->path(), ElfUse::SectionsOnly);
}

FoldedNames ExportedBuild::folded_names() const {
  const Result<ElfImage> debug_file = open_debug_file();
  const bool is_stripped = image().section_named(".symtab") == nullptr;
  return read_folded_names(is_stripped && debug_file ? *debug_file : image());
}

std::optional<unsigned> ExportedBuild::gcc_version() const {
  const Result<ElfImage> debug_file = open_debug_file();
  return std::max(newest_gcc_named_in(image()), debug_file ? newest_gcc_named_in(*debug_file) : std::nullopt);
}

Result<> ExportedBuild::require_debug_info() const {
  if (debug_) return {};
  RETURN_IF_ERROR(check_not_rebuilt());
  return Failure(debug_.error());
}

Result<> ExportedBuild::check_not_rebuilt() const {
  const Result<ElfImage> now = ElfImage::open(image().path());
  if (!now || now->module().identity == image().module().identity) return {};
  return fail(
      "{} has been rebuilt since it was recorded; record it again, or give the recorded file with --binary, or its "
      "debug file's folder with --debug-dir",
      image().path());
}

Result<ProbeTable> ExportedBuild::read_probes() const {
  std::vector<Result<ElfImage>> files;
  if (debug_) files.push_back(open_debug_file());
  std::vector<std::string> paths = build_->paths;
  paths.push_back(image().path());
  for (const std::string& path : paths) {
    Result<ElfImage> file = ElfImage::open(path);
    if (file && file->code_hash() == image().code_hash()) files.push_back(std::move(file));
  }
  std::string why;
  for (const Result<ElfImage>& file : files) {
    Result<ProbeTable> probes = file.and_then(read_pseudo_probes);
    if (probes) return probes;
    why = fmt::format(" ({})", probes.error().message);
  }
  RETURN_IF_ERROR(check_not_rebuilt());
  return fail(
      "found no file with the pseudo-probes of {}{}; give the unstripped binary with --binary, or its debug file's "
      "folder with --debug-dir",
      image().path(), why);
}

Result<double> ExportedBuild::write_functions(const FunctionWriter& write, CalleeNames& callees, Coverage& coverage,
                                              const Progress& progress, AmendmentScope scope) {
  ASSIGN_OR_RETURN(const BuildProfile build, BuildProfile::load(*catalogue_, *build_, std::move(program_)));
  // Only traces show that code did not run: a plain sample sees one instruction, and misses most of the code that did.
  const bool is_traced = is_mostly_traced(*catalogue_, *build_);
  CallFinder calls(build, callees);
  double refused_share = 0;
  const auto emit = [&](FunctionProfile function) -> Result<> {
    const double measured = measured_part(function);
    if (is_traced) clear_unseen_code(function);
    calls.add_calls(function);
    if (debug_) function.source = debug_->map(function.cfg.instructions);
    if (write(function)) {
      coverage.measured_share += measured * function.share;
    } else {
      refused_share += function.share;
    }
    return {};
  };
  const auto profile = [&](FunctionId function) { return build.profile(function, 0, scope); };
  ASSIGN_OR_RETURN(const auto skipped,
                   for_each_function(build.program(), build.functions_with_evidence(), profile, emit, progress));
  warn_of_skipped(skipped);
  coverage.samples = saturating_add(coverage.samples, build_->summary.samples);
  return refused_share;
}

}  // namespace cfgprof
