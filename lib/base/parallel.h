#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "base/result.h"

namespace cfgprof {

/// Calls `work` with every index below `count`, on all the CPUs that this process may use. If a call throws,
/// the rest may be left out, and this throws the same.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work);

/// Makes all later work run on its caller's thread, for a process whose memory and CPU time are rationed.
void forgo_threads();

/// Runs `produce(index)` in parallel and hands the products to `consume(index, product)` in order, on this thread.
/// Only a bounded number of products exist at once.
template <typename Produce, typename Consume>
Result<> parallel_in_order(std::size_t count, const Produce& produce, const Consume& consume) {
  constexpr std::size_t kRound = 1024;
  std::vector<std::optional<decltype(produce(count))>> products(std::min(count, kRound));
  for (std::size_t first = 0; first < count; first += kRound) {
    products.resize(std::min(kRound, count - first));
    parallel_for(products.size(), [&](std::size_t i) { products[i].emplace(produce(first + i)); });
    std::size_t index = first;
    for (auto& product : products) {
      if (product) RETURN_IF_ERROR(consume(index++, std::move(*product)));
    }
  }
  return {};
}

}  // namespace cfgprof
