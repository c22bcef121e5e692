#include "binary/debug/debug_info.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "binary/debug/compiled_lines.h"

namespace cfgprof {
namespace {

std::ptrdiff_t instructions_with_position(const SourceMap& source) {
  return std::ranges::count_if(source.position_of, [](const auto& position) { return position.has_value(); });
}

}  // namespace

std::string DebugInfo::path() const {
  if (const auto* dwarf = std::get_if<DwarfLines>(&lines_)) return dwarf->file().path();
  if (const auto* go = std::get_if<GoLines>(&lines_)) return go->path();
  return stored_lines() != nullptr ? stored_lines()->path() : "";
}

std::optional<uid_t> DebugInfo::owner() const {
  if (const auto* dwarf = std::get_if<DwarfLines>(&lines_)) return dwarf->file().owner();
  if (const auto* go = std::get_if<GoLines>(&lines_)) return go->owner();
  return std::nullopt;
}

SourceVersion DebugInfo::recorded_version_of(const std::string& path) const {
  if (stored_lines() != nullptr) return stored_lines()->version_of(path);
  return beside_dwarf_ ? beside_dwarf_->search_version_of(path) : SourceVersion{};
}

SourceMap DebugInfo::map(std::span<const Instruction> instructions) {
  if (auto* dwarf = std::get_if<DwarfLines>(&lines_)) return map_by_dwarf(*dwarf, instructions);
  if (auto* stored = std::get_if<StoredLines>(&lines_)) return stored->map(instructions);
  if (const auto* go = std::get_if<GoLines>(&lines_)) return go->map(instructions);
  return map_compiled_lines(*std::get<JitLines>(lines_), instructions);
}

SourceMap DebugInfo::map_by_dwarf(DwarfLines& dwarf, std::span<const Instruction> instructions) {
  DwarfLines::Mapped mapped = dwarf.map(instructions);
  if (mapped.missing_part.empty()) return std::move(mapped.source);
  if (beside_dwarf_) {
    SourceMap stored = beside_dwarf_->map(instructions);
    if (instructions_with_position(stored) >= instructions_with_position(mapped.source)) return stored;
  }
  if (!std::exchange(lacks_split_dwarf_, true)) log_warning(mapped.missing_part);
  return std::move(mapped.source);
}

}  // namespace cfgprof
