#pragma once

#include <optional>
#include <vector>

#include "model/code/address.h"
#include "model/code/module.h"
#include "storage/sqlite/connection.h"

// The caches from which rankings read: the column `evidence.by_function`, and the table `window_sums`.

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
  [[nodiscard]] std::optional<Bytes> summed_if_smaller(ByteView packed) const;
  /// Absent only if the blob is damaged.
  [[nodiscard]] std::optional<Bytes> summed(ByteView packed) const;

 private:
  [[nodiscard]] std::optional<Bytes> summed(ByteView packed, std::size_t min_rows_per_sum) const;
  [[nodiscard]] FileRange range_holding(FileOffset offset) const;

  std::int64_t module_ = 0;
  bool is_kernel_ = false;
  std::vector<FileRange> ranges_;
};

/// Fills `window_sums` for the modules of a window that several series share, as far as a short step allows.
Result<> sum_window(Connection& database, std::int64_t window);

}  // namespace cfgprof
