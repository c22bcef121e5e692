#pragma once

#include <array>
#include <string>
#include <tuple>

#include "base/numbering.h"
#include "model/code/source_map.h"

namespace cfgprof {

/// Makes a SourceMap in which no file, function or position comes twice. Each `index_of` adds its value if it is new.
class SourceMapBuilder {
 public:
  explicit SourceMapBuilder(std::size_t instructions) { map_.position_of.resize(instructions); }

  std::uint32_t index_of(const std::string& path) { return kept(files_(path), map_.files, path); }
  std::uint32_t index_of(const SourceFunction& function) {
    return kept(functions_({function.linkage_name, function.file, function.line}), map_.functions, function);
  }
  std::uint32_t index_of(const SourcePosition& at) {
    return kept(positions_({at.function, at.file, at.line, at.column, at.discriminator, at.inlined_at.value_or(~0U)}),
                map_.positions, at);
  }
  void place(std::size_t instruction, std::uint32_t position) { map_.position_of[instruction] = position; }

  SourceMap finish() && { return map_.empty() ? SourceMap{} : std::move(map_); }

 private:
  template <typename Entry, typename Value>
  static std::uint32_t kept(Entry entry, std::vector<Value>& values, const Value& value) {
    if (entry.is_new) values.push_back(value);
    return entry.number;
  }

  Numbering<std::string> files_{0};
  Numbering<std::tuple<std::string, std::uint32_t, std::uint32_t>> functions_{0};
  Numbering<std::array<std::uint32_t, 6>> positions_{0};
  SourceMap map_;
};

}  // namespace cfgprof
