#pragma once

#include <optional>
#include <vector>

#include "model/code/address.h"
#include "model/code/module.h"
#include "storage/sqlite/connection.h"

// The column `evidence.by_function`, from which a ranking of a month reads a thirtieth of the rows.

namespace cfgprof {

Result<bool> holds_function_ranges(Connection& database, const Module& module);
/// `written` is from a `FunctionRangeWriter`.
Result<> add_function_ranges(Connection& database, const Module& module, ByteView written);

/// Sums one module's samples by function.
class FunctionSummer {
 public:
  static Result<FunctionSummer> of_module(Connection& database, std::int64_t module);

  [[nodiscard]] std::int64_t module() const { return module_; }
  /// From a blob of samples to one of ranges, each with the samples that fell in it. Absent if that is hardly smaller.
  [[nodiscard]] std::optional<Bytes> summed(ByteView packed) const;

 private:
  [[nodiscard]] FileRange range_holding(FileOffset offset) const;

  std::int64_t module_ = 0;
  bool is_kernel_ = false;
  std::vector<FileRange> ranges_;
};

}  // namespace cfgprof
