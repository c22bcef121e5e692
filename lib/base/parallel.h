#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "base/result.h"

namespace cfgprof {

/// Calls `work` with every index below `count`, on all the CPUs that this process may use. If a call throws,
/// the remaining calls may be skipped, and this rethrows the exception.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

/// Makes all later parallel work run on the calling thread, for a process with tight limits on memory and CPU time.
void disable_parallelism();

/// Runs `produce(index)` in parallel and hands the products to `consume(index, product)` in order, on this thread.
/// Only a bounded number of products exist at once.
template <typename Produce, typename Consume>
Result<> parallel_in_order(std::size_t count, const Produce& produce, const Consume& consume) {
  constexpr std::size_t kMaxProducts = 1024;
  std::vector<std::optional<decltype(produce(count))>> products(std::min(count, kMaxProducts));
  for (std::size_t first = 0; first < count; first += kMaxProducts) {
    products.resize(std::min(kMaxProducts, count - first));
    parallel_for(products.size(), [&](std::size_t i) { products[i].emplace(produce(first + i)); });
    std::size_t index = first;
    for (auto& product : products) {
      if (product) RETURN_IF_ERROR(consume(index++, std::move(*product)));
    }
  }
  return {};
}

}  // namespace cfgprof
