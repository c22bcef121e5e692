#include <fmt/core.h>

#include <algorithm>

#include "base/files/path.h"
#include "base/text.h"
#include "output/shared/captions.h"
#include "output/shared/wording.h"

namespace cfgprof {

const SourcePosition* line_position(const SourceMap& source, std::size_t instruction) {
  const SourcePosition* at = source.innermost(instruction);
  while (at != nullptr && at->line == 0) at = source.caller_of(*at);
  return at;
}

std::string place_text(const SourceMap& source, const SourcePosition& position) {
  return fmt::format("{}:{}", printable(file_name(source.files[position.file])), position.line);
}

std::string inlining_text(const SourceMap& source, const SourcePosition& position) {
  if (!position.inlined_at) return {};
  const SourcePosition* outermost = &position;
  while (const SourcePosition* caller = source.caller_of(*outermost)) outermost = caller;
  return fmt::format("in {}, inlined at {}",
                     brief_name(source.functions[position.function].name, kBriefNameColumns / 2),
                     place_text(source, *outermost));
}

std::string line_text(const FunctionProfile& function, const SourcePosition& position) {
  const auto line = std::ranges::find_if(function.lines, [&](const SourceLine& each) {
    return each.number == position.line && each.file == position.file;
  });
  if (line == function.lines.end()) return {};
  const std::string text = line->text.value_or("");
  return printable(text.substr(std::min(text.find_first_not_of(' '), text.size())));
}

std::string callee_text(const FunctionName& function, const Module& current_module, const BuildNames& names) {
  const Module& module = function.module;
  const bool is_in_other_module = !module.path.empty() && module.identity != current_module.identity;
  const bool name_has_module =
      names.suffix(module).empty() &&
      (function.name == module.path || function.name.starts_with(fmt::format("{}+0x", module.name())));
  return brief_name(function.name) + (is_in_other_module && !name_has_module ? " in " + printable(names(module)) : "");
}

std::string finding_text(const Finding& finding) {
  return fmt::format("{:x}{}: {} ({})", finding.at - finding.origin,
                     finding.source.empty() ? "" : ' ' + printable(file_name(finding.source)),
                     printable(finding.summary), finding.evidence);
}

}  // namespace cfgprof
