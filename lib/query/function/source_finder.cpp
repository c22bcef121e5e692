#include "query/function/source_finder.h"

#include "analysis/derive/line_counts.h"
#include "query/catalogue/build_code.h"

namespace cfgprof {

SourceFinder::SourceFinder(const ElfImage& image, std::span<const std::string> paths, const DebugSearch& search)
    : debug_info_(open_debug_info(image, paths, search)),
      files_(search, debug_info_ ? image.module().build_id : "", debug_info_ ? debug_info_->path() : "",
             debug_info_ ? debug_info_->owner() : 0) {}

void SourceFinder::add_positions(FunctionProfile& function) {
  if (debug_info_) function.source = debug_info_->map(function.cfg.instructions);
}

void SourceFinder::add_lines(FunctionProfile& function) {
  add_positions(function);
  function.lines = files_.with_text(function.source, count_lines(function));
}

std::string SourceFinder::why_no_source() const {
  if (!debug_info_) return debug_info_.error().message;
  return fmt::format("the DWARF in {} has no lines for this function; compile its file with -g", debug_info_->path());
}

}  // namespace cfgprof
