#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "analysis/recover/function_table.h"

namespace cfgprof {

/// Finds out, on demand, which functions can return. Thread-safe.
///
/// A function can return if some path from its entry reaches a return, or a jump that cannot be followed, and calls
/// only functions that can return. The answer is the least fixed point, so it does not depend on the order of queries.
class ReturnAnalysis {
 public:
  enum class Verdict : std::uint8_t { Unknown, Returns, NeverReturns };

  /// Those that are known so far. Threads can read them while one solves.
  class Verdicts {
   public:
    [[nodiscard]] Verdict of(FunctionId function) const;
    void set(FunctionId function, Verdict verdict);

   private:
    mutable std::shared_mutex mutex_;
    std::unordered_map<FunctionId, Verdict> known_;
  };

  /// Every call must pass the same table.
  [[nodiscard]] bool can_return(const FunctionTable& table, const Destination& destination) const;

 private:
  // Copies share these.
  std::shared_ptr<Verdicts> verdicts_ = std::make_shared<Verdicts>();
  std::shared_ptr<std::mutex> solving_ = std::make_shared<std::mutex>();
};

}  // namespace cfgprof
