#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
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

  explicit ReturnAnalysis(std::size_t function_count) : verdicts_(function_count) {}

  /// Every call must pass the same table.
  [[nodiscard]] bool can_return(const FunctionTable& table, const Destination& destination) const;

 private:
  mutable std::vector<std::atomic<Verdict>> verdicts_;
  std::unique_ptr<std::mutex> solving_ = std::make_unique<std::mutex>();  // on the heap, so that the class can move
};

}  // namespace cfgprof
