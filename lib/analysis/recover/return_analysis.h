#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "analysis/recover/function_table.h"

namespace cfgprof {

/// Finds out, on demand, which functions can return. Thread-safe.
///
/// A function can return if some path from its entry gets to a return, or to a jump that cannot be followed, past calls
/// only of functions that can return. That has one least solution, so answers do not depend on the order of questions.
class ReturnAnalysis {
 public:
  enum class Verdict : std::uint8_t { Unknown, Returns, NeverReturns };

  explicit ReturnAnalysis(const FunctionTable& table) : table_(table), verdicts_(table.size()) {}

  [[nodiscard]] bool can_return(const Destination& destination) const;

 private:
  const FunctionTable& table_;
  mutable std::vector<std::atomic<Verdict>> verdicts_;
  mutable std::mutex solving_;
};

}  // namespace cfgprof
