#pragma once

#include <memory>
#include <span>

#include "binary/debug/debug_file.h"
#include "model/code/source_map.h"

namespace cfgprof {

/// Says where instructions come from. It reads a compilation unit when that is first needed, so it is for one thread at
/// a time. Damaged DWARF gives instructions no position.
class DebugInfo {
 public:
  explicit DebugInfo(DebugFile file);
  DebugInfo(DebugInfo&& other) noexcept;
  DebugInfo& operator=(DebugInfo&& other) noexcept;
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;
  ~DebugInfo();

  [[nodiscard]] const std::string& path() const;
  [[nodiscard]] uid_t owner() const;
  /// The instructions must be in address order.
  SourceMap map(std::span<const Instruction> instructions);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cfgprof
