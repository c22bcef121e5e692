#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "analysis/recover/function_table.h"

namespace cfgprof {

/// Finds out, on demand, which functions can return. Thread-safe.
///
/// A function can return if some path from its entry reaches a return, or a jump that cannot be followed, and calls
/// only functions that can return. The answer is the least fixed point, so it does not depend on the order of queries.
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
