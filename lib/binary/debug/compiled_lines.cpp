#include "binary/debug/compiled_lines.h"

#include <algorithm>
#include <map>

#include "binary/elf/elf_image.h"

namespace cfgprof {
namespace {

/// The line that covers the code at `offset` in its module; null if the JIT gave none.
const CompiledCode::Line* compiled_line_at(const NamedFunction& function, FileOffset offset) {
  if (!function.code) return nullptr;
  const std::vector<CompiledCode::Line>& lines = function.code->lines;
  const auto after = std::ranges::upper_bound(lines, offset - function.start, {}, &CompiledCode::Line::offset);
  if (after == lines.begin() || (after - 1)->file >= function.code->files.size()) return nullptr;
  return &*(after - 1);
}

/// The index that `key` has in `items`, to which `make()` is added the first time.
template <typename Key, typename Item, typename Make>
std::uint32_t interned_index(std::map<Key, std::uint32_t>& indices, const Key& key, std::vector<Item>& items,
                             const Make& make) {
  const auto [entry, is_new] = indices.try_emplace(key, static_cast<std::uint32_t>(items.size()));
  if (is_new) items.push_back(make());
  return entry->second;
}

}  // namespace

SourceMap map_compiled_lines(std::span<const NamedFunction> functions, std::span<const Instruction> instructions) {
  SourceMap map;
  std::map<std::string_view, std::uint32_t> files;
  std::map<FileOffset, std::uint32_t> declared;
  std::map<std::pair<FileOffset, const CompiledCode::Line*>, std::uint32_t> positions;
  for (const Instruction& instruction : instructions) {
    std::optional<std::uint32_t>& position = map.position_of.emplace_back();
    const FileOffset offset{raw(instruction.address)};
    const NamedFunction* function = function_in_slot(functions, offset);
    const CompiledCode::Line* line = function != nullptr ? compiled_line_at(*function, offset) : nullptr;
    if (line == nullptr) continue;
    const std::string_view path = function->code->files[line->file];
    const std::uint32_t file = interned_index(files, path, map.files, [&] { return std::string(path); });
    const std::uint32_t owner = interned_index(declared, function->start, map.functions, [&] {
      return SourceFunction{.name = function->name, .linkage_name = function->name, .file = file};
    });
    position = interned_index(positions, std::pair(function->start, line), map.positions, [&] {
      return SourcePosition{.function = owner, .file = file, .line = line->line, .column = line->column};
    });
  }
  return map;
}

}  // namespace cfgprof
