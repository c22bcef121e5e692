#include "base/log.h"
#include "base/number_text.h"
#include "query/pgo/exports.h"

namespace cfgprof {

Result<ExportedBuild> open_for_bolt(const Catalogue& catalogue) {
  RETURN_IF_ERROR(catalogue.require_samples());
  const Result<const StoredBuild*> stored = catalogue.only_sampled_build();
  if (!stored) return fail("a BOLT profile holds the addresses of one build, but {}", stored.error().message);
  ASSIGN_OR_RETURN(ExportedBuild build, ExportedBuild::open(catalogue, **stored));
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
  return build;
}

Result<Exported<std::string>> export_for_bolt(ExportedBuild& build, const FunctionWriter& write,
                                              const std::function<std::string()>& finish, const Progress& progress) {
  CalleeNames no_other_builds;  // BOLT's profile names no function of another module
  Coverage coverage;
  // BOLT ignores the whole profile of a function that has an edge which the file lacks.
  ASSIGN_OR_RETURN(const double omitted,
                   build.write_functions(write, no_other_builds, coverage, progress, AmendmentScope::JumpTargets));
  std::string text = finish();
  const std::string& path = build.module().path;
  if (text.empty()) return fail("no sample fell in a function of {} that has a symbol", path);
  if (omitted >= kMinShareForWarning) {
    log_warning("{} of the time is in code of {} that has no symbol, and is left out", percent(omitted), path);
  }
  return Exported<std::string>{std::move(text), coverage};
}

}  // namespace cfgprof
