#pragma once

#include <memory>
#include <span>

#include "binary/debug/debug_file.h"
#include "model/code/source_map.h"

namespace cfgprof {

/// Maps instructions to source positions, by DWARF. It reads each compilation unit when first needed, so it is not
/// thread-safe. Where the DWARF is damaged, instructions get no position.
class DebugInfo {
 public:
  explicit DebugInfo(DebugFile file);
  DebugInfo(DebugInfo&& other) noexcept;
  ~DebugInfo();

  [[nodiscard]] const std::string& path() const { return file_.path(); }
  [[nodiscard]] uid_t owner() const { return file_.owner(); }
  /// The instructions must be in address order.
  SourceMap map(std::span<const Instruction> instructions);

 private:
  struct State;
  DebugFile file_;
  std::unique_ptr<State> state_;
};

}  // namespace cfgprof
